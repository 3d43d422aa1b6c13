//! Checks of a judge's recorded verdicts: probes ⑭ to ⑳, and the share that could be parsed.
//!
//! A verdict of `None` is one that couldn't be parsed. It is counted by [`parsing`], and takes no part in
//! any other check.
//!
//! ```
//! use falsum_calibration::judge::{Winner, swap};
//! use falsum_evidence::Level;
//!
//! let always_first = [Some(Winner::First); 6];
//! assert_eq!(swap(&always_first, &always_first).finding.level, Level::Fail);
//! ```

mod position;
mod ranking;
mod reliability;
mod slices;
#[cfg(test)]
mod tests;

use falsum_evidence::{Code, Finding, Level};
use serde::Serialize;

pub use position::{position_bias, position_bias_in_both_orders, swap};
pub use ranking::{ranking_stability, transitivity};
pub use reliability::{consistency, inter_rater, parsing, score_sanity};
pub use slices::allow_for_chance;

/// Which of two things a judge preferred, in the order that it saw them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Winner {
    /// The one shown first.
    First,
    /// The one shown second.
    Second,
    /// Neither.
    Tie,
}

impl Winner {
    /// Reads the usual code: 0 is the first, 1 the second, and anything else, such as −1, is unparsed.
    pub fn from_code(code: f64) -> Option<Self> {
        match code {
            0.0 => Some(Self::First),
            1.0 => Some(Self::Second),
            _ => None,
        }
    }

    /// The same preference, had the two been shown the other way round.
    #[must_use]
    pub fn mirrored(self) -> Self {
        match self {
            Self::First => Self::Second,
            Self::Second => Self::First,
            Self::Tie => Self::Tie,
        }
    }
}

/// What one check of a judge found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The verdict of the check, with its reason. Its code names the check.
    #[serde(flatten)]
    pub finding: Finding,
    /// The figure that the verdict rests on, if there was anything to measure.
    pub figure: Option<f64>,
    /// Where the figure is a share, how many of `of` it counts.
    pub count: Option<usize>,
    /// How many items, verdicts or resamples the figure comes from.
    pub of: usize,
    #[serde(skip)]
    chance: Option<Chance>,
}

/// How likely a sound judge is to give a figure as bad as a check's.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Chance {
    Known(f64),
    /// That of this many verdicts all being among those that the check counts, at their overall share.
    AllAlike(usize),
}

impl Check {
    fn new(level: Level, code: Code, message: impl Into<String>, figure: Option<f64>, of: usize) -> Self {
        Self { finding: Finding::new(level, code, message), figure, count: None, of, chance: None }
    }

    fn by_chance(self, chance: Chance) -> Self {
        Self { chance: Some(chance), ..self }
    }

    fn of_share(level: Level, code: Code, message: String, share: Share) -> Self {
        Self { count: Some(share.count), ..Self::new(level, code, message, Some(share.value()), share.of) }
    }

    fn without_input(code: Code, lacks: &str) -> Self {
        Self::new(Level::Warn, code, format!("There is {lacks}, so this wasn't checked."), None, 0)
    }

    fn unpaired(code: Code, what: &str, lengths: [usize; 2]) -> Self {
        let [first, second] = lengths;
        let message = format!("The two lists hold {first} and {second} {what}. Give each item one in both.");
        Self::new(Level::Fail, code, message, None, 0)
    }
}

/// A count out of at least one.
#[derive(Debug, Clone, Copy)]
struct Share {
    count: usize,
    of: usize,
}

impl Share {
    fn of(outcomes: impl IntoIterator<Item = bool>) -> Option<Self> {
        let (count, of) =
            outcomes.into_iter().fold((0, 0), |(count, of), is| (count + usize::from(is), of + 1));
        (of > 0).then_some(Self { count, of })
    }

    fn value(self) -> f64 {
        self.count as f64 / self.of as f64
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} ({:.1}%)", self.count, self.of, 100.0 * self.value())
    }
}
