// Asks again as the form changes, and whenever the index has a new generation. The server renders
// the answer, so the page also works without this file.
const POLL_MS = 500;
const form = document.querySelector("form");
const trouble = document.querySelector("#trouble");
let limit = new URLSearchParams(location.search).get("limit");
let pending = null;

async function fetchText(url, signal) {
  const response = await fetch(url, { signal });
  const text = await response.text();
  if (!response.ok) {
    throw new Error(text);
  }
  return text;
}

function report(error) {
  trouble.hidden = !error;
  trouble.textContent = error instanceof TypeError ? "The server does not answer." : error?.message;
}

function show(html, marksNewHits) {
  const known = new Set([...form.querySelectorAll("li")].map((hit) => hit.dataset.key));
  const { name, value } = document.activeElement;
  form.querySelector("main").outerHTML = html;
  for (const hit of form.querySelectorAll("li[data-key]")) {
    hit.classList.toggle("new", marksNewHits && !known.has(hit.dataset.key));
  }
  for (const box of form.querySelectorAll("main input")) {
    if (box.name === name && box.value === value) {
      box.focus({ preventScroll: true });
    }
  }
}

async function ask({ marksNewHits = false } = {}) {
  // A slow answer to an earlier keystroke must not replace a later one.
  pending?.abort();
  const request = (pending = new AbortController());
  const question = new URLSearchParams(new FormData(form));
  if (limit) {
    question.set("limit", limit);
  }
  try {
    show(await fetchText(`answer?${question}`, request.signal), marksNewHits);
    history.replaceState(null, "", `?${question}`);
    report(null);
  } catch (error) {
    if (!request.signal.aborted) {
      report(error);
    }
  }
  if (pending === request) {
    pending = null;
  }
}

async function poll() {
  if (!document.hidden) {
    try {
      const generation = await fetchText("generation");
      const isStale = generation !== form.querySelector("main").dataset.generation;
      if (!pending && (isStale || !trouble.hidden)) {
        await ask({ marksNewHits: isStale });
      }
    } catch (error) {
      report(error);
    }
  }
  setTimeout(poll, POLL_MS);
}

form.addEventListener("input", () => {
  limit = null;
  scrollTo(0, 0);
  ask();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  limit = event.submitter?.value || limit;
  ask();
});
poll();
