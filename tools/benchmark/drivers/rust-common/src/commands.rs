//! Answers the commands that `harness/driver.py` describes.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{stdin, BufRead, BufReader};
use std::time::Instant;

use crate::{Request, Result, Store};

const NOT_OPEN: &str = "no index is open";

fn timed(work: impl FnOnce() -> Result<()>) -> Result<String> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_nanos().to_string())
}

fn load(store: &mut impl Store, path: &str) -> Result<()> {
    for line in BufReader::new(File::open(path)?).lines() {
        store.add(&line?)?;
    }
    store.commit()
}

fn upsert(store: &mut impl Store, json: &str) -> Result<()> {
    store.upsert(json)?;
    store.commit()
}

fn replace(store: &mut impl Store, path: &str, rows_a_commit: usize) -> Result<()> {
    let mut lines = BufReader::new(File::open(path)?).lines().peekable();
    while lines.peek().is_some() {
        for line in lines.by_ref().take(rows_a_commit) {
            store.upsert(&line?)?;
        }
        store.commit()?;
    }
    Ok(())
}

fn delete(store: &mut impl Store, path: &str) -> Result<()> {
    for key in fs::read_to_string(path)?.lines() {
        store.delete(key)?;
    }
    store.commit()
}

fn search(store: &impl Store, passes: usize, spellings: &[&str]) -> Result<Vec<String>> {
    let requests = spellings.iter().map(|spelling| Request::parse(spelling));
    let requests = requests.collect::<Result<Vec<_>>>()?;
    let mut tally = 0;
    let mut times = Vec::with_capacity(passes * requests.len());
    for _ in 0..passes {
        for request in &requests {
            let start = Instant::now();
            let found = black_box(store.search(request)?);
            times.push(start.elapsed().as_nanos());
            tally += found.total + (found.hits.len() + found.facets.len()) as u64;
        }
    }
    let mut reply: Vec<String> = times.iter().map(u128::to_string).collect();
    reply.push(tally.to_string());
    Ok(reply)
}

fn spell_answer(store: &impl Store, spelling: &str) -> Result<String> {
    let found = store.search(&Request::parse(spelling)?)?;
    let keys = found.hits.iter().map(|hit| store.key_of(hit));
    let keys = keys.collect::<Result<Vec<_>>>()?.join(" ");
    let spell_facet = |(value, count): &(String, u32)| format!("{value}:{count}");
    let facets: Vec<String> = found.facets.iter().map(spell_facet).collect();
    Ok(format!("{};{keys};{}", found.total, facets.join(" ")))
}

fn read(store: &mut impl Store, command: &[&str]) -> Result<Vec<String>> {
    store.refresh()?;
    match command {
        ["shape"] => Ok(store.shape().iter().map(u64::to_string).collect()),
        ["search", passes, requests @ ..] => search(store, passes.parse()?, requests),
        ["answer", requests @ ..] => requests
            .iter()
            .map(|request| spell_answer(store, request))
            .collect(),
        _ => Err(format!("unknown command {command:?}").into()),
    }
}

fn write_or_read(store: &mut impl Store, command: &[&str]) -> Result<Vec<String>> {
    match command {
        ["load", path] => Ok(vec![timed(|| load(store, path))?]),
        ["replace", path, rows] => Ok(vec![timed(|| replace(store, path, rows.parse()?))?]),
        ["delete", path] => Ok(vec![timed(|| delete(store, path))?]),
        ["merge"] => Ok(vec![timed(|| store.merge())?]),
        ["compact"] => Ok(vec![timed(|| store.compact())?]),
        ["upsert", documents @ ..] => documents
            .iter()
            .map(|json| timed(|| upsert(store, json)))
            .collect(),
        _ => read(store, command),
    }
}

pub fn serve<S: Store>() -> Result<()> {
    let mut store: Option<S> = None;
    for line in stdin().lines() {
        let line = line?;
        let command: Vec<&str> = line.split('\t').collect();
        let mut reply = Vec::new();
        match command[..] {
            ["version"] => reply.push(S::version()),
            ["create", path] => store = Some(S::create(path, false)?),
            ["create", path, "columns"] => store = Some(S::create(path, true)?),
            ["open", path] => store = Some(S::open(path)?),
            ["close"] => store.take().ok_or(NOT_OPEN)?.close()?,
            ["threads", count] => {
                store = Some(store.take().ok_or(NOT_OPEN)?.with_threads(count.parse()?)?);
            }
            ["settle"] => reply.push(timed(|| {
                store = Some(store.take().ok_or(NOT_OPEN)?.settled()?);
                Ok(())
            })?),
            _ => reply = write_or_read(store.as_mut().ok_or(NOT_OPEN)?, &command)?,
        }
        println!("{}", reply.join("\t"));
    }
    Ok(())
}
