// A CommonJS program that uses the package's types. The compiler must refuse each marked line.
import varve = require("varve");

interface Counter {
  id: string;
  total: number | bigint;
  label?: string;
}

export async function mistakes(counters: varve.Client<Counter>): Promise<void> {
  // @ts-expect-error A document has its type's members.
  await counters.upsertDocument({ id: "a" });
  // @ts-expect-error Only a number can be added to.
  await counters.updateDocument({ id: "a", label: { $inc: 1 } });
  // @ts-expect-error One key is not a batch of them.
  await counters.deleteDocuments("abc");
  // @ts-expect-error A tree has no such operator.
  await counters.search({ filter: { field: "total", above: 1 } });
  const { hits } = await counters.search({ fields: ["total"] });
  // @ts-expect-error With `fields`, any member may be missing.
  hits.map((hit) => hit.doc.id.length);
}

async function main(): Promise<void> {
  const counters = new varve.Client<Counter>("indexes/counters");
  await counters.create({ key: "id", fields: { id: { type: "keyword" }, total: { type: "u64" } } });
  await counters.transaction(async (transaction) => {
    await transaction.upsertDocument({ id: "a", total: 2n ** 53n + 1n });
    await transaction.updateDocument({ id: "a", total: { $inc: 1 } });
  });
  const { hits } = await counters.search({ limit: 1 });
  console.log(hits[0].doc.total.toString());
  await counters.close();
}

void main();
