//! Long work without the GIL, which Ctrl-C stops.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use falsum::Error;
use falsum::call::Interrupt;
use pyo3::prelude::*;

use crate::error::raised;

const LISTEN_EVERY: Duration = Duration::from_millis(20);
/// Work that is waiting on a server isn't waited for. It stops by itself when the answer comes.
const WAIT_FOR_STOP: Duration = Duration::from_secs(3);
/// A main thread's usual stack.
const STACK: usize = 8 << 20;

/// Runs `work` on a thread of its own, since only the calling thread can run Python's signal handlers.
/// If one of them raises, as Ctrl-C's does, so does `interrupt`.
pub fn interruptibly<T: Send + 'static>(
    py: Python,
    interrupt: &Interrupt,
    work: impl FnOnce() -> falsum::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (sender, mut outcome) = mpsc::channel();
    thread::Builder::new().stack_size(STACK).spawn(move || drop(sender.send(work())))?;
    let mut wait = |limit| {
        let outcome = &mut outcome;
        py.detach(move || outcome.recv_timeout(limit))
    };
    loop {
        match wait(LISTEN_EVERY) {
            Ok(result) => return result.map_err(raised),
            Err(RecvTimeoutError::Disconnected) => return Err(raised(Error::unexpected("the work gave up"))),
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| {
                interrupt.raise();
                let _ = wait(WAIT_FOR_STOP);
            })?,
        }
    }
}

/// The same, on a call's pool. Rayon's global one would have no threads in a forked process.
pub fn in_pool<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> falsum::Result<T> + Send + 'static,
) -> PyResult<T> {
    let interrupt = Interrupt::default();
    let obeyed = interrupt.clone();
    interruptibly(py, &interrupt, move || falsum::call::on_workers(0, &obeyed, work))
}
