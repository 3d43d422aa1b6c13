//! How relevant a passage is to a query, on a scale of whole grades from 0.

use falsum_evidence::{Error, Result};

use super::{Prompt, rating};
use crate::llm::{Query, Reply};
use crate::{Item, Unscored};

const NOTHING: &str = "the passage has nothing to do with the query";
const RELATED: &str = "the passage is on the query's subject, but doesn't answer it";
const PARTLY: &str = "the passage answers the query, but in part, unclearly or among much else";
const FULLY: &str = "the passage is about the query, and answers it fully";

/// What each grade means, on each scale that is in use. That of 0 to 3 follows TREC Deep Learning's.
const RUBRICS: [&[&str]; 4] = [
    &["the passage doesn't help to answer the query", "the passage answers the query, fully or in part"],
    &["the passage doesn't help to answer the query", PARTLY, FULLY],
    &[NOTHING, RELATED, PARTLY, FULLY],
    &[
        NOTHING,
        RELATED,
        "the passage gives a small part of the answer",
        "the passage gives most of the answer",
        FULLY,
    ],
];

/// The question that an assessor of relevance is asked.
#[derive(Debug, Clone)]
pub struct Relevance {
    prompt: Prompt,
    top: u8,
}

impl Relevance {
    /// Asks for a grade from 0 to `top`. A user's own `task` says itself what the grades mean.
    pub fn new(top: u8, task: Option<&str>) -> Result<Self> {
        let task = match (task, RUBRICS.iter().find(|rubric| rubric.len() == usize::from(top) + 1)) {
            (Some(task), _) => task.trim().to_owned(),
            (None, Some(rubric)) => {
                let grades =
                    rubric.iter().enumerate().map(|(grade, meaning)| format!("\n{grade}: {meaning}."));
                format!(
                    "{}\n\nThe grades are:{}",
                    include_str!("relevance.txt").trim(),
                    grades.collect::<String>()
                )
            }
            (None, None) => {
                let remedy = "Say what each means with `--prompt`, or choose a `--top-grade` from 1 to 4.";
                return Err(Error::usage(format!("the built-in task has no grades from 0 to {top}"), remedy));
            }
        };
        let template = format!(
            "{task}\n\nGive one whole number from 0 to {top}. Reply in exactly this form, and nothing else:\nGrade: <number>"
        );
        Ok(Self { prompt: Prompt::with_places(&template, &["query", "passage"], &[], false)?, top })
    }

    /// What to ask about one pair.
    pub fn about(&self, query: &str, passage: &str) -> Query {
        self.prompt.about(&Item::new("", ""), &[query, passage])
    }

    /// The grade that a reply states.
    pub fn grade(&self, reply: &Reply) -> Result<f64, Unscored> {
        match rating(reply, &(0.0..=self.top.into()))? {
            grade if grade.fract() == 0.0 => Ok(grade.abs()),
            _ => Err(Unscored::with_detail("the reply's grade isn't a whole number", &reply.text)),
        }
    }
}
