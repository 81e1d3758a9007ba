//! One open Tantivy index, set up as the benchmark's corpus needs.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use tantivy::collector::{Count, TopDocs};
use tantivy::schema::{
    Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions, Value, STORED, STRING,
};
use tantivy::{
    DocAddress, Index, IndexReader, IndexWriter, ReloadPolicy, Score, TantivyDocument, Term,
};

use crate::{query, Result};

const INDEXING_THREADS: usize = 2;
const MEMORY_BUDGET_BYTES: usize = 512 << 20;
const TOP_HITS: usize = 10;

pub struct Store {
    index: Index,
    schema: Schema,
    writer: IndexWriter,
    reader: IndexReader,
    id: Field,
    body: Field,
    threads: usize,
}

fn schema() -> Schema {
    let indexing = TextFieldIndexing::default()
        .set_tokenizer("whitespace")
        .set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let body = TextOptions::default().set_indexing_options(indexing);
    let mut builder = Schema::builder();
    builder.add_text_field("id", STRING | STORED);
    builder.add_text_field("body", body | STORED);
    builder.build()
}

impl Store {
    pub fn create(path: &str) -> Result<Store> {
        fs::create_dir(path)?;
        Store::over(Index::create_in_dir(path, schema())?, INDEXING_THREADS)
    }

    pub fn open(path: &str) -> Result<Store> {
        Store::over(Index::open_in_dir(path)?, INDEXING_THREADS)
    }

    fn over(index: Index, threads: usize) -> Result<Store> {
        let schema = index.schema();
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual);
        Ok(Store {
            writer: index.writer_with_num_threads(threads, MEMORY_BUDGET_BYTES)?,
            reader: reader.try_into()?,
            id: schema.get_field("id")?,
            body: schema.get_field("body")?,
            schema,
            index,
            threads,
        })
    }

    pub fn close(self) -> Result<()> {
        drop(self.reader);
        self.writer.garbage_collect_files().wait()?;
        Ok(self.writer.wait_merging_threads()?)
    }

    /// A writer's threads are fixed when it is made.
    pub fn with_threads(self, threads: usize) -> Result<Store> {
        let index = self.index.clone();
        self.close()?;
        Store::over(index, threads)
    }

    /// Only giving up a writer waits for its merges.
    pub fn settled(self) -> Result<Store> {
        let threads = self.threads;
        self.with_threads(threads)
    }

    pub fn load(&mut self, path: &str) -> Result<()> {
        for line in BufReader::new(File::open(path)?).lines() {
            let document = TantivyDocument::parse_json(&self.schema, &line?)?;
            self.writer.add_document(document)?;
        }
        self.writer.commit()?;
        Ok(())
    }

    pub fn upsert(&mut self, json: &str) -> Result<()> {
        self.stage_upsert(json)?;
        self.writer.commit()?;
        Ok(())
    }

    pub fn replace(&mut self, path: &str, rows_a_commit: usize) -> Result<()> {
        let mut lines = BufReader::new(File::open(path)?).lines().peekable();
        while lines.peek().is_some() {
            for line in lines.by_ref().take(rows_a_commit) {
                self.stage_upsert(&line?)?;
            }
            self.writer.commit()?;
        }
        Ok(())
    }

    fn stage_upsert(&self, json: &str) -> Result<()> {
        let document = TantivyDocument::parse_json(&self.schema, json)?;
        let key = document.get_first(self.id).and_then(|key| key.as_str());
        self.delete_key(key.ok_or("a document has no key")?);
        self.writer.add_document(document)?;
        Ok(())
    }

    /// The default merge policy leaves the dead rows where they are.
    pub fn delete(&mut self, path: &str) -> Result<()> {
        for key in fs::read_to_string(path)?.lines() {
            self.delete_key(key);
        }
        self.writer.commit()?;
        Ok(())
    }

    fn delete_key(&self, key: &str) {
        self.writer.delete_term(Term::from_field_text(self.id, key));
    }

    /// A merge of committed segments syncs and publishes itself; it needs no commit.
    pub fn merge(&mut self) -> Result<()> {
        let segments = self.index.searchable_segment_ids()?;
        self.writer.merge(&segments).wait()?;
        Ok(())
    }

    pub fn refresh(&self) -> Result<()> {
        Ok(self.reader.reload()?)
    }

    /// Live rows, dead rows and segments.
    pub fn shape(&self) -> [u64; 3] {
        let searcher = self.reader.searcher();
        let segments = searcher.segment_readers();
        let dead = segments.iter().map(|s| u64::from(s.num_deleted_docs()));
        [searcher.num_docs(), dead.sum(), segments.len() as u64]
    }

    pub fn count(&self, text: &str) -> Result<usize> {
        let query = query::build(self.body, text);
        Ok(self.reader.searcher().search(&query, &Count)?)
    }

    pub fn top(&self, text: &str) -> Result<Vec<(Score, DocAddress)>> {
        let query = query::build(self.body, text);
        let collector = TopDocs::with_limit(TOP_HITS).order_by_score();
        Ok(self.reader.searcher().search(&query, &collector)?)
    }
}
