//! Builds a query from words and "phrases", each with an optional + or -. Tantivy's own parser
//! does much more, and would charge for it on every query.

use tantivy::query::{BooleanQuery, Occur, PhraseQuery, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::Term;

fn take_occur(text: &str) -> (Occur, &str) {
    match text.as_bytes()[0] {
        b'+' => (Occur::Must, &text[1..]),
        b'-' => (Occur::MustNot, &text[1..]),
        _ => (Occur::Should, text),
    }
}

fn take_words(field: Field, text: &str) -> (Box<dyn Query>, &str) {
    let term = |word| Term::from_field_text(field, word);
    if let Some(quoted) = text.strip_prefix('"') {
        let (phrase, rest) = quoted.split_once('"').unwrap_or((quoted, ""));
        let terms = phrase.split(' ').map(term).collect();
        return (Box::new(PhraseQuery::new(terms)), rest);
    }
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    let query = TermQuery::new(term(word), IndexRecordOption::WithFreqs);
    (Box::new(query), rest)
}

pub fn build(field: Field, mut text: &str) -> Box<dyn Query> {
    let mut clauses = Vec::new();
    while !text.is_empty() {
        let (occur, rest) = take_occur(text);
        let (query, rest) = take_words(field, rest);
        clauses.push((occur, query));
        text = rest.trim_start();
    }
    if clauses.len() == 1 && clauses[0].0 != Occur::MustNot {
        return clauses.remove(0).1;
    }
    Box::new(BooleanQuery::new(clauses))
}
