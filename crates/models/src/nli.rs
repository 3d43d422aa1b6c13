//! Whether a source supports or contradicts a candidate, by a natural language inference model.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Error, Finding, Result};

use crate::engine::{Engine, Fit, Found, Item, Output, Task};
use crate::files::NLI;
use crate::text::Sequence;
use crate::{Provenance, Runtime, Work, resident};

/// A source this long is about 600 windows, and minutes of work.
pub(crate) const LONGEST_SOURCE: usize = 1 << 20;
/// A source is split only if each part can take one in this many of the window's tokens.
pub(crate) const SMALLEST_SHARE: usize = 8;
/// Neighbouring windows share at least one in this many of their source tokens.
const OVERLAP: usize = 4;

pub(crate) type Choice = (Option<String>, Vec<String>, Runtime);

/// A model that reads a source as the premise and a candidate as the hypothesis.
#[derive(Clone)]
pub struct Nli {
    pub(crate) engine: Arc<Engine>,
    /// What each logit means.
    labels: Vec<Label>,
}

/// The model's answer for one window of a source. The three sum to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Probabilities {
    /// The window supports the candidate.
    pub entailment: f64,
    /// It does neither. For a model with two labels, this is all that isn't entailment.
    pub neutral: f64,
    /// It contradicts the candidate. A model with two labels doesn't say.
    pub contradiction: Option<f64>,
}

/// Why a pair has no answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TooLong {
    /// The candidate is never cut, and this one leaves too little of the window for the source.
    Candidate,
    /// The source is over 1 MiB.
    Source,
    /// The question is never cut, and this one leaves too little of the window for the source.
    Question,
    /// Every part of the candidate would have to meet every part of the source, and those are too many.
    Together,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Entailment,
    NotEntailment,
    Neutral,
    Contradiction,
}

impl Nli {
    /// Loads a model by its name on the hub, as `NAME@REVISION`, or from a folder. `None` is MiniLM2.
    /// `labels` names the logits in order; if it is empty, the model's own `id2label` must.
    pub fn load(name: Option<&str>, labels: &[String], runtime: &Runtime) -> Result<Self> {
        static KEPT: Mutex<Vec<(Choice, Nli)>> = Mutex::new(Vec::new());
        resident::or_load(&KEPT, (name.map(String::from), labels.to_vec(), *runtime), || {
            Self::start(Found::new(name, NLI, runtime)?, labels)
        })
    }

    pub(crate) fn start(found: Found, labels: &[String]) -> Result<Self> {
        found.require_classifier()?;
        let labels = read_labels(&found.files.name, &found.config.labels(), labels)?;
        let mut engine = found.start_classifier("nli")?;
        // Otherwise a candidate could close its segment and write a premise of its own.
        engine.tokenizer.ignore_special_tokens_in_text();
        Ok(Self { engine: engine.into(), labels })
    }

    /// For each source and candidate, the probabilities of every window of the source, in order.
    pub fn classify(
        &self,
        pairs: &[(impl AsRef<str>, impl AsRef<str>)],
    ) -> Result<Vec<Result<Vec<Probabilities>, TooLong>>> {
        let items = pairs.iter().map(|(source, candidate)| [source.as_ref(), candidate.as_ref()]).collect();
        Ok(self.engine.run(self, items)?.iter().map(|output| self.answer(output)).collect())
    }

    fn answer(&self, output: &Output) -> Result<Vec<Probabilities>, TooLong> {
        match output.fit {
            Fit::FirstTooLong => Err(TooLong::Source),
            Fit::SecondTooLong => Err(TooLong::Candidate),
            _ => {
                Ok(output.values.chunks_exact(self.labels.len()).map(|logits| self.softmax(logits)).collect())
            }
        }
    }

    fn softmax(&self, logits: &[f32]) -> Probabilities {
        let highest = logits.iter().copied().fold(f32::MIN, f32::max);
        let weight = |logit: f32| (f64::from(logit) - f64::from(highest)).exp();
        let sum: f64 = logits.iter().copied().map(weight).sum();
        let of =
            |label| self.labels.iter().position(|&at| at == label).map(|index| weight(logits[index]) / sum);
        Probabilities {
            entailment: of(Label::Entailment).unwrap_or_default(),
            neutral: of(Label::Neutral).or(of(Label::NotEntailment)).unwrap_or_default(),
            contradiction: of(Label::Contradiction),
        }
    }

    /// Whether the model has a label for contradiction.
    pub fn tells_contradiction(&self) -> bool {
        self.labels.contains(&Label::Contradiction)
    }

    /// Which model this is, and where it runs.
    pub fn provenance(&self) -> &Provenance {
        &self.engine.provenance
    }

    /// How much it has done so far.
    pub fn work(&self) -> Work {
        self.engine.work()
    }

    /// What a report should say about the work so far.
    pub fn findings(&self) -> Vec<Finding> {
        self.engine.findings()
    }
}

impl Task for Nli {
    fn doing(&self) -> &'static str {
        "Checking against sources"
    }

    fn sequences(&self, [source, candidate]: Item) -> Result<(Fit, Vec<Sequence>)> {
        if source.len() > LONGEST_SOURCE {
            return Ok((Fit::FirstTooLong, Vec::new()));
        }
        let tokenizer = &self.engine.tokenizer;
        let (source, candidate) = (tokenizer.ids(source)?, tokenizer.leading_ids(candidate)?);
        let needed = source.len().min(tokenizer.window / SMALLEST_SHARE);
        let Some(room) = tokenizer.room_for_two().checked_sub(candidate.len()).filter(|room| *room >= needed)
        else {
            return Ok((Fit::SecondTooLong, Vec::new()));
        };
        let sequences = windows(source.len(), room).map(|window| tokenizer.pair(&source[window], &candidate));
        Ok((Fit::Whole, sequences.collect()))
    }
}

/// The fewest full windows that cover `length` tokens with enough overlap, evenly spread.
pub(crate) fn windows(length: usize, room: usize) -> impl Iterator<Item = Range<usize>> {
    let excess = length.saturating_sub(room);
    let steps = excess.div_ceil((room - room / OVERLAP).max(1));
    (0..=steps).map(move |step| {
        let start = step * excess / steps.max(1);
        start..length.min(start + room)
    })
}

fn read_labels(model: &str, own: &[String], given: &[String]) -> Result<Vec<Label>> {
    let remedy = "Name them in the order of its outputs, as in --nli-labels entailment,neutral,contradiction \
                  or --nli-labels not_entailment,entailment. A checker serves only `ungrounded`.";
    let refuse = |why| {
        Err(Error::usage(
            format!("the model {} has the labels {}, {why}", quoted(model), listed(own)),
            remedy,
        ))
    };
    match (Label::all(own), Label::all(given)) {
        _ if !(2..=3).contains(&own.len()) => Err(Error::usage(
            format!("the model {} has the labels {}, so it isn't an NLI model", quoted(model), listed(own)),
            "Choose a model with two or three labels, one of them entailment.",
        )),
        (Some(labels), _) if given.is_empty() => Ok(labels),
        (None, _) if given.is_empty() => refuse("which don't say what is entailment".into()),
        (Some(own), Some(labels)) if own != labels => refuse(format!("which contradict {}", listed(given))),
        (_, Some(labels)) if labels.len() == own.len() => Ok(labels),
        _ => refuse(format!("which can't be read as {}", listed(given))),
    }
}

/// Which of two labels is the opposite of entailment, if they are an NLI model's.
pub(crate) fn not_entailment_at(names: &[String]) -> Option<usize> {
    Label::all(names)?.iter().position(|&label| label == Label::NotEntailment)
}

/// A label's name, without its case and punctuation.
pub(crate) fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase()
}

impl Label {
    fn named(name: &str) -> Option<Self> {
        Some(match letters(name).as_str() {
            "entailment" | "entails" | "supports" => Self::Entailment,
            "notentailment" | "nonentailment" => Self::NotEntailment,
            "neutral" | "notenoughinfo" => Self::Neutral,
            "contradiction" | "contradicts" | "refutes" => Self::Contradiction,
            _ => return None,
        })
    }

    /// The labels, if they are a whole set: all three, or entailment and its opposite.
    fn all(names: &[String]) -> Option<Vec<Self>> {
        let labels = names.iter().map(|name| Self::named(name)).collect::<Option<Vec<_>>>()?;
        let mut sorted = labels.clone();
        sorted.sort();
        matches!(
            sorted[..],
            [Self::Entailment, Self::NotEntailment] | [Self::Entailment, Self::Neutral, Self::Contradiction]
        )
        .then_some(labels)
    }
}

impl fmt::Display for TooLong {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Candidate => "the candidate leaves too little of the model's window for the source",
            Self::Source => "the source is longer than 1 MiB",
            Self::Question => {
                "the prompt, with any question, leaves too little of the model's window for the source"
            }
            Self::Together => "the candidate is over 1 MiB, or needs over 4,096 windows with its source",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_are_full_cover_the_source_and_overlap() {
        for room in 1..40 {
            for length in 0..200 {
                let windows: Vec<_> = windows(length, room).collect();
                assert_eq!((windows[0].start, windows[windows.len() - 1].end), (0, length));
                assert!(windows.iter().all(|window| window.len() == room.min(length)));
                assert!(windows.windows(2).all(|pair| pair[0].end >= pair[1].start + room / OVERLAP));
                assert!(windows.windows(2).all(|pair| pair[0].start < pair[1].start));
            }
        }
    }

    fn read(own: &str, given: &str) -> Result<Vec<Label>> {
        let names = |list: &str| list.split_terminator(',').map(String::from).collect::<Vec<_>>();
        read_labels("model", &names(own), &names(given))
    }

    #[test]
    fn labels_are_read_by_name() {
        use Label::*;
        assert_eq!(
            read("ENTAILMENT,NEUTRAL,CONTRADICTION", "").unwrap(),
            [Entailment, Neutral, Contradiction]
        );
        assert_eq!(
            read("SUPPORTS,REFUTES,NOT ENOUGH INFO", "").unwrap(),
            [Entailment, Contradiction, Neutral]
        );
        assert_eq!(read("not_entailment,entailment", "").unwrap(), [NotEntailment, Entailment]);
        assert_eq!(
            read("LABEL_0,LABEL_1", "entailment,not_entailment").unwrap(),
            [Entailment, NotEntailment]
        );
    }

    #[test]
    fn labels_are_never_guessed() {
        for (own, given, why) in [
            ("LABEL_0,LABEL_1,LABEL_2", "", "don't say"),
            ("NEGATIVE,POSITIVE", "", "don't say"),
            ("LABEL_0", "", "isn't an NLI model"),
            ("LABEL_0,LABEL_1,LABEL_2", "entailment,not_entailment", "can't be read"),
            ("LABEL_0,LABEL_1,LABEL_2", "entailment,neutral,neutral", "can't be read"),
            (
                "contradiction,entailment,neutral",
                "entailment,neutral,contradiction",
                "contradict `entailment`",
            ),
        ] {
            assert!(read(own, given).unwrap_err().cause().contains(why), "{own} as {given}");
        }
    }
}
