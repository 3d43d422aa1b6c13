//! The calls to the CUDA driver that Candle doesn't make for us.

#![expect(unsafe_code)]

use candle_core::cuda::cudarc::driver::sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
use candle_core::cuda::cudarc::driver::{DevicePtr, LaunchConfig, PushKernelArg, result};
use candle_core::cuda::{CudaStorageSlice, WrapErr};
use candle_core::{DType, Device, Result, Storage, Tensor, bail};

use super::{Argument, Kernel};

/// The most memory that stays reserved while none is in use: a model and a batch.
const KEPT_BYTES: u64 = 2 << 30;
const MODULE: &str = "falsum";
const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

pub fn open() -> Result<Device> {
    // Candle's usual stream belongs to the calling thread, and Rayon moves our work between threads.
    let device = Device::new_cuda_with_stream(0)?;
    let card = device.as_cuda_device()?;
    // SAFETY: events only order work between streams, and this device has one.
    unsafe { card.disable_event_tracking() };
    // Left alone, the driver gives freed memory back at every wait, and the next batch maps it again.
    // A card without such a pool refuses this, and works all the same.
    let mut kept_bytes = KEPT_BYTES;
    // SAFETY: the card is open, and this attribute is a u64.
    let _ = unsafe {
        result::device::get_default_mem_pool(card.cuda_stream().context().cu_device()).and_then(|pool| {
            result::mem_pool::set_attribute(
                pool,
                CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                (&raw mut kept_bytes).cast(),
            )
        })
    };
    // A card that is older than the build opens, and fails only when it first loads a kernel.
    card.get_or_load_custom_func("pool_f32", MODULE, PTX)?;
    Ok(device)
}

pub fn launch(
    kernel: &Kernel,
    shape: (usize, usize),
    dtype: DType,
    arguments: &[Argument],
) -> Result<Tensor> {
    let Some(Argument::Input(first)) = arguments.first() else { bail!("{} has no input", kernel.name) };
    let function = first.device().as_cuda_device()?.get_or_load_custom_func(&kernel.name, MODULE, PTX)?;
    // SAFETY: each kernel writes every element of its output, and nothing reads it before then.
    let output = unsafe { Tensor::empty(shape, dtype, first.device()) }?;
    // The driver reads as many bytes of each as the kernel declares, and the low bytes come first.
    let word = |argument: &Argument| match *argument {
        Argument::Input(tensor) => address(tensor),
        Argument::Absent => Ok(0),
        Argument::Integer(value) => Ok(i32::try_from(value)? as u64),
        Argument::Float(value) => Ok(value.to_bits().into()),
    };
    let words =
        std::iter::once(address(&output)).chain(arguments.iter().map(word)).collect::<Result<Vec<_>>>()?;
    let mut call = function.builder();
    for word in &words {
        call.arg(word);
    }
    let [x, y, z] = kernel.grid.map(u32::try_from);
    let sizes = LaunchConfig {
        grid_dim: (x?, y?, z?),
        block_dim: (kernel.threads.try_into()?, 1, 1),
        shared_mem_bytes: 0,
    };
    // SAFETY: `fused`, the only caller, passes what `kernels.cu` declares, with sizes taken from the same
    // tensors. A kernel writes only its output, which nothing else holds yet. Tensors are freed in the
    // order of the one stream, and so outlive the kernel.
    unsafe { call.launch(sizes) }.w()?;
    Ok(output)
}

fn address(tensor: &Tensor) -> Result<u64> {
    let (storage, layout) = tensor.storage_and_layout();
    let (Storage::Cuda(storage), true) = (&*storage, layout.is_contiguous()) else {
        bail!("a kernel's input must lie in order on the card");
    };
    let stream = storage.device.cuda_stream();
    let start = match &storage.slice {
        CudaStorageSlice::U32(slice) => slice.device_ptr(&stream).0,
        CudaStorageSlice::F32(slice) => slice.device_ptr(&stream).0,
        CudaStorageSlice::F16(slice) => slice.device_ptr(&stream).0,
        CudaStorageSlice::BF16(slice) => slice.device_ptr(&stream).0,
        _ => bail!("no kernel takes {:?}", tensor.dtype()),
    };
    Ok(start + (layout.start_offset() * tensor.dtype().size_in_bytes()) as u64)
}
