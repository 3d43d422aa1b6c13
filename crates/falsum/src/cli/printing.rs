//! Printing a report or an error: results to standard output, and the rest to standard error.

use anstyle::AnsiColor;
use falsum_commands::FORMAT;
use falsum_evidence::{Code, Error, ErrorKind, Finding, Level, Result};
use falsum_render::Format;

use super::streams::{self, Stream};
use crate::args::{Product, Reply};

pub fn reply(reply: &Reply, format: Format) -> Result<()> {
    let stream = if reply.took_standard_output { Stream::Error } else { Stream::Output };
    match (&reply.product, format) {
        (Some(Product::Text(text)), _) => streams::print(text, false),
        (_, Format::Json) => streams::print_to(stream, &(reply.print(format)? + "\n"), false),
        _ => print_for_people(reply, format, stream),
    }
}

pub fn error(error: &Error, format: Format) {
    if error.kind() != ErrorKind::Blocked {
        return streams::tell("error", AnsiColor::Red, &error.to_string());
    }
    streams::tell("BLOCKED", AnsiColor::Yellow, &error.to_string());
    if format == Format::Json {
        let findings = [Finding::blocked(Code::Blocked, error.to_string())];
        let report = serde_json::json!({ "format": FORMAT, "verdict": "BLOCKED", "findings": findings });
        let _ = streams::print(&format!("{report:#}\n"), false);
    }
}

/// Warnings go to standard error. Markdown keeps them too, because it is read away from the terminal.
fn print_for_people(reply: &Reply, format: Format, stream: Stream) -> Result<()> {
    let mut document = reply.laid_out();
    let has_prose = matches!(format, Format::Text | Format::Markdown);
    let (aside, inline): (Vec<_>, Vec<_>) = reply.findings().iter().partition(|finding| match has_prose {
        true => finding.level == Level::Warn && !document.shows(finding),
        false => finding.level >= Level::Warn,
    });
    document.findings(inline);
    if format == Format::Markdown {
        document.findings(aside.iter().copied());
    }
    if matches!(format, Format::Csv | Format::Latex) && !document.has_table() {
        streams::tell("warning", AnsiColor::Yellow, "this report has no table to print. Try --json.");
    }
    let own = format.is_special().then(|| reply.print(format).ok()).flatten();
    streams::print_to(stream, &own.unwrap_or_else(|| document.print(format)), format == Format::Text)?;
    for finding in aside {
        let label = if finding.level == Level::Warn { "warning".into() } else { finding.level.to_string() };
        streams::tell(&label, AnsiColor::Yellow, &finding.message);
    }
    Ok(())
}
