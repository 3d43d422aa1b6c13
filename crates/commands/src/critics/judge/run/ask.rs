//! Putting each round of questions to the judge, and writing its answers into the table.

use falsum_calibration::judge::Winner;
use falsum_critics::Unscored;
use falsum_critics::llm::{Client, Reply};
use falsum_critics::questions::{self, Preference, Prompt, Question};
use falsum_data::table::Table;
use falsum_evidence::Result;

use crate::judge::check::Judgements;
use crate::judge::grade::Grade;
use crate::score::texts::{Gaps, Item};

/// Every item, asked about once.
pub(super) struct Round {
    pub column: String,
    /// The candidates in the order that they are shown.
    pub shown: &'static [usize],
    pub repeat: usize,
}

pub(super) struct Interview<'a> {
    pub client: &'a Client,
    pub prompt: &'a Prompt,
    pub items: &'a [Item<'a>],
    /// The repeats, and then perhaps the swap or the rival.
    pub rounds: &'a [Round],
    pub gaps: Gaps,
}

impl Interview<'_> {
    pub fn judge(&mut self, question: &Question, repeats: usize, table: &mut Table) -> Result<Judgements> {
        if let Question::Rating(scale) = question {
            let rounds = self.ask(table.len(), |reply| questions::rating(reply, scale))?;
            for (round, ratings) in self.rounds.iter().zip(&rounds) {
                table.set_numbers(&round.column, ratings.iter().copied())?;
            }
            let grades =
                |ratings: Vec<Option<f64>>| ratings.iter().map(|rating| rating.map(Grade::Number)).collect();
            let mut runs: Vec<_> = rounds.into_iter().map(grades).collect();
            let rival = runs.split_off(repeats).pop();
            return Ok(Judgements::Ratings { runs, rival, other_judge: None });
        }
        let mut runs = self.ask(table.len(), |reply| questions::preference(reply).map(place))?;
        for (round, places) in self.rounds.iter().zip(&runs) {
            table.set_texts(&round.column, places.iter().map(|&place| answer_in(place, round)))?;
        }
        let swapped = runs.split_off(repeats).pop();
        Ok(Judgements::Pairwise { runs, swapped, other_judge: None })
    }

    /// For each round, one answer for each of the table's `rows`.
    fn ask<T: Clone + Send>(
        &mut self,
        rows: usize,
        read: impl Fn(&Reply) -> Result<T, Unscored> + Sync,
    ) -> Result<Vec<Vec<Option<T>>>> {
        let mut ask_round = |round: &Round| {
            let query = |item: &Item| {
                let shown: Vec<_> = round.shown.iter().map(|&index| item.candidates[index]).collect();
                let mut query = self.prompt.about(&item.for_critic(), &shown);
                query.repeat = round.repeat;
                query
            };
            let answers = self.client.ask(&self.items.iter().map(query).collect::<Vec<_>>(), &read)?;
            let mut by_row = vec![None; rows];
            for (item, answer) in self.items.iter().zip(answers) {
                by_row[item.row] = self.gaps.unless_unscored(item.row, answer);
            }
            Ok(by_row)
        };
        self.rounds.iter().map(&mut ask_round).collect()
    }
}

fn place(preference: Preference) -> Winner {
    match preference {
        Preference::A => Winner::First,
        Preference::B => Winner::Second,
        Preference::Tie => Winner::Tie,
    }
}

/// The table names answers, not places, so that a judge who reads them has the same letter in every column.
fn answer_in(place: Option<Winner>, round: &Round) -> &'static str {
    match place {
        Some(Winner::First) => ["A", "B"][round.shown[0]],
        Some(Winner::Second) => ["A", "B"][round.shown[1]],
        Some(Winner::Tie) => "tie",
        None => "",
    }
}
