//! A device and the tensors stored on it.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use candle_core::{DType, Device, Error, Result, Tensor};

use crate::network::Network;
use crate::protocol::{Fault, Format, Handle, Request};

/// Candle boxes the errors of the driver and of cuBLAS, so they are told by their names.
const OUT_OF_MEMORY: [&str; 2] = ["CUDA_ERROR_OUT_OF_MEMORY", "CUBLAS_STATUS_ALLOC_FAILED"];

pub(crate) struct Session {
    device: Device,
    tensors: Mutex<HashMap<Handle, Tensor>>,
}

impl Session {
    pub fn on(device: Device) -> Self {
        Self { device, tensors: Mutex::default() }
    }

    pub fn answer(&self, request: Request, numbers: &[u8]) -> std::result::Result<Vec<f32>, Fault> {
        let mut tensors = self.tensors.lock().unwrap_or_else(PoisonError::into_inner);
        let result = match request {
            Request::Store { handle, shape, given, kept } => {
                tensors.insert(handle, self.tensor(numbers, given, &shape)?.to_dtype(kept.into())?);
                return Ok(Vec::new());
            }
            Request::Encode(model, batch) => {
                Network { device: &self.device, tensors: &tensors, model: &model }.encode(&batch)?
            }
            Request::Dots { rows: [first, second], columns } => {
                let both = self.tensor(numbers, Format::F32, &[first + second, columns])?;
                both.narrow(0, 0, first)?.matmul(&both.narrow(0, first, second)?.t()?)?
            }
        };
        Ok(result.flatten_all()?.to_vec1()?)
    }

    pub fn has_failed(&self) -> bool {
        self.device.synchronize().is_err()
    }

    fn tensor(&self, numbers: &[u8], format: Format, shape: &[usize]) -> Result<Tensor> {
        Tensor::from_raw_buffer(numbers, format.into(), shape, &self.device)
    }
}

impl From<Format> for DType {
    fn from(format: Format) -> Self {
        match format {
            Format::F32 => Self::F32,
            Format::F16 => Self::F16,
            Format::Bf16 => Self::BF16,
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        // A backtrace may follow.
        let what = error.to_string().lines().next().unwrap_or_default().to_owned();
        if OUT_OF_MEMORY.iter().any(|name| what.contains(name)) {
            Self::OutOfMemory
        } else {
            Self::Other(what)
        }
    }
}
