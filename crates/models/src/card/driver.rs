//! The card itself: its memory, its queues of work, and the kernels that run on it.

use std::ffi::{CString, c_void};
use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUfunction_attribute, CUresult};
use cudarc::driver::{CudaContext, CudaStream, DriverError, result};
use falsum_evidence::{Error, Result};

use super::compiler::Nvrtc;
use super::products::Cublas;
use super::{Fault, OnCard, libraries};

/// CUDA 13.0, as the driver counts.
const OLDEST_CUDA: i32 = 13_000;
/// The oldest that CUDA 13 compiles for.
const OLDEST_CARD: Capability = Capability(75);

/// A compute capability, such as 86 for 8.6.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Capability(pub i32);

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

#[derive(Clone)]
pub(crate) struct Card {
    pub name: String,
    pub capability: Capability,
    pub(super) cublas: &'static Cublas,
    nvrtc: &'static Nvrtc,
    context: Arc<CudaContext>,
}

impl From<DriverError> for Fault {
    fn from(error: DriverError) -> Self {
        match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Self::OutOfMemory,
            code => Self::Other(format!("{code:?}")),
        }
    }
}

impl Card {
    /// The first visible card, or what is missing.
    pub fn open() -> Result<Self> {
        check_driver()?;
        let (name, capability) = first_card().map_err(|error| {
            Error::blocked(
                format!("no CUDA card answers ({:?})", error.0),
                "Check that nvidia-smi lists a card and that CUDA_VISIBLE_DEVICES doesn't hide it, or use --device cpu.",
            )
        })?;
        if capability < OLDEST_CARD {
            let cause =
                format!("the {name} has compute capability {capability}, and Falsum needs {OLDEST_CARD}");
            return Err(Error::blocked(cause, "Use --device cpu."));
        }
        let (cublas, nvrtc) = libraries::toolkit()?;
        Ok(Self { name, capability, cublas, nvrtc, context: CudaContext::new(0).map_err(Fault::from)? })
    }

    /// Memory that holds anything.
    pub fn allocate(&self, bytes: usize) -> OnCard<Buffer> {
        self.context.bind_to_thread()?;
        // SAFETY: only the card reads it, and `Stream::download` copies only what a kernel has written.
        let start = Address(unsafe { result::malloc_sync(bytes.max(1)) }?);
        Ok(Buffer { context: self.context.clone(), start, bytes })
    }

    pub fn stream(&self) -> OnCard<Stream> {
        Ok(Stream(self.context.new_stream()?))
    }

    /// Compiles CUDA C++, and finds these kernels in it. Each is given with its bytes of shared memory.
    pub fn kernels<const N: usize>(&self, source: &str, wanted: [(&str, usize); N]) -> OnCard<[Kernel; N]> {
        let image = self.nvrtc.compile(source, self.capability)?;
        self.context.bind_to_thread()?;
        // SAFETY: the image is what NVRTC wrote.
        let handle = unsafe { result::module::load_data(image.as_ptr().cast()) }?;
        let module = Arc::new(Module { context: self.context.clone(), handle });
        let find = |(name, shared_bytes): (&str, usize)| {
            let name = CString::new(name).expect("a kernel's name is a word");
            let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the module is loaded.
            let function = unsafe { result::module::get_function(handle, name) }?;
            // SAFETY: so is the function.
            unsafe { result::function::set_function_attribute(function, limit, shared_bytes as i32) }?;
            Ok(Kernel { _module: module.clone(), function, shared_bytes })
        };
        let kernels = wanted.into_iter().map(find).collect::<OnCard<Vec<_>>>()?;
        Ok(kernels.try_into().ok().expect("there is one for each name"))
    }
}

fn check_driver() -> Result<()> {
    let remedy = "Install NVIDIA's driver for Linux, version 580 or later, or use --device cpu.";
    if !libraries::has_driver() {
        return Err(Error::blocked("no NVIDIA driver is installed", remedy));
    }
    let mut version = 0;
    // SAFETY: the driver is there, and this needs no card.
    unsafe { sys::cuDriverGetVersion(&raw mut version) };
    if version >= OLDEST_CUDA {
        return Ok(());
    }
    let (major, minor) = (version / 1000, version % 1000 / 10);
    Err(Error::blocked(format!("the NVIDIA driver is for CUDA {major}.{minor}, and Falsum needs 13"), remedy))
}

fn first_card() -> Result<(String, Capability), DriverError> {
    result::init()?;
    let device = result::device::get(0)?;
    // SAFETY: the driver has just named this device.
    let attribute = |attribute| unsafe { result::device::get_attribute(device, attribute) };
    let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    Ok((result::device::get_name(device)?, Capability(10 * major + minor)))
}

/// A place in a card's memory. The default is a null pointer.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Address(pub(super) u64);

impl Address {
    pub fn plus(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u64)
    }
}

pub(crate) struct Buffer {
    context: Arc<CudaContext>,
    pub start: Address,
    pub bytes: usize,
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: it was allocated in this context.
        let _ = self.context.bind_to_thread().and_then(|()| unsafe { result::free_sync(self.start.0) });
    }
}

struct Module {
    context: Arc<CudaContext>,
    handle: sys::CUmodule,
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: no kernel of it is left.
        let _ = self.context.bind_to_thread().and_then(|()| unsafe { result::module::unload(self.handle) });
    }
}

pub(crate) struct Kernel {
    _module: Arc<Module>,
    function: sys::CUfunction,
    shared_bytes: usize,
}

// SAFETY: the driver's handles may be used from any thread, and by several at once.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}
// SAFETY: as above.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

#[derive(Clone, Copy)]
pub(crate) enum Argument {
    Pointer(Address),
    Integer(usize),
    Float(f32),
}

/// A queue. Its work is done in order, and beside that of other queues.
pub(crate) struct Stream(pub(super) Arc<CudaStream>);

impl Stream {
    pub fn upload<T: Pod>(&self, values: &[T], to: &Buffer) -> OnCard<()> {
        assert!(size_of_val(values) <= to.bytes);
        self.0.context().bind_to_thread()?;
        // SAFETY: they fit, and the driver copies ordinary memory before it returns.
        Ok(unsafe { result::memcpy_htod_async(to.start.0, values, self.0.cu_stream()) }?)
    }

    /// The first numbers of a buffer, once the queue's work is done.
    pub fn download(&self, from: &Buffer, count: usize) -> OnCard<Vec<f32>> {
        assert!(count * size_of::<f32>() <= from.bytes);
        let mut values = vec![0.0; count];
        // A copy to ordinary memory holds up the other queues' copies for as long as it waits.
        self.wait()?;
        // SAFETY: both sides are that long, and the copy ends before `values` moves.
        unsafe { result::memcpy_dtoh_async(&mut values, from.start.0, self.0.cu_stream()) }?;
        self.wait()?;
        Ok(values)
    }

    pub fn wait(&self) -> OnCard<()> {
        Ok(self.0.synchronize()?)
    }

    /// The arguments must be those that the kernel declares, and its buffers as large as it takes them to be.
    pub fn launch(
        &self,
        kernel: &Kernel,
        [blocks, threads]: [usize; 2],
        arguments: &[Argument],
    ) -> OnCard<()> {
        let narrow = |count: usize| i32::try_from(count).map(i32::cast_unsigned).or(Err(Fault::OutOfMemory));
        // The driver reads as many bytes of each as the kernel declares, and the low bytes come first.
        let word = |argument: &Argument| match *argument {
            Argument::Pointer(address) => Ok(address.0),
            Argument::Integer(value) => narrow(value).map(u64::from),
            Argument::Float(value) => Ok(value.to_bits().into()),
        };
        let mut words = arguments.iter().map(word).collect::<OnCard<Vec<u64>>>()?;
        let mut pointers: Vec<*mut c_void> = words.iter_mut().map(|word| (&raw mut *word).cast()).collect();
        let (grid, block) = ((narrow(blocks)?, 1, 1), (narrow(threads)?, 1, 1));
        let (shared_bytes, stream) = (narrow(kernel.shared_bytes)?, self.0.cu_stream());
        self.0.context().bind_to_thread()?;
        // SAFETY: `encoder/gpu/steps.rs`, the only caller, keeps to the above. A kernel can't reach the host's memory.
        Ok(unsafe {
            result::launch_kernel(kernel.function, grid, block, shared_bytes, stream, &mut pointers)
        }?)
    }
}
