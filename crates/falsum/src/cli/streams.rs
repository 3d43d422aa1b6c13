//! Standard output and standard error, with colour only on a terminal.

use std::io::{ErrorKind, Write};

use anstyle::AnsiColor;
use falsum_evidence::{Error, Result};
use falsum_render::escape_terminal;

/// Where a report is printed. It makes way for an output that was sent to standard output.
#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Error,
}

/// Prints a result to standard output.
pub fn print(text: &str, has_colour: bool) -> Result<()> {
    print_to(Stream::Output, text, has_colour)
}

/// A reader that has closed the pipe has seen all that it wants.
pub fn print_to(stream: Stream, text: &str, has_colour: bool) -> Result<()> {
    let written = match (stream, has_colour) {
        (Stream::Output, true) => write_whole(anstream::stdout().lock(), text),
        (Stream::Output, false) => write_whole(std::io::stdout().lock(), text),
        (Stream::Error, _) => write_whole(anstream::stderr().lock(), text),
    };
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::writing("standard output", &error)),
        _ => Ok(()),
    }
}

fn write_whole(mut stream: impl Write, text: &str) -> std::io::Result<()> {
    stream.write_all(text.as_bytes())?;
    stream.flush()
}

/// Prints one labelled line to standard error. If that fails, there is nowhere left to say so.
pub fn tell(label: &str, colour: AnsiColor, message: &str) {
    let style = colour.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", escape_terminal(message));
}
