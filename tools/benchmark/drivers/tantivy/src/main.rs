//! Tantivy's driver.

mod columns;
mod query;
mod search;
mod store;

fn main() -> bench_common::Result<()> {
    bench_common::serve::<store::Tantivy>()
}
