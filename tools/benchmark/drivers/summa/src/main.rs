//! Summa's driver.

mod fields;
mod query;
mod store;

fn main() -> bench_common::Result<()> {
    bench_common::serve::<store::Summa>()
}
