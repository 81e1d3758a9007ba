"""The manual's commands and examples do what it says, with the package that pip installs.

Only the environment differs from a user's: pip packs the build under test rather than compile it
again, gunicorn is the system's, and it listens on a socket of the test's.
"""

import http.client
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

from manual import CHECKOUT, examples
from support import DEADLINE_SECONDS, Case, main

SYSTEM_PACKAGES = "/usr/lib/python3/dist-packages"


def without_figures(text):
    return re.sub(r"[\d.,]+ (µs|ms|s)\b|score [\d.]+", "FIGURE", text)


class Manual(Case):
    def environment_for(self, listener):
        return os.environ | {
            "HOME": str(self.scratch),
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "PYTHONPATH": SYSTEM_PACKAGES,
            "PYTHONDONTWRITEBYTECODE": "1",
            "LD_LIBRARY_PATH": "",
            "PIP_NO_INDEX": "1",
            "PIP_CONFIG_SETTINGS": f"build-dir={os.environ['VARVE_BUILD']}",
            "GUNICORN_CMD_ARGS": f"--bind fd://{listener.fileno()}",
        }

    def get(self, listener, path):
        connection = http.client.HTTPConnection(*listener.getsockname(), timeout=DEADLINE_SECONDS)
        self.addCleanup(connection.close)
        connection.request("GET", path, headers={"Connection": "close"})
        response = connection.getresponse()
        self.assertEqual(response.status, 200)
        return response.read().decode()

    def run_steps(self, steps, environment):
        script = "exec 2>&1\n" + "printf '\\0'\n".join(commands for commands, _ in steps)
        done = subprocess.run(["bash", "-ec", script], env=environment, stdout=subprocess.PIPE)
        self.assertEqual(done.returncode, 0, done.stdout.decode())
        for (_, expected), found in zip(steps, done.stdout.decode().split("\0"), strict=True):
            if expected:
                self.assertEqual(without_figures(found), without_figures(expected))

    def serve(self, commands, environment, listener):
        script = f"cd ~/bookshop && . .venv/bin/activate && exec {commands}"
        server = self.start(["bash", "-ec", script], env=environment, pass_fds=[listener.fileno()])
        self.addCleanup(server.wait)
        self.addCleanup(server.child.send_signal, signal.SIGTERM)

    def test_the_tutorial(self):
        (self.scratch / "varve").symlink_to(CHECKOUT)
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        environment = self.environment_for(listener)
        *before, (serving, _), adding = examples("tutorial.md", "sh")
        self.run_steps(before, environment)
        self.serve(serving, environment, listener)

        page = self.get(listener, "/?q=jules+verne")
        self.assertIn("2 results", page)
        self.assertIn("<mark>Jules</mark> <mark>Verne</mark>", page)
        self.assertIn('name="f.genre"', page)
        for asset in re.findall(r'"(page\.\w+)"', page):
            self.get(listener, f"/{asset}")
        generation = int(self.get(listener, "/generation"))

        self.run_steps([adding], environment)
        for _ in range(12):
            self.assertIn("From the Earth to the Moon", self.get(listener, "/answer?q=jules+verne"))
            self.assertGreater(int(self.get(listener, "/generation")), generation)

    def test_the_examples_of_the_reference(self):
        code, output = zip(*examples("python.md", "python"), strict=True)
        done = self.run_program([sys.executable, "-B", "-c", "".join(code)])
        self.assertEqual((done.stdout, done.stderr), ("".join(output), ""))

    def test_the_reference_lists_what_a_build_needs(self):
        script = '. "$0"; echo "${build_packages[@]}"'
        needed = self.run_program(["bash", "-c", script, CHECKOUT / "tools/scripts/packages.sh"])
        listed = examples("python.md", "sh")[0][0].split()
        # That one is for probes, which are optional.
        self.assertEqual(set(needed.stdout.split()) - set(listed), {"systemtap-sdt-dev"})

    def test_a_build_from_source_would_make_what_the_wheel_holds(self):
        sys.path.append(str(CHECKOUT / "tools/python"))
        import backend

        backend.configure(self.scratch)
        plan = self.run_program(["ninja", "-t", "commands", backend.TARGET]).stdout
        for made in ("-o varve ", "-o varved ", "-o tools/python/varve/_native.abi3.so "):
            self.assertIn(made, plan)
        copying = next(line for line in plan.splitlines() if "--remove-destination" in line)
        for module in (CHECKOUT / "tools/python/varve").glob("*.py*"):
            self.assertIn(f"/{module.name} ", copying)


if __name__ == "__main__":
    main()
