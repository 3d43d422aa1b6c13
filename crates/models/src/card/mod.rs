//! A CUDA card: opening it, launching a kernel on it, and what its errors mean.

#[cfg(feature = "cuda")]
mod driver;

use candle_core::{DType, Device, Tensor};
use falsum_evidence::{Error, Result};

/// One launch of a kernel from `encoder/gpu/kernels`.
#[cfg_attr(not(feature = "cuda"), expect(dead_code))]
pub(crate) struct Kernel {
    pub name: String,
    pub grid: [usize; 3],
    pub threads: usize,
}

#[cfg_attr(not(feature = "cuda"), expect(dead_code))]
pub(crate) enum Argument<'a> {
    Input(&'a Tensor),
    /// A null pointer.
    Absent,
    Integer(usize),
    Float(f32),
}

impl Kernel {
    /// A new matrix, which the kernel takes before `arguments`, and fills.
    pub fn fill(
        &self,
        shape: (usize, usize),
        dtype: DType,
        arguments: &[Argument],
    ) -> candle_core::Result<Tensor> {
        driver::launch(self, shape, dtype, arguments)
    }
}

#[cfg(not(feature = "cuda"))]
mod driver {
    use candle_core::{Error, Result};

    use super::{Argument, DType, Device, Kernel, Tensor};

    pub fn open() -> Result<Device> {
        Err(Error::NotCompiledWithCudaSupport)
    }

    pub fn launch(_: &Kernel, _: (usize, usize), _: DType, _: &[Argument]) -> Result<Tensor> {
        Err(Error::NotCompiledWithCudaSupport)
    }
}

/// The first visible card.
pub(crate) fn open() -> Result<Device> {
    driver::open().map_err(|error| match error {
        candle_core::Error::NotCompiledWithCudaSupport => Error::blocked(
            "this build has no CUDA support",
            "Build with `make cuda` and run it on an NVIDIA card, or use --device cpu.",
        ),
        _ if is_out_of_memory(&error) => device_error(error),
        _ if error.to_string().contains("_PTX") => Error::blocked(
            format!("this build is too new for the card or its driver ({})", first_line(&error)),
            "Update the driver, or run `make cuda` on this machine with a toolkit that the driver supports.",
        ),
        _ => Error::blocked(
            format!("no CUDA card answers ({})", first_line(&error)),
            "Check that nvidia-smi lists a card and that CUDA_VISIBLE_DEVICES doesn't hide it, or use --device cpu.",
        ),
    })
}

/// Candle's errors may carry a backtrace.
pub(crate) fn first_line(error: &candle_core::Error) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

/// Candle passes the driver's and cuBLAS's errors on as text.
pub(crate) fn is_out_of_memory(error: &candle_core::Error) -> bool {
    let text = error.to_string();
    text.contains("CUDA_ERROR_OUT_OF_MEMORY") || text.contains("CUBLAS_STATUS_ALLOC_FAILED")
}

pub(crate) fn device_error(error: candle_core::Error) -> Error {
    if is_out_of_memory(&error) {
        let remedy = "Close other programs that use it, or try --precision f16 or --device cpu.";
        return Error::blocked("the GPU has too little free memory for this model", remedy);
    }
    Error::unexpected(format!("the model failed: {}", first_line(&error)))
}
