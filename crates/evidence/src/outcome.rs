use std::fmt;

use serde::{Deserialize, Serialize};

/// The answer of a test that may be unable to tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Verdict {
    /// The data shows what was asked.
    Pass,
    /// The data can't tell.
    Inconclusive,
    /// The data shows the opposite.
    Fail,
}

impl Verdict {
    /// The verdict on two things that must both hold.
    #[must_use]
    pub fn worse(self, other: Self) -> Self {
        if self == Self::Pass || other == Self::Fail { other } else { self }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "PASS",
            Self::Inconclusive => "INCONCLUSIVE",
            Self::Fail => "FAIL",
        })
    }
}

/// How a command ended. Each outcome has one exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The work is done, and any verdict is PASS.
    Done,
    /// Something unexpected happened, or a command that Falsum ran failed.
    Unexpected,
    /// The input or the usage is wrong.
    BadInput,
    /// The data can't tell.
    Inconclusive,
    /// Something that the work needs isn't available.
    Blocked,
    /// A claim passes only under terms that were loosened after a result was seen. That waits on a
    /// person rather than on data, so nothing that lets INCONCLUSIVE through lets this through.
    Amended,
    /// Something locked has drifted or been tampered with.
    Drift,
    /// The verdict is FAIL.
    Fail,
    /// The guard refused a message.
    Refused,
}

impl Outcome {
    /// The exit code of the `falsum` command.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Unexpected => 1,
            Self::BadInput | Self::Inconclusive | Self::Blocked | Self::Amended => 2,
            Self::Drift => 3,
            Self::Fail => 10,
            Self::Refused => 11,
        }
    }
}

impl From<Verdict> for Outcome {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Done,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Fail => Self::Fail,
        }
    }
}
