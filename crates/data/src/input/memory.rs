//! Files that exist only in memory, for the threads of one call.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The content of each file, by the name that stands for its path.
pub type Files = HashMap<PathBuf, Arc<[u8]>>;

thread_local! {
    static MOUNTED: RefCell<Arc<Files>> = RefCell::default();
}

/// On this thread, [`Input::open`](super::Input::open) now finds these before any file on disk.
pub fn mount(files: Arc<Files>) {
    MOUNTED.set(files);
}

pub(super) fn find(path: &Path) -> Option<Arc<[u8]>> {
    MOUNTED.with_borrow(|files| files.get(path).cloned())
}
