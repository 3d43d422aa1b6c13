//! Stopping work midway, in a process that must outlive it.
//!
//! The command line simply dies on Ctrl-C. An interpreter or a server can't, so it gives the threads of
//! each call an [`Interrupt`], and long loops pass a [`checkpoint`]. A checkpoint unwinds, because an
//! error could be taken for a failed measurement and recorded. No checkpoint lies inside a write.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    static OBEYED: RefCell<Option<Interrupt>> = const { RefCell::new(None) };
}

/// A request to stop, shared by the threads of one call.
#[derive(Debug, Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

/// What a checkpoint unwinds with.
#[derive(Debug)]
pub struct Interrupted;

impl Interrupt {
    /// The one that this thread obeys, to hand to any thread that it starts. Without one, nothing stops.
    pub fn current() -> Self {
        OBEYED.with_borrow(Clone::clone).unwrap_or_default()
    }

    /// Makes this thread's checkpoints obey it.
    pub fn obey(&self) {
        OBEYED.set(Some(self.clone()));
    }

    /// Stops each thread that obeys it, at its next checkpoint.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Whether the next checkpoint will unwind.
#[inline]
pub fn is_raised() -> bool {
    OBEYED.with_borrow(|obeyed| obeyed.as_ref().is_some_and(|interrupt| interrupt.0.load(Ordering::Relaxed)))
}

/// Unwinds with [`Interrupted`], printing nothing, if this thread has been asked to stop.
#[inline]
pub fn checkpoint() {
    if is_raised() {
        std::panic::resume_unwind(Box::new(Interrupted));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_threads_that_obey_it_stop() {
        let interrupt = Interrupt::default();
        interrupt.raise();
        let obedient = std::thread::spawn(move || {
            interrupt.obey();
            checkpoint();
        });
        assert!(obedient.join().unwrap_err().is::<Interrupted>());
        checkpoint();
    }
}
