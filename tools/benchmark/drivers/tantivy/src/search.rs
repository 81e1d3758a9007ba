//! Answers requests from one commit. Filters, sorts and facets each have two plans.

use bench_common::{Action, Found, Request, Result};
use tantivy::collector::{Count, TopDocs};
use tantivy::query::{EnableScoring, Query, Weight};
use tantivy::schema::Field;
use tantivy::{DocAddress, Order, Searcher};

use crate::columns::Columns;
use crate::query;
use crate::store::{BODY, PRICE};

pub struct View {
    pub searcher: Searcher,
    body: Field,
    columns: Option<Columns>,
}

fn addresses<Key>(hits: Vec<(Key, DocAddress)>) -> Vec<DocAddress> {
    hits.into_iter().map(|hit| hit.1).collect()
}

impl View {
    pub fn new(searcher: Searcher) -> Result<View> {
        Ok(View {
            body: searcher.schema().get_field(BODY)?,
            columns: Columns::open(searcher.segment_readers())?,
            searcher,
        })
    }

    pub fn search(&self, request: &Request) -> Result<Found<DocAddress>> {
        let query = query::of_text(self.body, request.text);
        match request.action {
            Action::Count => Ok(Found::total(self.searcher.search(&query, &Count)? as u64)),
            Action::Rank => Ok(Found::hits(self.rank(query, request)?)),
            Action::Sort => Ok(Found::hits(self.sort(&query, request)?)),
            Action::Facet => self.facet(&query, request),
        }
    }

    fn columns(&self) -> Result<&Columns> {
        let lack = "this request needs columns, in one segment with no dead rows";
        Ok(self.columns.as_ref().ok_or(lack)?)
    }

    fn scored(&self, query: &dyn Query) -> Result<Box<dyn Weight>> {
        Ok(query.weight(EnableScoring::enabled_from_searcher(&self.searcher))?)
    }

    fn unscored(&self, query: &dyn Query) -> Result<Box<dyn Weight>> {
        Ok(query.weight(EnableScoring::disabled_from_searcher(&self.searcher))?)
    }

    fn best(&self, query: &dyn Query, limit: usize) -> Result<Vec<DocAddress>> {
        let collector = TopDocs::with_limit(limit).order_by_score();
        Ok(addresses(self.searcher.search(query, &collector)?))
    }

    fn rank(&self, query: Box<dyn Query>, request: &Request) -> Result<Vec<DocAddress>> {
        let limit = request.limit;
        let Some(filter) = request.filter else {
            return self.best(&query, limit);
        };
        if request.uses_other_plan {
            let weight = self.scored(&query)?;
            return self.columns()?.best_filtered(&*weight, filter, limit);
        }
        let both = query::filtered(self.searcher.schema(), query, filter)?;
        self.best(&both, limit)
    }

    fn sort(&self, query: &dyn Query, request: &Request) -> Result<Vec<DocAddress>> {
        if request.uses_other_plan {
            let weight = self.unscored(query)?;
            return self.columns()?.cheapest(&*weight, request.limit);
        }
        let top = TopDocs::with_limit(request.limit);
        let collector = top.order_by_fast_field::<i64>(PRICE, Order::Asc);
        Ok(addresses(self.searcher.search(query, &collector)?))
    }

    /// One pass that scores every match, or one that prunes and one that does not score.
    fn facet(&self, query: &dyn Query, request: &Request) -> Result<Found<DocAddress>> {
        let columns = self.columns()?;
        let limit = request.limit;
        let (hits, counts) = if request.text.is_empty() {
            (columns.first_rows(limit), columns.count_all_categories()?)
        } else if request.uses_other_plan {
            let counts = columns.count_categories(&*self.unscored(query)?)?;
            (self.best(query, limit)?, counts)
        } else {
            columns.rank_and_count_categories(&*self.scored(query)?, limit)?
        };
        Ok(Found {
            facets: columns.commonest(&counts, limit),
            ..Found::hits(hits)
        })
    }
}
