//! Decoders of binary formats panic on some damaged files. That becomes an error, and prints nothing.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use falsum_evidence::interrupt::Interrupted;
use falsum_evidence::{Error, Result};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs a decoder on this thread. `unreadable` makes the format's error from a cause.
pub(super) fn guarded<T>(
    unreadable: fn(&'static str) -> Error,
    decode: impl FnOnce() -> Result<T>,
) -> Result<T> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_GUARDED.get() {
                usual(info);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|payload| match payload.is::<Interrupted>() {
        true => panic::resume_unwind(payload),
        false => Err(unreadable("its decoder gave up")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_error_but_an_interrupt_goes_on() {
        let unreadable = |cause: &'static str| Error::input(cause, "Make it again.");
        let error = guarded::<()>(unreadable, || panic!("out of bounds")).unwrap_err();
        assert_eq!(error.cause(), "its decoder gave up");
        let stop = || guarded::<()>(unreadable, || panic::resume_unwind(Box::new(Interrupted)));
        assert!(panic::catch_unwind(stop).unwrap_err().is::<Interrupted>());
    }
}
