//! Compiling kernels for the card at hand, with NVRTC. It keeps what it compiled in the driver's cache.

use std::ffi::{CString, c_char, c_int};
use std::ptr::{null, null_mut};

use cudarc::nvrtc::sys::{nvrtcProgram, nvrtcResult};

use super::libraries::functions;
use super::{Capability, Fault, OnCard};

type Texts = *const *const c_char;
type Size = unsafe extern "C" fn(nvrtcProgram, *mut usize) -> nvrtcResult;
type Content = unsafe extern "C" fn(nvrtcProgram, *mut c_char) -> nvrtcResult;

functions!(Nvrtc -> nvrtcResult {
    nvrtcGetNumSupportedArchs(*mut c_int);
    nvrtcGetSupportedArchs(*mut c_int);
    nvrtcCreateProgram(*mut nvrtcProgram, *const c_char, *const c_char, c_int, Texts, Texts);
    nvrtcCompileProgram(nvrtcProgram, c_int, Texts);
    nvrtcGetCUBINSize(nvrtcProgram, *mut usize);
    nvrtcGetCUBIN(nvrtcProgram, *mut c_char);
    nvrtcGetPTXSize(nvrtcProgram, *mut usize);
    nvrtcGetPTX(nvrtcProgram, *mut c_char);
    nvrtcGetProgramLogSize(nvrtcProgram, *mut usize);
    nvrtcGetProgramLog(nvrtcProgram, *mut c_char);
    nvrtcDestroyProgram(*mut nvrtcProgram);
});

fn check(status: nvrtcResult) -> OnCard<()> {
    status.result().map_err(|error| Fault::Other(format!("{:?}", error.0)))
}

impl Nvrtc {
    /// Machine code for the card. For one that this NVRTC doesn't know, it is PTX for the nearest earlier
    /// card, which the driver translates.
    pub fn compile(&self, source: &str, capability: Capability) -> OnCard<Vec<u8>> {
        let known = self.known_cards()?.into_iter().filter(|&known| known <= capability.0).max();
        let (target, size, content): (_, Size, Content) = match known {
            Some(known) if known < capability.0 => {
                (format!("compute_{known}"), self.nvrtcGetPTXSize, self.nvrtcGetPTX)
            }
            _ => (format!("sm_{}", capability.0), self.nvrtcGetCUBINSize, self.nvrtcGetCUBIN),
        };
        let [source, target] = [source, &format!("--gpu-architecture={target}")]
            .map(|text| CString::new(text).expect("it is our own text"));
        let options =
            [target.as_ptr(), c"--std=c++17".as_ptr(), c"--device-as-default-execution-space".as_ptr()];
        let mut program = null_mut();
        // SAFETY: the texts outlive the program, which is used only between its creation and its end.
        unsafe {
            check((self.nvrtcCreateProgram)(&raw mut program, source.as_ptr(), null(), 0, null(), null()))?;
            let image =
                match check((self.nvrtcCompileProgram)(program, options.len() as c_int, options.as_ptr())) {
                    Ok(()) => read(program, size, content),
                    Err(_) => {
                        read(program, self.nvrtcGetProgramLogSize, self.nvrtcGetProgramLog).and_then(|log| {
                            Err(Fault::Other(String::from_utf8_lossy(&log).trim_matches(['\0', '\n']).into()))
                        })
                    }
                };
            (self.nvrtcDestroyProgram)(&raw mut program);
            image
        }
    }

    fn known_cards(&self) -> OnCard<Vec<c_int>> {
        let mut count = 0;
        // SAFETY: it writes one number.
        check(unsafe { (self.nvrtcGetNumSupportedArchs)(&raw mut count) })?;
        let mut cards = vec![0; count as usize];
        // SAFETY: it writes that many.
        check(unsafe { (self.nvrtcGetSupportedArchs)(cards.as_mut_ptr()) })?;
        Ok(cards)
    }
}

/// # Safety
/// The program must be alive, and `size` must measure `content`.
unsafe fn read(program: nvrtcProgram, size: Size, content: Content) -> OnCard<Vec<u8>> {
    let mut length = 0;
    // SAFETY: the caller's promise.
    unsafe {
        check(size(program, &raw mut length))?;
        let mut bytes = vec![0u8; length];
        check(content(program, bytes.as_mut_ptr().cast()))?;
        Ok(bytes)
    }
}
