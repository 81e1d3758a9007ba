//! Builds the query of a request.

use std::sync::Arc;

use bench_common::{clauses, Clause, Filter, Request, Result, Sign};
use summa_core::query::{BooleanQuery, FilteredQuery, PhraseQuery, Query, RangeQuery, TermQuery};
use summa_core::Field;

use crate::fields::Fields;

fn of_clause(field: Field, clause: Clause) -> Arc<dyn Query> {
    match clause {
        Clause::Word(word) => Arc::new(TermQuery::new(field, word)),
        Clause::Phrase(words) => {
            let terms = words.split(' ').map(Vec::from).collect();
            Arc::new(PhraseQuery::new(field, terms))
        }
    }
}

fn of_text(field: Field, text: &str) -> BooleanQuery {
    let mut query = BooleanQuery::new();
    for (sign, clause) in clauses(text) {
        let list = match sign {
            Sign::Must => &mut query.must,
            Sign::Should => &mut query.should,
            Sign::MustNot => &mut query.must_not,
        };
        list.push(of_clause(field, clause));
    }
    query
}

fn unwrapped(mut query: BooleanQuery) -> Arc<dyn Query> {
    match (query.must.len(), query.should.len(), query.must_not.len()) {
        (1, 0, 0) => query.must.remove(0),
        (0, 1, 0) => query.should.remove(0),
        _ => Arc::new(query),
    }
}

fn of_filter(fields: &Fields, filter: Filter) -> Result<Arc<dyn Query>> {
    let columns = fields.columns()?;
    Ok(match filter {
        Filter::Category(name) => Arc::new(TermQuery::new(columns.category, name)),
        Filter::Price(least, most) => {
            Arc::new(RangeQuery::i64(columns.price, Some(least), Some(most)))
        }
    })
}

/// The filter adds the same to every score, which leaves the ranking as it is.
fn with_required(mut query: BooleanQuery, filter: Arc<dyn Query>) -> Arc<dyn Query> {
    if query.must.is_empty() {
        let text = unwrapped(query);
        query = BooleanQuery::new();
        query.must.push(text);
    }
    query.must.push(filter);
    Arc::new(query)
}

pub fn of_request(fields: &Fields, request: &Request) -> Result<Arc<dyn Query>> {
    let text = of_text(fields.body, request.text);
    let Some(filter) = request.filter else {
        return Ok(unwrapped(text));
    };
    let filter = of_filter(fields, filter)?;
    if request.uses_other_plan {
        return Ok(with_required(text, filter));
    }
    Ok(Arc::new(FilteredQuery::new(unwrapped(text), vec![filter])))
}
