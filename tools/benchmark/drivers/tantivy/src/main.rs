//! Tantivy's driver: answers the commands that `harness/driver.py` describes.

mod query;
mod store;

use std::error::Error;
use std::hint::black_box;
use std::io::stdin;
use std::time::Instant;

use store::Store;

const NOT_OPEN: &str = "no index is open";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn timed(work: impl FnOnce() -> Result<()>) -> Result<String> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_nanos().to_string())
}

fn search(store: &Store, passes: usize, queries: &[&str]) -> Result<Vec<String>> {
    let mut hits = 0;
    let mut times = Vec::with_capacity(passes * queries.len());
    for _ in 0..passes {
        for query in queries {
            let start = Instant::now();
            hits += black_box(store.top(query)?).len();
            times.push(start.elapsed().as_nanos());
        }
    }
    let mut reply: Vec<String> = times.iter().map(u128::to_string).collect();
    reply.push(hits.to_string());
    Ok(reply)
}

fn answer(store: &mut Store, command: &[&str]) -> Result<Vec<String>> {
    match command {
        ["load", path] => Ok(vec![timed(|| store.load(path))?]),
        ["replace", path, rows] => Ok(vec![timed(|| store.replace(path, rows.parse()?))?]),
        ["delete", path] => Ok(vec![timed(|| store.delete(path))?]),
        ["merge"] | ["compact"] => Ok(vec![timed(|| store.merge())?]),
        ["upsert", documents @ ..] => documents
            .iter()
            .map(|json| timed(|| store.upsert(json)))
            .collect(),
        ["shape"] => {
            store.refresh()?;
            Ok(store.shape().iter().map(u64::to_string).collect())
        }
        ["count", queries @ ..] => {
            store.refresh()?;
            queries
                .iter()
                .map(|query| Ok(store.count(query)?.to_string()))
                .collect()
        }
        ["search", passes, queries @ ..] => {
            store.refresh()?;
            search(store, passes.parse()?, queries)
        }
        _ => Err(format!("unknown command {command:?}").into()),
    }
}

fn main() -> Result<()> {
    let mut store: Option<Store> = None;
    for line in stdin().lines() {
        let line = line?;
        let command: Vec<&str> = line.split('\t').collect();
        let mut reply = Vec::new();
        match command[..] {
            ["version"] => reply.push(tantivy::version_string().to_string()),
            ["create", path] => store = Some(Store::create(path)?),
            ["open", path] => store = Some(Store::open(path)?),
            ["close"] => store.take().ok_or(NOT_OPEN)?.close()?,
            ["threads", count] => {
                store = Some(store.take().ok_or(NOT_OPEN)?.with_threads(count.parse()?)?);
            }
            ["settle"] => reply.push(timed(|| {
                store = Some(store.take().ok_or(NOT_OPEN)?.settled()?);
                Ok(())
            })?),
            _ => reply = answer(store.as_mut().ok_or(NOT_OPEN)?, &command)?,
        }
        println!("{}", reply.join("\t"));
    }
    Ok(())
}
