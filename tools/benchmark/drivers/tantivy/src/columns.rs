//! Searches that read the fast fields of an index of one segment. The fields are opened once, where
//! the stock collectors would open them for each query.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use bench_common::{Filter, Result};
use tantivy::columnar::ColumnValues;
use tantivy::query::Weight;
use tantivy::{DocAddress, DocId, Score, SegmentReader, COLLECT_BLOCK_BUFFER_LEN};

use crate::store::{CATEGORY, PRICE};

/// The documents with the least ranks.
struct Best<Rank> {
    heap: BinaryHeap<(Rank, DocId)>,
    limit: usize,
}

impl<Rank: Ord + Copy> Best<Rank> {
    fn new(limit: usize) -> Self {
        let heap = BinaryHeap::with_capacity(limit + 1);
        Best { heap, limit }
    }

    /// Returns the rank to beat, once there are enough documents.
    fn push(&mut self, rank: Rank, doc: DocId) -> Option<Rank> {
        self.heap.push((rank, doc));
        if self.heap.len() > self.limit {
            self.heap.pop();
        }
        let worst = self.heap.peek().map(|entry| entry.0);
        worst.filter(|_| self.heap.len() == self.limit)
    }

    fn into_hits(self) -> Vec<DocAddress> {
        let sorted = self.heap.into_sorted_vec().into_iter();
        sorted.map(|(_, doc)| DocAddress::new(0, doc)).collect()
    }
}

struct BestScores {
    /// Scores are not negative, so their bits are in the same order.
    best: Best<Reverse<u32>>,
    threshold: Score,
}

impl BestScores {
    fn new(limit: usize) -> Self {
        BestScores {
            best: Best::new(limit),
            threshold: Score::MIN,
        }
    }

    fn offer(&mut self, score: Score, doc: DocId) {
        if score > self.threshold {
            let worst = self.best.push(Reverse(score.to_bits()), doc);
            self.threshold = worst.map_or(Score::MIN, |bits| Score::from_bits(bits.0));
        }
    }
}

pub struct Columns {
    segment: SegmentReader,
    prices: Arc<dyn ColumnValues<i64>>,
    categories: Arc<dyn ColumnValues<u64>>,
    /// In the order of their ordinals.
    category_names: Vec<String>,
}

impl Columns {
    /// None unless the index has them, in one segment with no dead rows.
    pub fn open(segments: &[SegmentReader]) -> Result<Option<Columns>> {
        let [segment] = segments else {
            return Ok(None);
        };
        if segment.has_deletes() || segment.schema().get_field(PRICE).is_err() {
            return Ok(None);
        }
        let fields = segment.fast_fields();
        let categories = fields.str(CATEGORY)?.ok_or("no row has a category")?;
        let mut category_names = vec![String::new(); categories.num_terms()];
        for (ordinal, name) in category_names.iter_mut().enumerate() {
            categories.ord_to_str(ordinal as u64, name)?;
        }
        Ok(Some(Columns {
            segment: segment.clone(),
            prices: fields.i64(PRICE)?.first_or_default_col(0),
            categories: categories.ords().clone().first_or_default_col(0),
            category_names,
        }))
    }

    fn best_passing(
        &self,
        weight: &dyn Weight,
        limit: usize,
        passes: impl Fn(DocId) -> bool,
    ) -> Result<Vec<DocAddress>> {
        let mut scores = BestScores::new(limit);
        weight.for_each_pruning(Score::MIN, &self.segment, &mut |doc, score| {
            if passes(doc) {
                scores.offer(score, doc);
            }
            scores.threshold
        })?;
        Ok(scores.best.into_hits())
    }

    /// The text prunes as if it were alone, and the filter is asked of its candidates.
    pub fn best_filtered(
        &self,
        weight: &dyn Weight,
        filter: Filter,
        limit: usize,
    ) -> Result<Vec<DocAddress>> {
        match filter {
            Filter::Price(least, most) => self.best_passing(weight, limit, |doc| {
                (least..=most).contains(&self.prices.get_val(doc))
            }),
            Filter::Category(name) => {
                let names = &self.category_names;
                let Ok(ordinal) = names.binary_search_by(|each| each.as_str().cmp(name)) else {
                    return Ok(Vec::new());
                };
                self.best_passing(weight, limit, |doc| {
                    self.categories.get_val(doc) == ordinal as u64
                })
            }
        }
    }

    pub fn cheapest(&self, weight: &dyn Weight, limit: usize) -> Result<Vec<DocAddress>> {
        let mut best = Best::new(limit);
        let mut threshold = i64::MAX;
        let mut block = [0; COLLECT_BLOCK_BUFFER_LEN];
        weight.for_each_no_score(&self.segment, &mut |docs| {
            let prices = &mut block[..docs.len()];
            self.prices.get_vals(docs, prices);
            for (&doc, &price) in docs.iter().zip(prices.iter()) {
                if price < threshold {
                    threshold = best.push(price, doc).unwrap_or(i64::MAX);
                }
            }
        })?;
        Ok(best.into_hits())
    }

    pub fn count_categories(&self, weight: &dyn Weight) -> Result<Vec<u32>> {
        let mut counts = vec![0; self.category_names.len()];
        let mut block = [0; COLLECT_BLOCK_BUFFER_LEN];
        weight.for_each_no_score(&self.segment, &mut |docs| {
            let ordinals = &mut block[..docs.len()];
            self.categories.get_vals(docs, ordinals);
            for &ordinal in ordinals.iter() {
                counts[ordinal as usize] += 1;
            }
        })?;
        Ok(counts)
    }

    /// The term dictionary has these counts, in the same order.
    pub fn count_all_categories(&self) -> Result<Vec<u32>> {
        let field = self.segment.schema().get_field(CATEGORY)?;
        let index = self.segment.inverted_index(field)?;
        let mut terms = index.terms().stream()?;
        let mut counts = Vec::with_capacity(self.category_names.len());
        while terms.advance() {
            counts.push(terms.value().doc_freq);
        }
        Ok(counts)
    }

    pub fn rank_and_count_categories(
        &self,
        weight: &dyn Weight,
        limit: usize,
    ) -> Result<(Vec<DocAddress>, Vec<u32>)> {
        let mut scores = BestScores::new(limit);
        let mut counts = vec![0; self.category_names.len()];
        weight.for_each(&self.segment, &mut |doc, score| {
            scores.offer(score, doc);
            counts[self.categories.get_val(doc) as usize] += 1;
        })?;
        Ok((scores.best.into_hits(), counts))
    }

    pub fn first_rows(&self, limit: usize) -> Vec<DocAddress> {
        let docs = (0..self.segment.max_doc()).take(limit);
        docs.map(|doc| DocAddress::new(0, doc)).collect()
    }

    pub fn commonest(&self, counts: &[u32], limit: usize) -> Vec<(String, u32)> {
        let mut ordinals: Vec<usize> = (0..counts.len()).filter(|&at| counts[at] > 0).collect();
        ordinals.sort_unstable_by_key(|&at| Reverse(counts[at]));
        let named = |&at: &usize| (self.category_names[at].clone(), counts[at]);
        ordinals.iter().take(limit).map(named).collect()
    }
}
