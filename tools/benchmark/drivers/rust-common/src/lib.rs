//! What the drivers in Rust share, so that their engines are timed by the same code.

mod commands;
mod request;
mod store;

pub use commands::serve;
pub use request::{clauses, Action, Clause, Filter, Request, Sign};
pub use store::{Found, Store, INDEXING_THREADS, MEMORY_BUDGET_BYTES};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
