//! What NVIDIA's driver says of the first card. It needs no other library, so it is asked first.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::OnceLock;
use std::{fmt, process};

use falsum_cuda::protocol::Fault;
use falsum_evidence::{Error, Result};
use libloading::Library;

use super::{blocked, libraries};

/// CUDA 13.0, as the driver counts.
const OLDEST_CUDA: c_int = 13_000;
/// The oldest that CUDA 13 compiles for.
const OLDEST_CARD: Capability = Capability(75);
/// `CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR` and `_MINOR`.
const CAPABILITY_ATTRIBUTES: [c_int; 2] = [75, 76];

/// A compute capability, such as 86 for 8.6.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Capability(pub i32);

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

/// Calls a function of cuda.h, with each argument's type. A failure is the error's name.
macro_rules! call {
    ($driver:ident.$name:ident($($argument:expr => $type:ty),*)) => {
        // SAFETY: the types are those of cuda.h, and each pointer is to as much as the function writes.
        match unsafe { $driver.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name)).map(|function| function($($argument),*)) } {
            Ok(0) => Ok(()),
            Ok(status) => Err(error_name($driver, status)),
            Err(missing) => Err(libraries::complaint(missing)),
        }
    };
}

/// The first visible card's name and capability, if Falsum can use it.
pub(super) fn first_card() -> Result<(String, Capability)> {
    let update = "Install NVIDIA's driver for Linux, version 580 or later, or use --device cpu.";
    let driver =
        libraries::driver().ok_or_else(|| Error::blocked("no NVIDIA driver is installed", update))?;
    let silent = |why: String| {
        Error::blocked(
            format!("no CUDA card answers ({why})"),
            "Check that nvidia-smi lists a card and that CUDA_VISIBLE_DEVICES doesn't hide it, or use --device cpu.",
        )
    };
    let mut version = 0;
    call!(driver.cuDriverGetVersion(&mut version => &mut c_int)).map_err(silent)?;
    if version < OLDEST_CUDA {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        let cause = format!("the NVIDIA driver is for CUDA {major}.{minor}, and Falsum needs 13");
        return Err(Error::blocked(cause, update));
    }
    static USER: OnceLock<u32> = OnceLock::new();
    if USER.get().is_some_and(|&user| user != process::id()) {
        return Err(blocked(Fault::Forked));
    }
    let (name, capability) = describe(driver).map_err(silent)?;
    USER.get_or_init(process::id);
    if capability < OLDEST_CARD {
        let cause = format!("the {name} has compute capability {capability}, and Falsum needs {OLDEST_CARD}");
        return Err(Error::blocked(cause, "Use --device cpu."));
    }
    Ok((name, capability))
}

fn describe(driver: &Library) -> Result<(String, Capability), String> {
    let (mut device, mut name, mut digits) = (0, [0u8; 256], [0; 2]);
    call!(driver.cuInit(0 => c_uint))?;
    call!(driver.cuDeviceGet(&mut device => &mut c_int, 0 => c_int))?;
    call!(driver.cuDeviceGetName(&mut name => &mut [u8; 256], 256 => c_int, device => c_int))?;
    for (digit, attribute) in digits.iter_mut().zip(CAPABILITY_ATTRIBUTES) {
        call!(driver.cuDeviceGetAttribute(digit => &mut c_int, attribute => c_int, device => c_int))?;
    }
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
    Ok((name.into(), Capability(10 * digits[0] + digits[1])))
}

fn error_name(driver: &Library, status: c_int) -> String {
    let mut name = std::ptr::null();
    // SAFETY: the types are those of cuda.h, and on success the name is a static C string.
    unsafe {
        match driver.get::<unsafe extern "C" fn(c_int, &mut *const c_char) -> c_int>("cuGetErrorName") {
            Ok(get) if get(status, &mut name) == 0 => CStr::from_ptr(name).to_string_lossy().into(),
            _ => format!("error {status}"),
        }
    }
}
