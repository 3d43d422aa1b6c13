//! Both sides of the library's C interface. Only bytes cross it, so the two may come from different builds.

#![expect(unsafe_code)]

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process;

use candle_core::Device;

use crate::protocol::{Fault, Request};
use crate::session::Session;

/// The name of the library's [`Exports`]. Its number is the protocol's version.
pub const SYMBOL: &str = "FALSUM_CUDA_1";

type Answer = Result<Vec<f32>, Fault>;
/// Copies an answer to the caller's memory: f32s, or else a [`Fault`] as JSON.
type Receive = unsafe extern "C" fn(answer: *mut c_void, is_fault: bool, bytes: Bytes);

#[repr(C)]
struct Bytes(*const u8, usize);

impl Bytes {
    fn of(bytes: &[u8]) -> Self {
        Self(bytes.as_ptr(), bytes.len())
    }

    /// # Safety
    /// What it was made of must be alive.
    unsafe fn get(&self) -> &[u8] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.0, self.1) }
    }
}

/// The library's functions.
#[repr(C)]
pub struct Exports {
    open: extern "C" fn() -> *mut c_void,
    ask: unsafe extern "C" fn(*mut c_void, Bytes, Bytes, Receive, *mut c_void),
    close: unsafe extern "C" fn(*mut c_void),
}

impl Exports {
    /// On the first visible card.
    pub const ON_CUDA: Self = Self { open: open::<true>, ask, close };
    /// On Candle's CPU, which stands in for a card in tests. It has no bf16.
    pub const ON_CPU: Self = Self { open: open::<false>, ask, close };
}

/// A session that failed to open gives that fault to every request.
type Opened = Result<Session, Fault>;

/// A panic that reached the C interface would end the process.
fn guarded<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Fault::Other("Candle panicked".into())))
}

extern "C" fn open<const ON_CUDA: bool>() -> *mut c_void {
    // Candle's usual stream is the calling thread's own, and our calls come from several threads.
    let device = || if ON_CUDA { Device::new_cuda_with_stream(0) } else { Ok(Device::Cpu) };
    let opened: Opened = guarded(|| Ok(Session::on(device()?)));
    Box::into_raw(Box::new(opened)).cast()
}

unsafe extern "C" fn ask(
    opened: *mut c_void,
    request: Bytes,
    numbers: Bytes,
    receive: Receive,
    to: *mut c_void,
) {
    // SAFETY: `Client::ask` passes what `open` gave, and bytes that outlive the call.
    let (opened, request, numbers) = unsafe { (&*opened.cast::<Opened>(), request.get(), numbers.get()) };
    let answer = guarded(|| {
        let request = serde_json::from_slice(request).map_err(|error| Fault::Other(error.to_string()))?;
        opened.as_ref().map_err(Fault::clone)?.answer(request, numbers)
    });
    // SAFETY: `to` is what `receive` expects, and the bytes outlive its call.
    unsafe {
        match answer {
            Ok(values) => receive(to, false, Bytes::of(bytemuck::cast_slice(&values))),
            Err(fault) => receive(to, true, Bytes::of(&serde_json::to_vec(&fault).unwrap_or_default())),
        }
    }
}

unsafe extern "C" fn close(opened: *mut c_void) {
    // SAFETY: `Client` passes what `open` gave, once.
    let opened = unsafe { Box::from_raw(opened.cast::<Opened>()) };
    // On a card that has failed, two of cudarc's destructors may panic, and the second would end the process.
    if opened.as_ref().as_ref().is_ok_and(Session::has_failed) {
        return std::mem::forget(opened);
    }
    let _ = catch_unwind(AssertUnwindSafe(|| drop(opened)));
}

unsafe extern "C" fn receive(to: *mut c_void, is_fault: bool, bytes: Bytes) {
    // SAFETY: `ask` hands back the place that `Client::ask` gave it.
    let (to, bytes) = unsafe { (&mut *to.cast::<Answer>(), bytes.get()) };
    *to = match is_fault {
        true => Err(serde_json::from_slice(bytes).unwrap_or_else(|error| Fault::Other(error.to_string()))),
        false => Ok(bytemuck::pod_collect_to_vec(bytes)),
    };
}

/// A session with the library. What it has stored is freed with it.
pub struct Client {
    exports: &'static Exports,
    opened: *mut c_void,
    process: u32,
}

// SAFETY: a `Session` is `Send` and `Sync`, and the pointer is to nothing else.
unsafe impl Send for Client {}
// SAFETY: as above.
unsafe impl Sync for Client {}

impl Client {
    /// If the device doesn't open, the first request says why.
    pub fn open(exports: &'static Exports) -> Self {
        Self { exports, opened: (exports.open)(), process: process::id() }
    }

    /// Whether this process is a fork of the one that opened it. CUDA doesn't work there.
    pub fn is_inherited(&self) -> bool {
        self.process != process::id()
    }

    /// Waits for the answer. Requests from several threads take turns.
    pub fn ask(&self, request: &Request, numbers: &[u8]) -> Answer {
        if self.is_inherited() {
            return Err(Fault::Forked);
        }
        let request = serde_json::to_vec(request).expect("a request is plain data");
        let (request, numbers, mut answer) =
            (Bytes::of(&request), Bytes::of(numbers), Answer::Ok(Vec::new()));
        // SAFETY: the session is open, and all the rest outlives the call.
        unsafe { (self.exports.ask)(self.opened, request, numbers, receive, (&raw mut answer).cast()) };
        answer
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if !self.is_inherited() {
            // SAFETY: no request is under way, and none follows.
            unsafe { (self.exports.close)(self.opened) }
        }
    }
}
