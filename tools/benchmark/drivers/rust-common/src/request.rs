//! A search request, as `harness/request.py` spells it.

use std::iter;

use crate::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Count,
    Rank,
    Sort,
    Facet,
}

#[derive(Clone, Copy)]
pub enum Filter<'a> {
    Category(&'a str),
    /// The least and the most, both included.
    Price(i64, i64),
}

pub struct Request<'a> {
    pub action: Action,
    pub limit: usize,
    pub uses_other_plan: bool,
    pub filter: Option<Filter<'a>>,
    pub text: &'a str,
}

fn action_named(name: &str) -> Result<Action> {
    match name {
        "count" => Ok(Action::Count),
        "rank" => Ok(Action::Rank),
        "sort" => Ok(Action::Sort),
        "facet" => Ok(Action::Facet),
        _ => Err(format!("unknown action {name}").into()),
    }
}

impl<'a> Request<'a> {
    pub fn parse(spelling: &'a str) -> Result<Self> {
        let parts: Vec<&str> = spelling.split(';').collect();
        let [action, limit, plan, category, least, most, text] = parts[..] else {
            return Err(format!("not a request: {spelling}").into());
        };
        let filter = match (category, least) {
            ("", "") => None,
            ("", _) => Some(Filter::Price(least.parse()?, most.parse()?)),
            _ => Some(Filter::Category(category)),
        };
        Ok(Request {
            action: action_named(action)?,
            limit: limit.parse()?,
            uses_other_plan: plan == "1",
            filter,
            text,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Must,
    Should,
    MustNot,
}

pub enum Clause<'a> {
    Word(&'a str),
    /// Words with spaces between.
    Phrase(&'a str),
}

fn take_sign(text: &str) -> Option<(Sign, &str)> {
    Some(match text.as_bytes().first()? {
        b'+' => (Sign::Must, &text[1..]),
        b'-' => (Sign::MustNot, &text[1..]),
        _ => (Sign::Should, text),
    })
}

fn take_clause(text: &str) -> (Clause<'_>, &str) {
    if let Some(quoted) = text.strip_prefix('"') {
        let (phrase, rest) = quoted.split_once('"').unwrap_or((quoted, ""));
        return (Clause::Phrase(phrase), rest);
    }
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    (Clause::Word(word), rest)
}

/// Words and "phrases", each with an optional + or -. An engine's own parser does much more, and
/// would charge for it on every query.
pub fn clauses(mut text: &str) -> impl Iterator<Item = (Sign, Clause<'_>)> {
    iter::from_fn(move || {
        let (sign, rest) = take_sign(text)?;
        let (clause, rest) = take_clause(rest);
        text = rest.trim_start();
        Some((sign, clause))
    })
}
