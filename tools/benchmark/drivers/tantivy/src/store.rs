//! One open Tantivy index, set up as the benchmark's corpus needs.

use std::fs;

use bench_common::{Found, Request, Result, Store, INDEXING_THREADS, MEMORY_BUDGET_BYTES};
use tantivy::schema::{
    Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions, Value, FAST, STORED, STRING,
};
use tantivy::{DocAddress, Index, IndexReader, IndexWriter, ReloadPolicy, TantivyDocument, Term};

use crate::search::View;

const ID: &str = "id";
pub const BODY: &str = "body";
pub const PRICE: &str = "price";
pub const CATEGORY: &str = "category";
const BRAND: &str = "brand";

pub struct Tantivy {
    index: Index,
    schema: Schema,
    writer: IndexWriter,
    reader: IndexReader,
    view: View,
    /// Reloading opens every segment anew, so it is not done unless there is cause.
    has_changed: bool,
    id: Field,
    threads: usize,
}

fn schema(has_columns: bool) -> Schema {
    let indexing = TextFieldIndexing::default()
        .set_tokenizer("whitespace")
        .set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let body = TextOptions::default().set_indexing_options(indexing);
    let mut builder = Schema::builder();
    builder.add_text_field(ID, STRING | STORED);
    builder.add_text_field(BODY, body | STORED);
    if has_columns {
        builder.add_i64_field(PRICE, FAST);
        builder.add_text_field(CATEGORY, STRING | FAST);
        builder.add_text_field(BRAND, STRING | FAST);
    }
    builder.build()
}

impl Tantivy {
    fn over(index: Index, threads: usize) -> Result<Self> {
        let schema = index.schema();
        let builder = index.reader_builder().reload_policy(ReloadPolicy::Manual);
        let reader: IndexReader = builder.try_into()?;
        Ok(Tantivy {
            writer: index.writer_with_num_threads(threads, MEMORY_BUDGET_BYTES)?,
            view: View::new(reader.searcher())?,
            has_changed: false,
            id: schema.get_field(ID)?,
            reader,
            schema,
            index,
            threads,
        })
    }
}

impl Store for Tantivy {
    type Hit = DocAddress;

    /// Tantivy says "tantivy v1.2.3, index_format v4".
    fn version() -> String {
        let version = tantivy::version_string().trim_start_matches("tantivy v");
        version.chars().take_while(|&each| each != ',').collect()
    }

    fn create(path: &str, has_columns: bool) -> Result<Self> {
        fs::create_dir(path)?;
        let index = Index::create_in_dir(path, schema(has_columns))?;
        Tantivy::over(index, INDEXING_THREADS)
    }

    fn open(path: &str) -> Result<Self> {
        Tantivy::over(Index::open_in_dir(path)?, INDEXING_THREADS)
    }

    fn close(self) -> Result<()> {
        drop(self.view);
        drop(self.reader);
        self.writer.garbage_collect_files().wait()?;
        Ok(self.writer.wait_merging_threads()?)
    }

    /// A writer's threads are fixed when it is made.
    fn with_threads(self, threads: usize) -> Result<Self> {
        let index = self.index.clone();
        self.close()?;
        Tantivy::over(index, threads)
    }

    /// Only giving up a writer waits for its merges.
    fn settled(self) -> Result<Self> {
        let threads = self.threads;
        self.with_threads(threads)
    }

    fn add(&mut self, json: &str) -> Result<()> {
        let document = TantivyDocument::parse_json(&self.schema, json)?;
        self.writer.add_document(document)?;
        Ok(())
    }

    fn upsert(&mut self, json: &str) -> Result<()> {
        let document = TantivyDocument::parse_json(&self.schema, json)?;
        let key = document.get_first(self.id).and_then(|key| key.as_str());
        self.delete(key.ok_or("a document has no key")?)?;
        self.writer.add_document(document)?;
        Ok(())
    }

    /// The default merge policy leaves the dead rows where they are.
    fn delete(&mut self, key: &str) -> Result<()> {
        self.writer.delete_term(Term::from_field_text(self.id, key));
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.has_changed = true;
        self.writer.commit()?;
        Ok(())
    }

    /// A merge of committed segments syncs and publishes itself; it needs no commit.
    fn merge(&mut self) -> Result<()> {
        self.has_changed = true;
        let segments = self.index.searchable_segment_ids()?;
        self.writer.merge(&segments).wait()?;
        Ok(())
    }

    fn compact(&mut self) -> Result<()> {
        self.merge()
    }

    fn refresh(&mut self) -> Result<()> {
        if std::mem::take(&mut self.has_changed) {
            self.reader.reload()?;
            self.view = View::new(self.reader.searcher())?;
        }
        Ok(())
    }

    fn shape(&self) -> [u64; 3] {
        let searcher = &self.view.searcher;
        let segments = searcher.segment_readers();
        let dead = segments.iter().map(|s| u64::from(s.num_deleted_docs()));
        [searcher.num_docs(), dead.sum(), segments.len() as u64]
    }

    fn search(&self, request: &Request) -> Result<Found<DocAddress>> {
        self.view.search(request)
    }

    fn key_of(&self, hit: &DocAddress) -> Result<String> {
        let document: TantivyDocument = self.view.searcher.doc(*hit)?;
        let key = document.get_first(self.id).and_then(|key| key.as_str());
        Ok(key.ok_or("a document has no key")?.to_string())
    }
}
