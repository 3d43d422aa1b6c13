//! Putting finished content in a file's place, with the file's owner, permissions and other names.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::destination::folder_of;

/// A rename is atomic, but makes a new file. Where that would lose something, the old one is overwritten.
pub(super) fn with(content: &File, target: &Path) -> io::Result<()> {
    let Ok(old) = target.metadata() else { return rename(content, target, None) };
    if has_other_names(&old) {
        return overwrite(content, target);
    }
    match rename(content, target, Some(&old)) {
        // The folder is closed to us, the owner is another user, or the file is a mount of its own.
        Err(error) if error.kind() != io::ErrorKind::StorageFull => overwrite(content, target),
        renamed => renamed,
    }
}

fn rename(content: &File, target: &Path, old: Option<&Metadata>) -> io::Result<()> {
    content.sync_all()?;
    let mut names = tempfile::Builder::new();
    let (names, folder) = (names.prefix(".falsum-"), folder_of(target));
    let named = names.make_in(folder, |name| link(content, name)).or_else(|_| {
        let copy = names.make_in(folder, |name| File::create_new(name))?;
        io::copy(&mut &*content, &mut copy.as_file())?;
        copy.as_file().sync_all().map(|()| copy)
    })?;
    if let Some(old) = old {
        keep_owner(named.as_file(), old)?;
        named.as_file().set_permissions(old.permissions())?;
    }
    named.persist(target).map(drop).map_err(|error| error.error)
}

/// The file grows first, so that a full disk is met before any old byte is gone.
fn overwrite(mut content: &File, target: &Path) -> io::Result<()> {
    let mut file = File::options().write(true).open(target)?;
    let (old, new) = (file.metadata()?.len(), content.metadata()?.len());
    content.seek(SeekFrom::Start(old.min(new)))?;
    file.seek(SeekFrom::End(0))?;
    if let Err(error) = io::copy(&mut content, &mut file) {
        return file.set_len(old).and(Err(error));
    }
    content.rewind()?;
    file.rewind()?;
    io::copy(&mut content.take(old), &mut file)?;
    file.set_len(new)?;
    file.sync_all()
}

/// Names a file that was opened with `O_TMPFILE`, as open(2) describes.
#[cfg(target_os = "linux")]
fn link(file: &File, name: &Path) -> io::Result<File> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};
    let (own, descriptor) = (file.try_clone()?, format!("/proc/self/fd/{}", file.as_raw_fd()));
    linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?;
    Ok(own)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(unix)]
fn has_other_names(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let new = file.metadata()?;
    if (new.uid(), new.gid()) == (old.uid(), old.gid()) {
        return Ok(());
    }
    fchown(file, Some(old.uid()), Some(old.gid()))
}

#[cfg(not(unix))]
fn has_other_names(_: &Metadata) -> bool {
    false
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) -> io::Result<()> {
    Ok(())
}
