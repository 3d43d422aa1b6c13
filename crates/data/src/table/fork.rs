//! Polars in a forked process, such as a worker of Python's multiprocessing.

use std::sync::OnceLock;
use std::{panic, process, thread};

/// Runs work that may use Polars' thread pool. A fork inherits that pool without its threads and would
/// wait on it for ever, so there the work gets one thread, which belongs to no pool.
pub(super) fn with_polars<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static OWNER: OnceLock<u32> = OnceLock::new();
    if *OWNER.get_or_init(process::id) == process::id() {
        return work();
    }
    let alone = || {
        polars_async::executor::ALLOW_RAYON_THREADS.set(false);
        work()
    };
    thread::scope(|scope| scope.spawn(alone).join()).unwrap_or_else(|fault| panic::resume_unwind(fault))
}
