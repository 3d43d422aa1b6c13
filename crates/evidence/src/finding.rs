use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Code;

/// How much a [`Finding`] matters, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Level {
    /// A check ran and found nothing wrong.
    Ok,
    /// Worth knowing, and no cause for doubt.
    Info,
    /// The result stands, but something could overturn it.
    Warn,
    /// Something couldn't be measured. It never counts as a pass.
    Blocked,
    /// A check ran and failed.
    Fail,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "OK",
            Self::Info => "INFO",
            Self::Warn => "WARN",
            Self::Blocked => "BLOCKED",
            Self::Fail => "FAIL",
        })
    }
}

/// Something that a command noticed.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub level: Level,
    /// What it is about, for programs to match.
    pub code: Code,
    /// What was seen, why it matters and what to do next.
    pub message: String,
}

impl Finding {
    /// A finding at any level.
    pub fn new(level: Level, code: impl Into<Code>, message: impl Into<String>) -> Self {
        Self { level, code: code.into(), message: message.into() }
    }

    /// A finding at [`Level::Ok`].
    pub fn ok(code: impl Into<Code>, message: impl Into<String>) -> Self {
        Self::new(Level::Ok, code, message)
    }

    /// A finding at [`Level::Info`].
    pub fn info(code: impl Into<Code>, message: impl Into<String>) -> Self {
        Self::new(Level::Info, code, message)
    }

    /// A finding at [`Level::Warn`].
    pub fn warn(code: impl Into<Code>, message: impl Into<String>) -> Self {
        Self::new(Level::Warn, code, message)
    }

    /// A finding at [`Level::Blocked`].
    pub fn blocked(code: impl Into<Code>, message: impl Into<String>) -> Self {
        Self::new(Level::Blocked, code, message)
    }

    /// A finding at [`Level::Fail`].
    pub fn fail(code: impl Into<Code>, message: impl Into<String>) -> Self {
        Self::new(Level::Fail, code, message)
    }
}
