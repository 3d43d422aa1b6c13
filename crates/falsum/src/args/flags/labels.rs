//! What the labels mean, and which columns are critics.

use crate::args::named::{Item, Parameter};
use crate::args::prelude::*;
use falsum_commands::inputs::Condition;
use falsum_commands::inputs::labels::{CriticColumn, Disagreement, LabelledTable, ScoredTable};
use falsum_evidence::wording::{did_you_mean, quoted};

#[derive(FromNamed, clap::Args)]
#[command(next_help_heading = "Labels and critics")]
pub struct LabelFlags {
    /// Keep only the rows with this value, in each file that has the column
    #[arg(long, value_name = "COLUMN=VALUE")]
    r#where: Vec<Condition>,
    #[command(flatten)]
    reading: ReadingFlags,
}

/// All but `--where`, which `compare` has for runs too.
#[derive(FromNamed, clap::Args)]
#[command(next_help_heading = "Labels and critics")]
pub struct ReadingFlags {
    /// The column of labels, or one for each rater; an empty cell marks an unlabelled row
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', default_value = "stop")]
    label: Vec<String>,
    /// The labels that mean the item should be stopped
    #[arg(long, value_name = "VALUE", value_delimiter = ',', allow_negative_numbers = true)]
    stop_label: Vec<String>,
    /// The labels that mean the item may go out
    #[arg(long, value_name = "VALUE", value_delimiter = ',', allow_negative_numbers = true)]
    pass_label: Vec<String>,
    /// Cut a graded label into `high` (X or more) and `low`, for --stop-label or --pass-label
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    label_threshold: Option<f64>,
    /// What a row's label is when its raters disagree
    #[arg(long, value_enum, ignore_case = true, value_name = "RULE")]
    combine: Option<Disagreement>,
    /// The same as --combine
    #[arg(long, value_enum, ignore_case = true, value_name = "RULE", conflicts_with = "combine")]
    disagreement: Option<Disagreement>,
    /// The table that holds the labels, matched by --id; a sheet from `falsum sample` brings its design
    #[arg(long, value_name = "SHEET")]
    labels: Option<TableInput>,
    /// For a design of your own: the column of 1 over each row's chance of being labelled
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// The columns of scores, each the probability that the item should be stopped
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    critic: Vec<String>,
    /// The critics whose score is a quality, so that a low one means stop
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    higher_is_better: Vec<String>,
    /// The range of scores that aren't from 0 to 1, for one critic or for all: judge=1..5
    #[arg(long, value_name = "[COLUMN=]LOW..HIGH", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(value_parser = scale)]
    scale: Vec<Scale>,
    #[command(flatten)]
    joins: JoinFlags,
}

/// Scores that other files hold, or that are words.
#[derive(FromNamed, clap::Args)]
pub struct JoinFlags {
    /// A critic whose scores are in another file: a table, {id: score}, or promptfoo's, ragas's, deepeval's or Langfuse's output
    #[arg(long, value_name = "NAME=FILE", value_delimiter = ',')]
    join: Vec<Join>,
    /// The column that names each item, by which --join and --labels match rows
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The scores that critics' own words stand for: good=1,bad=0,error=none
    #[arg(long, value_name = "WORD=SCORE", value_delimiter = ',', value_parser = score_word)]
    score_words: Vec<(String, Option<f64>)>,
}

/// A critic's name, and the file of its scores.
#[derive(Clone)]
pub struct Join(String, FileInput);

#[derive(Clone)]
pub struct Scale {
    critic: Option<String>,
    range: [f64; 2],
}

impl JoinFlags {
    pub fn input(self, table: TableInput) -> ScoredTable {
        let mut input = ScoredTable::new(table);
        (input.joined, input.id) = (self.files(), self.id);
        input.score_words = self.score_words.into_iter().collect();
        input
    }

    fn files(&self) -> Vec<(String, TableInput)> {
        self.join.iter().map(|Join(name, file)| (name.clone(), TableInput::file(file.clone()))).collect()
    }
}

impl LabelFlags {
    pub fn input(self, table: TableInput) -> Result<LabelledTable> {
        self.input_with(table, None)
    }

    /// `extra` is a critic that another flag names.
    pub fn input_with(self, table: TableInput, extra: Option<&str>) -> Result<LabelledTable> {
        let mut input = self.reading.input(table, extra)?;
        input.conditions = self.r#where.into_iter().collect();
        Ok(input)
    }
}

impl ReadingFlags {
    /// Whether any differs from its default.
    pub fn is_given(&self) -> bool {
        let lists = [&self.critic, &self.stop_label, &self.pass_label, &self.higher_is_better];
        lists.iter().any(|list| !list.is_empty())
            || !(self.scale.is_empty() && self.joins.join.is_empty() && self.joins.score_words.is_empty())
            || self.joins.id.is_some()
            || self.labels.is_some()
            || self.weight.is_some()
            || self.label_threshold.is_some()
            || self.combine.or(self.disagreement).is_some()
            || self.label != ["stop"]
    }

    pub fn input(self, table: TableInput, extra: Option<&str>) -> Result<LabelledTable> {
        let mut input = LabelledTable::new(table, self.label.join(","), self.critic);
        let joins = self.joins.files();
        for name in joins.iter().map(|(name, _)| name.as_str()).chain(extra) {
            if critic(&mut input, name, "").is_err() {
                input.critics.push(CriticColumn::new(name));
            }
        }
        for (name, file) in joins {
            if critic(&mut input, &name, "--join")?.joined.replace(file).is_some() {
                let cause = format!("{} is joined twice", quoted(&name));
                return Err(Error::usage(cause, "Give each file's critic a name of its own."));
            }
        }
        for name in &self.higher_is_better {
            critic(&mut input, name, "--higher-is-better")?.reading.higher_is_better = true;
        }
        set_scales(&mut input, &self.scale)?;
        (input.stop_labels, input.pass_labels) = (self.stop_label, self.pass_label);
        (input.label_threshold, input.id) = (self.label_threshold, self.joins.id);
        input.score_words = self.joins.score_words.into_iter().collect();
        (input.labels, input.weight) = (self.labels, self.weight);
        input.disagreement = self.combine.or(self.disagreement);
        Ok(input)
    }
}

fn set_scales(input: &mut LabelledTable, scales: &[Scale]) -> Result<()> {
    let mut common = scales.iter().filter(|scale| scale.critic.is_none());
    let range = common.next().map(|scale| scale.range);
    if common.next().is_some() {
        let remedy = "Write a range as 1..5, and give each critic its own as COLUMN=1..5.";
        return Err(Error::usage("there is more than one scale for all the critics", remedy));
    }
    input.critics.iter_mut().for_each(|critic| critic.reading.scale = range);
    for scale in scales {
        if let Some(name) = &scale.critic {
            critic(input, name, "--scale")?.reading.scale = Some(scale.range);
        }
    }
    Ok(())
}

fn critic<'a>(input: &'a mut LabelledTable, name: &str, flag: &str) -> Result<&'a mut CriticColumn> {
    let remedy = did_you_mean(name, input.critics.iter().map(|critic| &critic.name));
    let found = input.critics.iter_mut().find(|critic| critic.name.to_lowercase() == name.to_lowercase());
    found.ok_or_else(|| Error::usage(format!("{flag} names {}, which is no critic", quoted(name)), remedy))
}

impl std::str::FromStr for Join {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').filter(|(name, file)| !name.is_empty() && !file.is_empty());
        parts
            .map(|(name, file)| Self(name.into(), file.into()))
            .ok_or("write NAME=FILE, as in judge=scores.json")
    }
}

impl Parameter for Join {
    fn of(item: &Item) -> Result<Self> {
        item.name.clone().map_or_else(|| item.parsed(str::parse), |name| Ok(Self(name, FileInput::of(item)?)))
    }
}

pub fn score_word(text: &str) -> Result<(String, Option<f64>), &'static str> {
    let pair = text.rsplit_once('=').and_then(|(word, score)| match score.trim() {
        none if none.eq_ignore_ascii_case("none") => Some((word.into(), None)),
        number => number
            .parse()
            .ok()
            .filter(|score: &f64| score.is_finite())
            .map(|score| (word.into(), Some(score))),
    });
    pair.ok_or("write WORD=SCORE, as in good=1, or WORD=none for a word that is no verdict")
}

fn scale(text: &str) -> Result<Scale, &'static str> {
    let (critic, ends) = text.rsplit_once('=').map_or((None, text), |(name, ends)| (Some(name), ends));
    Ok(Scale { critic: critic.map(Into::into), range: range(ends)? })
}

/// `1..5`, `1:5` and `1-5` are one range, and `100` alone starts at 0.
pub fn range(range: &str) -> Result<[f64; 2], &'static str> {
    let ends = |(low, high): (&str, &str)| Some([low.trim().parse().ok()?, high.trim().parse().ok()?]);
    (["..", ":", "-"].iter())
        .find_map(|mark| range.rsplit_once(mark).and_then(ends))
        .or_else(|| ends(("0", range)))
        .ok_or("write the lowest and the highest score, as in 1..5")
}
