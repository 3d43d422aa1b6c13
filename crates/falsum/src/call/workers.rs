//! The threads that calls run on. Each call has a pool to itself, so that its interrupt stops no other.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use falsum_evidence::interrupt::{Interrupt, Interrupted};
use falsum_evidence::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A main thread's usual stack, which the limits on nesting in files assume.
const STACK: usize = 8 << 20;
const MOST_IDLE: usize = 8;

/// Pools between calls, by their process and size: a forked process has none of its parent's threads.
/// For the same reason, nothing waits for this lock.
static IDLE: Mutex<Vec<((u32, usize), ThreadPool)>> = Mutex::new(Vec::new());

/// Does `work` on this many threads, or on every core for 0. The caller may be a server or a notebook,
/// which must outlive a fault, so a panic becomes an error.
pub fn on_workers<T: Send>(
    threads: usize,
    interrupt: &Interrupt,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let key = (std::process::id(), threads);
    let idle = IDLE.try_lock().ok().and_then(|mut idle| idle.extract_if(.., |(of, _)| *of == key).next());
    let pool = match idle {
        Some((_, pool)) => pool,
        None => ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(STACK)
            .build()
            .map_err(Error::unexpected)?,
    };
    pool.broadcast(|_| {
        interrupt.obey();
        falsum_data::input::use_encodings(&[]);
    });
    let result = catch_unwind(AssertUnwindSafe(|| pool.install(work))).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(if panic.is::<Interrupted>() {
            Error::cancelled()
        } else {
            Error::unexpected(message.unwrap_or("a panic"))
        })
    });
    if let Ok(mut idle) = IDLE.try_lock()
        && idle.len() < MOST_IDLE
    {
        idle.push((key, pool));
    }
    result
}
