//! Keeping a server inside one folder.
//!
//! Paths also come from inside files, from defaults and from the environment, so they are checked where
//! they are opened. Until [`confine`] is called, every check passes.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use falsum_evidence::{Error, Result};

static ROOT: OnceLock<PathBuf> = OnceLock::new();

/// Makes `folder` the working directory, and for the rest of the process the only place to read or write.
pub fn confine(folder: &Path) -> Result<()> {
    let root = folder.canonicalize().ok().filter(|root| root.is_dir());
    let root =
        root.ok_or_else(|| Error::usage("there is no such folder", "Check --root.").in_file(folder))?;
    std::env::set_current_dir(&root).map_err(|error| Error::reading(folder, &error))?;
    ROOT.set(root).map_err(|_| Error::unexpected("this process already has a root"))
}

/// Whether there is a root.
pub fn is_confined() -> bool {
    ROOT.get().is_some()
}

/// What every reader passes before it opens a path: [`check_place`], and the [guard](crate::output::Guard)
/// that keeps an input from being an output too.
pub fn check(path: &Path) -> Result<()> {
    check_place(path)?;
    crate::output::note_input(path)
}

/// Refuses a path that leads out of the root, or to a stream. A path outside gets the same error
/// whether or not anything is there.
pub fn check_place(path: &Path) -> Result<()> {
    let Some(root) = ROOT.get() else { return Ok(()) };
    let (cause, remedy) = if path == Path::new("-") {
        ("standard input carries the server's messages", "Name a file, or give the data itself.")
    } else if !leads_inside(root, path) {
        ("this doesn't lead to a place under the server's root", "Copy the file there, or change --root.")
    } else if path.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir()) {
        ("the server opens no pipe or device", "Save it to a file.")
    } else {
        return Ok(());
    };
    Err(Error::usage(cause, remedy).in_file(path))
}

/// [`check_place`], for a file that is about to be written. Under a root, no file is ever replaced.
pub(crate) fn check_output(path: &Path) -> Result<()> {
    check_place(path)?;
    if is_confined() && path.is_file() {
        return Err(Error::usage("the server replaces no file", "Name a new one.").in_file(path));
    }
    Ok(())
}

/// The part of the path that exists decides. The rest must be plain names: a link that leads nowhere
/// yet would be followed by a write.
fn leads_inside(root: &Path, path: &Path) -> bool {
    let whole: PathBuf = root.join(path).components().collect();
    // Coming back through `..` would show that a folder outside exists. The root's own parents are no secret.
    let is_known = |folder: &Path| {
        folder.canonicalize().is_ok_and(|real| real.starts_with(root) || root.starts_with(real))
    };
    if !whole.ancestors().filter(|part| part.ends_with("..")).filter_map(Path::parent).all(is_known) {
        return false;
    }
    for part in whole.ancestors() {
        match part.canonicalize() {
            Ok(real) => return real.starts_with(root),
            Err(_) if part.is_symlink() || part.file_name().is_none() => return false,
            Err(_) => {}
        }
    }
    false
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_path_is_judged_by_where_it_leads() {
        let scratch = tempfile::tempdir().unwrap();
        let outer = scratch.path().canonicalize().unwrap();
        let root = outer.join("root");
        std::fs::create_dir_all(root.join("sub")).unwrap();
        std::fs::create_dir(outer.join("root-2")).unwrap();
        for (link, target) in [("in", "sub"), ("out", "../root-2"), ("dangling", "../new"), ("loop", "loop")]
        {
            symlink(target, root.join(link)).unwrap();
        }
        let absolute = root.join("new");
        for path in
            ["", "new", "sub/new/deeper", "sub/../new", "in/new", "../root/sub", absolute.to_str().unwrap()]
        {
            assert!(leads_inside(&root, Path::new(path)), "{path}");
        }
        let outside = ["..", "../root-2", "/", "out/new", "out/../new", "new/../../x", "loop"];
        let dangling = ["dangling", "dangling/", "dangling/.", "dangling/new"];
        let returning = ["../root-2/../root/sub", "../absent/../root/sub", "out/../root/sub"];
        for path in outside.into_iter().chain(dangling).chain(returning) {
            assert!(!leads_inside(&root, Path::new(path)), "{path}");
        }
    }
}
