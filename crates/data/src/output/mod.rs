//! Writing a file whole or not at all, and never over something that the command needs.
//!
//! A command holds a [`Guard`] and passes each output to [`check_writable`] before its work. The content
//! is gathered in a file without a name, so that a process which is killed leaves nothing behind.

mod destination;
mod guard;
mod replace;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use falsum_evidence::{Error, Result};

use destination::Destination;
pub use destination::{is_same_file, is_stream, real_path};
pub use guard::Guard;
pub(crate) use guard::{Role, note_input};

/// Gives `path` what `fill` writes. If anything fails, the old file stays and nothing is left behind.
/// A link is written through. A pipe, a device and `-`, which is standard output, are written to.
pub fn write_atomically<T>(path: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<T>) -> Result<T> {
    let failed = |error| Error::writing(path, &error);
    let destination = writable(path)?;
    let mut spool = destination.spool().map_err(failed)?;
    let mut writer = BufWriter::new(&spool);
    let value = fill(&mut writer)?;
    writer.flush().map_err(failed)?;
    drop(writer);
    spool.rewind().map_err(failed)?;
    let delivered = match destination {
        Destination::File(target) => replace::with(&spool, &target),
        Destination::Stream => File::options().append(true).open(path).and_then(|to| pour(&spool, to)),
        Destination::StandardOutput => {
            guard::note_standard_output();
            pour(&spool, io::stdout().lock())
        }
    };
    delivered.map(|()| value).map_err(failed)
}

/// [`write_atomically`], for bytes that are at hand.
pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, |file| file.write_all(bytes).map_err(|error| Error::writing(path, &error)))
}

/// A file without a name, for what will become `path`.
pub fn spool_for(path: &Path) -> Result<File> {
    Destination::of(path).and_then(|to| to.spool()).map_err(|error| Error::writing(path, &error))
}

/// Names an output to the [`Guard`], and refuses one that couldn't or mustn't be written. Call it before
/// long work, so that the work isn't lost.
pub fn check_writable(path: &Path) -> Result<()> {
    check_as(path, Role::Result)
}

/// The same for a page of the report, which may not share a file with the command's own output.
pub fn check_page(path: &Path) -> Result<()> {
    check_as(path, Role::Page)
}

/// Refuses a path where no file could be written, for a record that a command adds to. The [`Guard`] takes
/// that for an input.
pub fn check_creatable(path: &Path) -> Result<()> {
    writable(path).map(drop)
}

pub(crate) fn check_as(path: &Path, role: Role) -> Result<()> {
    writable(path)?;
    guard::note_output(path, role)
}

/// Makes other processes that ask the same wait until the result is dropped. The lock is on the folder,
/// since writing replaces the file. A file system without locks gives `None`.
pub fn lock_for_update(path: &Path) -> Option<File> {
    let folder = File::open(real_path(path)?.parent()?).ok()?;
    folder.lock().ok().map(|()| folder)
}

fn writable(path: &Path) -> Result<Destination> {
    crate::root::check_output(path)?;
    let failed = |error| Error::writing(path, &error);
    let destination = Destination::of(path).map_err(failed)?;
    let Destination::File(target) = &destination else { return Ok(destination) };
    match target.metadata() {
        // The superuser could open it all the same.
        Ok(old) if old.permissions().readonly() => {
            let remedy = "Name another file, or make this one writable.";
            return Err(Error::usage("this file is read-only", remedy).in_file(path));
        }
        Ok(_) => File::options().write(true).open(target),
        Err(_) => tempfile::tempfile_in(destination::folder_of(target)),
    }
    .map_err(failed)?;
    Ok(destination)
}

/// A reader that has closed the pipe has seen all that it wants.
fn pour(mut spool: &File, mut stream: impl Write) -> io::Result<()> {
    match io::copy(&mut spool, &mut stream).and_then(|_| stream.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(()),
    }
}
