//! A text with its doubtful parts shaded, and something to read beside each.

use std::ops::Range;

use crate::formats::class;
use crate::{Tone, escape_markup};

/// A user's text, of which a page shows every character.
#[derive(Debug, Clone)]
pub struct ShadedText {
    /// What stands out above it, such as its score.
    pub label: String,
    /// What follows that.
    pub caption: String,
    /// What it says about the result.
    pub tone: Tone,
    /// The text.
    pub text: String,
    /// Its parts, in order.
    pub parts: Vec<ShadedPart>,
}

/// One part of a [`ShadedText`].
#[derive(Debug, Clone)]
pub struct ShadedPart {
    /// Its bytes.
    pub span: Range<usize>,
    /// How dark it is, from 0 to 1.
    pub weight: f64,
    /// What stands beside it.
    pub beside: String,
    /// A remark under it.
    pub note: String,
}

impl ShadedText {
    /// A row for each part, which begins with whatever text lies before it.
    pub(crate) fn figure(&self) -> String {
        let (mut rows, mut end) = (String::new(), 0);
        for ShadedPart { span, weight, beside, note } in &self.parts {
            let span = span.start.max(end)..span.end.max(end);
            let [before, part] =
                [self.text[end..span.start].trim_start(), &self.text[span.clone()]].map(lines);
            let [beside, note] = [beside, note].map(|text| escape_markup(text));
            rows += &format!(
                "<tr><td class=\"weight\">{weight:.2}</td><td>{before}<mark style=\"--weight: {weight:.2}\">{part}</mark>\
                 <small>{note}</small></td><td>{beside}</td></tr>"
            );
            end = span.end;
        }
        let rest = self.text[end..].trim();
        if !rest.is_empty() {
            rows += &format!("<tr><td class=\"weight\"></td><td>{}</td><td></td></tr>", lines(rest));
        }
        let [label, caption] = [&self.label, &self.caption].map(|text| escape_markup(text));
        format!(
            "<section class=\"shaded {}\"><h3><b>{label}</b> {caption}</h3><table>{rows}</table></section>",
            class(self.tone)
        )
    }
}

fn lines(text: &str) -> String {
    let lines = text.split('\n').filter(|line| !line.trim().is_empty()).map(escape_markup);
    let ends_line = text.trim_end_matches([' ', '\t']).ends_with('\n');
    lines.collect::<Vec<_>>().join("<br>") + if ends_line { "<br>" } else { "" }
}
