//! What an engine gives the driver: one open index.

use crate::{Request, Result};

pub const INDEXING_THREADS: usize = 2;
pub const MEMORY_BUDGET_BYTES: usize = 512 << 20;

pub struct Found<Hit> {
    /// The number of matches, if the request was to count them.
    pub total: u64,
    pub hits: Vec<Hit>,
    pub facets: Vec<(String, u32)>,
}

impl<Hit> Found<Hit> {
    pub fn total(total: u64) -> Self {
        Found {
            total,
            ..Found::hits(Vec::new())
        }
    }

    pub fn hits(hits: Vec<Hit>) -> Self {
        Found {
            total: 0,
            hits,
            facets: Vec::new(),
        }
    }
}

pub trait Store: Sized {
    type Hit;

    fn version() -> String;
    fn create(path: &str, has_columns: bool) -> Result<Self>;
    fn open(path: &str) -> Result<Self>;
    fn close(self) -> Result<()>;
    fn with_threads(self, threads: usize) -> Result<Self>;
    /// Once its background merges have ended.
    fn settled(self) -> Result<Self>;

    /// The key is known to be new, so it is not looked up.
    fn add(&mut self, json: &str) -> Result<()>;
    fn upsert(&mut self, json: &str) -> Result<()>;
    fn delete(&mut self, key: &str) -> Result<()>;
    fn commit(&mut self) -> Result<()>;
    fn merge(&mut self) -> Result<()>;
    fn compact(&mut self) -> Result<()>;

    /// Lets the calls below see the last commit.
    fn refresh(&mut self) -> Result<()>;
    /// Live rows, dead rows and segments.
    fn shape(&self) -> [u64; 3];
    fn search(&self, request: &Request) -> Result<Found<Self::Hit>>;
    fn key_of(&self, hit: &Self::Hit) -> Result<String>;
}
