//! Printing a report or an error: results to standard output, and the rest to standard error.

use anstyle::AnsiColor;
use falsum::{Error, ErrorKind, FORMAT, Finding, Level, Result};
use falsum_render::{Format, View};

use super::streams::{self, Stream};

pub fn report(report: &impl View, format: Format, stream: Stream) -> Result<()> {
    if format == Format::Json { print_json(report, stream) } else { print_for_people(report, format, stream) }
}

pub fn error(error: &Error, format: Format) {
    if error.kind() != ErrorKind::Blocked {
        return streams::tell("error", AnsiColor::Red, &error.to_string());
    }
    streams::tell("BLOCKED", AnsiColor::Yellow, &error.to_string());
    if format == Format::Json {
        let findings = [Finding::blocked("blocked", error.to_string())];
        let _ = print_json(
            &serde_json::json!({ "format": FORMAT, "verdict": "BLOCKED", "findings": findings }),
            Stream::Output,
        );
    }
}

fn print_json(report: &impl serde::Serialize, stream: Stream) -> Result<()> {
    streams::print_to(
        stream,
        &(serde_json::to_string_pretty(report).map_err(Error::unexpected)? + "\n"),
        false,
    )
}

/// Warnings go to standard error. Markdown keeps them too, because it is read away from the terminal.
fn print_for_people(report: &impl View, format: Format, stream: Stream) -> Result<()> {
    let mut document = report.document();
    let has_prose = matches!(format, Format::Text | Format::Markdown);
    let (aside, inline): (Vec<_>, Vec<_>) = report.findings().iter().partition(|finding| match has_prose {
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
    let own = format.is_special().then(|| report.print_own(format)).flatten();
    streams::print_to(stream, &own.unwrap_or_else(|| document.print(format)), format == Format::Text)?;
    for finding in aside {
        let label = if finding.level == Level::Warn { "warning".into() } else { finding.level.to_string() };
        streams::tell(&label, AnsiColor::Yellow, &finding.message);
    }
    Ok(())
}
