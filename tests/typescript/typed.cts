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

export async function vectors(notes: varve.Client<{ id: string; v: Float32Array }>) {
  await notes.addFields({ v: { type: "dense", dim: 2, method: "scann" } });
  // @ts-expect-error A vector field has a `dim`.
  await notes.addFields({ v: { type: "dense" } });
  // @ts-expect-error Bits have no such method.
  await notes.addFields({ v: { type: "binary", dim: 8, method: "ivf_tq" } });
  await notes.updateDocument({ id: "a", v: Float32Array.of(1, 0) });
  // @ts-expect-error A vector is replaced whole.
  await notes.updateDocument({ id: "a", v: { 0: 1 } });
  await notes.search({ near: { field: "v", vector: Float32Array.of(1, 0), combine: "sum" } });
  return (await notes.train("v")).vectors[0].model?.trainedOn;
}

export async function hybrid(notes: varve.Client<{ id: string; terms: Map<number, number> }>) {
  await notes.addFields({ terms: { type: "sparse", method: "bmp", reorder: true } });
  // @ts-expect-error That method has only u8 weights.
  await notes.addFields({ terms: { type: "sparse", method: "bmp", weights: "f16" } });
  // @ts-expect-error Only bmp is reordered.
  await notes.addFields({ terms: { type: "sparse", reorder: true } });
  await notes.updateDocument({ id: "a", terms: new Map([[17, 0.4]]) });
  const near = [{ field: "terms", vector: { 17: 1 }, weight: 2 }];
  const { hits } = await notes.search({ text: "fox", near, fusion: "weighted", textWeight: 2 });
  // @ts-expect-error The text's branch has no field.
  hits[0].branches?.map((branch) => branch.field);
  return (await notes.reorder({ budgetMs: 5 })).segments[0].order.terms.unconvergedPasses;
}

// A later release may answer with words that this one does not know.
export const laterWords: [
  varve.ErrorCode,
  varve.RejectionCode,
  varve.Status["ioBackend"],
  varve.VectorStatus["method"],
] = ["Later", "later", "later", "later"];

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
