//! Builds the query of a request.

use std::ops::Bound;

use bench_common::{clauses, Clause, Filter, Result, Sign};
use tantivy::query::{
    AllQuery, BooleanQuery, ConstScoreQuery, Occur, PhraseQuery, Query, RangeQuery, TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption, Schema};
use tantivy::Term;

use crate::store::{CATEGORY, PRICE};

fn occur_of(sign: Sign) -> Occur {
    match sign {
        Sign::Must => Occur::Must,
        Sign::Should => Occur::Should,
        Sign::MustNot => Occur::MustNot,
    }
}

fn of_clause(field: Field, clause: Clause) -> Box<dyn Query> {
    let term = |word| Term::from_field_text(field, word);
    match clause {
        Clause::Word(word) => Box::new(TermQuery::new(term(word), IndexRecordOption::WithFreqs)),
        Clause::Phrase(words) => Box::new(PhraseQuery::new(words.split(' ').map(term).collect())),
    }
}

pub fn of_text(field: Field, text: &str) -> Box<dyn Query> {
    let mut parts: Vec<_> = clauses(text)
        .map(|(sign, clause)| (occur_of(sign), of_clause(field, clause)))
        .collect();
    match parts[..] {
        [] => Box::new(AllQuery),
        [(Occur::Must | Occur::Should, _)] => parts.remove(0).1,
        _ => Box::new(BooleanQuery::new(parts)),
    }
}

fn of_filter(schema: &Schema, filter: Filter) -> Result<Box<dyn Query>> {
    Ok(match filter {
        Filter::Category(name) => {
            let term = Term::from_field_text(schema.get_field(CATEGORY)?, name);
            Box::new(TermQuery::new(term, IndexRecordOption::Basic))
        }
        Filter::Price(least, most) => {
            let field = schema.get_field(PRICE)?;
            let bound = |price| Bound::Included(Term::from_field_i64(field, price));
            Box::new(RangeQuery::new(bound(least), bound(most)))
        }
    })
}

pub fn filtered(schema: &Schema, query: Box<dyn Query>, filter: Filter) -> Result<BooleanQuery> {
    let unscored = ConstScoreQuery::new(of_filter(schema, filter)?, 0.0);
    Ok(BooleanQuery::intersection(vec![query, Box::new(unscored)]))
}
