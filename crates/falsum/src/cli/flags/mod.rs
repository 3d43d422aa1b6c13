//! Groups of flags that several commands share, so that a flag means one thing everywhere.

pub mod critics;
pub mod lab;
pub mod labels;
pub mod llm;
pub mod models;
pub mod runs;
pub mod tables;

/// `0.05` and `5%` are one share.
pub fn share(text: &str) -> Result<f64, &'static str> {
    // Moving the point in the text gives the very number that the decimal would, which dividing may not.
    let decimal = text
        .trim()
        .strip_suffix('%')
        .map_or_else(|| text.trim().to_owned(), |percent| format!("{}e-2", percent.trim()));
    decimal.parse().map_err(|_| "write a share, as 0.05 or 5%")
}
