//! One open Summa index, set up as the benchmark's corpus needs.

use std::fs;
use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use bench_common::{Action, Found, Request, Result, Store, INDEXING_THREADS, MEMORY_BUDGET_BYTES};
use summa_core::query::{collect_segment, search_segment_with_count_sync, CountCollector, Query};
use summa_core::{
    Error, Index, IndexConfig, IndexWriter, MmapDirectory, SearchResult, Searcher, SegmentReader,
};
use tokio::runtime::{Builder, Runtime};

use crate::fields::{schema, Fields};
use crate::query;

const FULL_QUEUE_PAUSE: Duration = Duration::from_millis(1);

pub struct Summa {
    path: String,
    index: Index<MmapDirectory>,
    writer: IndexWriter<MmapDirectory>,
    searcher: Option<Arc<Searcher<MmapDirectory>>>,
    fields: Fields,
    tracks_keys: bool,
    /// Last, so that it outlives the tasks of the others.
    runtime: Runtime,
}

fn config(threads: usize) -> IndexConfig {
    IndexConfig {
        num_threads: 1,
        num_indexing_threads: threads,
        num_compression_threads: INDEXING_THREADS,
        max_indexing_memory_bytes: MEMORY_BUDGET_BYTES,
        // The tightest bounds for pruning, of the kind that Lucene always keeps.
        posting_impact_bounds: true,
        ..IndexConfig::default()
    }
}

fn new_runtime() -> Result<Runtime> {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(INDEXING_THREADS).enable_all();
    Ok(builder.build()?)
}

/// False if the writer's queue was full, and the document must be given again.
fn was_queued(outcome: summa_core::Result<()>) -> Result<bool> {
    if let Err(Error::QueueFull) = outcome {
        sleep(FULL_QUEUE_PAUSE);
        return Ok(false);
    }
    outcome?;
    Ok(true)
}

impl Summa {
    fn over(path: &str, runtime: Runtime, index: Index<MmapDirectory>) -> Result<Self> {
        Ok(Summa {
            path: path.to_string(),
            writer: runtime.block_on(async { index.writer() }),
            searcher: None,
            fields: Fields::of(&index.schema())?,
            tracks_keys: false,
            index,
            runtime,
        })
    }

    fn open_with(path: &str, threads: usize) -> Result<Self> {
        let runtime = new_runtime()?;
        let index = runtime.block_on(Index::open(MmapDirectory::new(path), config(threads)))?;
        let mut store = Summa::over(path, runtime, index)?;
        store.track_keys()?;
        Ok(store)
    }

    /// A first load goes without, since its keys are known to be new.
    fn track_keys(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.tracks_keys, true) {
            self.runtime
                .block_on(self.writer.init_primary_key_dedup())?;
        }
        Ok(())
    }

    fn segments(&self) -> &[Arc<SegmentReader>] {
        self.searcher
            .as_ref()
            .map_or(&[], |searcher| searcher.segment_readers())
    }

    fn only_segment(&self) -> Result<&SegmentReader> {
        match self.segments() {
            [segment] => Ok(segment),
            _ => Err("ranking needs an index of one segment".into()),
        }
    }

    fn count(&self, query: &dyn Query) -> Result<u64> {
        let mut counter = CountCollector::new();
        for segment in self.segments() {
            self.runtime
                .block_on(collect_segment(segment, query, &mut counter))?;
        }
        Ok(counter.count())
    }

    /// On this thread: the searcher's own calls would charge for a hand-over to its pool.
    fn rank(&self, query: &dyn Query, limit: usize) -> Result<Vec<SearchResult>> {
        Ok(search_segment_with_count_sync(self.only_segment()?, query, limit)?.0)
    }
}

impl Store for Summa {
    type Hit = SearchResult;

    /// The library does not say, so this is the version that the manifest pins.
    fn version() -> String {
        let mut lines = include_str!("../Cargo.toml").lines();
        let pin = lines.find_map(|line| line.strip_prefix("summa-core = "));
        pin.unwrap_or_default().replace(['"', '='], "")
    }

    fn create(path: &str, has_columns: bool) -> Result<Self> {
        fs::create_dir(path)?;
        let runtime = new_runtime()?;
        let directory = MmapDirectory::new(path);
        let creating = Index::create(directory, schema(has_columns), config(INDEXING_THREADS));
        let index = runtime.block_on(creating)?;
        Summa::over(path, runtime, index)
    }

    fn open(path: &str) -> Result<Self> {
        Summa::open_with(path, INDEXING_THREADS)
    }

    fn close(mut self) -> Result<()> {
        self.searcher = None;
        self.runtime.block_on(async {
            self.writer.wait_for_all_merges().await;
            self.writer.cleanup_orphan_segments().await?;
            self.writer.shutdown().await
        })?;
        Ok(())
    }

    fn with_threads(self, threads: usize) -> Result<Self> {
        let path = self.path.clone();
        self.close()?;
        Summa::open_with(&path, threads)
    }

    fn settled(mut self) -> Result<Self> {
        self.runtime.block_on(self.writer.wait_for_all_merges());
        self.searcher = None;
        Ok(self)
    }

    fn add(&mut self, json: &str) -> Result<()> {
        while !was_queued(self.writer.add_document(self.fields.document(json)?))? {}
        Ok(())
    }

    fn upsert(&mut self, json: &str) -> Result<()> {
        self.track_keys()?;
        loop {
            let upserting = self.writer.upsert_document(self.fields.document(json)?);
            if was_queued(self.runtime.block_on(upserting))? {
                return Ok(());
            }
        }
    }

    fn delete(&mut self, key: &str) -> Result<()> {
        self.track_keys()?;
        Ok(self.writer.delete_primary_key(key)?)
    }

    fn commit(&mut self) -> Result<()> {
        self.searcher = None;
        self.runtime.block_on(self.writer.commit())?;
        Ok(())
    }

    fn merge(&mut self) -> Result<()> {
        self.searcher = None;
        Ok(self.runtime.block_on(self.writer.force_merge())?)
    }

    fn compact(&mut self) -> Result<()> {
        self.searcher = None;
        self.runtime
            .block_on(self.writer.compact(MEMORY_BUDGET_BYTES))?;
        Ok(())
    }

    fn refresh(&mut self) -> Result<()> {
        if self.searcher.is_none() {
            let reader = self.runtime.block_on(self.index.reader())?;
            self.runtime.block_on(reader.reload())?;
            self.searcher = Some(reader.current_searcher());
        }
        Ok(())
    }

    fn shape(&self) -> [u64; 3] {
        let segments = self.segments();
        let live: u32 = segments.iter().map(|each| each.num_live_docs()).sum();
        let all: u32 = segments.iter().map(|each| each.num_docs()).sum();
        [live.into(), (all - live).into(), segments.len() as u64]
    }

    fn search(&self, request: &Request) -> Result<Found<SearchResult>> {
        let query = query::of_request(&self.fields, request)?;
        match request.action {
            Action::Count => Ok(Found::total(self.count(&*query)?)),
            Action::Rank => Ok(Found::hits(self.rank(&*query, request.limit)?)),
            Action::Sort | Action::Facet => Err("Summa has no sorts and no facets".into()),
        }
    }

    /// A primary key is a fast field too.
    fn key_of(&self, hit: &SearchResult) -> Result<String> {
        let keys = self.only_segment()?.fast_field(self.fields.id.0);
        let key = keys.and_then(|keys| keys.get_text(hit.doc_id));
        Ok(key.ok_or("a document has no key")?.to_string())
    }
}
