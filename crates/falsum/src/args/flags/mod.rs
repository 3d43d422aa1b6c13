//! Groups of flags that several commands share, so that a flag means one thing everywhere.

pub mod collection;
pub mod critics;
pub mod lab;
pub mod labels;
pub mod llm;
pub mod models;
pub mod runs;
pub mod tables;
pub mod versions;

/// `0.05` and `5%` are one share.
pub fn share(text: &str) -> Result<f64, &'static str> {
    // Moving the point in the text gives the very number that the decimal would, which dividing may not.
    let decimal = text
        .trim()
        .strip_suffix('%')
        .map_or_else(|| text.trim().to_owned(), |percent| format!("{}e-2", percent.trim()));
    decimal.parse().map_err(|_| "write a share, as 0.05 or 5%")
}

/// A word that may be `NAME=VALUE`, and that a call may give as a mapping.
#[derive(Clone)]
pub struct Pair(pub String);

impl From<String> for Pair {
    fn from(word: String) -> Self {
        Self(word)
    }
}

impl Pair {
    /// Splits it at its first equals sign.
    pub fn split(&self) -> (&str, Option<&str>) {
        self.0.split_once('=').map_or((&self.0, None), |(name, rest)| (name, Some(rest)))
    }
}
