//! Matrix products, by cuBLASLt. They sum in f32, whatever they read and write.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cudarc::cublaslt::sys::{
    cublasComputeType_t as ComputeType, cublasLtHandle_t as Handle, cublasLtMatmulDesc_t as Operation,
    cublasLtMatmulDescAttributes_t as Attribute, cublasLtMatrixLayout_t as Layout, cublasStatus_t as Status,
    cudaDataType as DataType,
};

use super::libraries::functions;
use super::{Address, Buffer, Card, Fault, Format, OnCard, Stream};

/// cuBLAS's documentation recommends this much from compute capability 9.0 on, and less before.
const WORKSPACE_BYTES: usize = 32 << 20;
/// `CUBLAS_OP_T`.
const TRANSPOSED: i32 = 1;

functions!(Cublas -> Status {
    cublasLtCreate(*mut Handle);
    cublasLtDestroy(Handle);
    cublasLtMatmulDescCreate(*mut Operation, ComputeType, DataType);
    cublasLtMatmulDescSetAttribute(Operation, Attribute, *const c_void, usize);
    cublasLtMatmulDescDestroy(Operation);
    cublasLtMatrixLayoutCreate(*mut Layout, DataType, u64, u64, i64);
    cublasLtMatrixLayoutDestroy(Layout);
    cublasLtMatmul(
        Handle, Operation, *const f32, u64, Layout, u64, Layout, *const f32, u64, Layout, u64, Layout,
        *const c_void, u64, usize, *mut c_void
    );
});

fn check(status: Status) -> OnCard<()> {
    match status {
        Status::CUBLAS_STATUS_SUCCESS => Ok(()),
        Status::CUBLAS_STATUS_ALLOC_FAILED => Err(Fault::OutOfMemory),
        _ => Err(Fault::Other(format!("{status:?}"))),
    }
}

/// Numbers row by row.
#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    pub start: Address,
    pub rows: usize,
    pub columns: usize,
}

/// A queue that can also multiply.
pub(crate) struct Multiplier {
    pub stream: Stream,
    cublas: &'static Cublas,
    handle: Handle,
    operation: Operation,
    workspace: Buffer,
}

// SAFETY: cuBLASLt's handles may move between threads.
unsafe impl Send for Multiplier {}

impl Multiplier {
    pub fn new(card: &Card) -> OnCard<Self> {
        let (stream, cublas, workspace) = (card.stream()?, card.cublas, card.allocate(WORKSPACE_BYTES)?);
        let mut new = Self { stream, cublas, handle: null_mut(), operation: null_mut(), workspace };
        let (sums, transposed) = (ComputeType::CUBLAS_COMPUTE_32F, TRANSPOSED);
        // SAFETY: the card's context is current, and the attribute is an i32.
        unsafe {
            check((cublas.cublasLtCreate)(&raw mut new.handle))?;
            check((cublas.cublasLtMatmulDescCreate)(&raw mut new.operation, sums, DataType::CUDA_R_32F))?;
            let (name, value) = (Attribute::CUBLASLT_MATMUL_DESC_TRANSA, (&raw const transposed).cast());
            check((cublas.cublasLtMatmulDescSetAttribute)(new.operation, name, value, size_of::<i32>()))?;
        }
        Ok(new)
    }

    /// Writes each row of `input` times each row of `weight`, a row for each of `input`'s.
    pub fn multiply(&self, format: Format, input: Matrix, weight: Matrix, output: &Buffer) -> OnCard<()> {
        assert_eq!(input.columns, weight.columns);
        assert!(input.rows * weight.rows * format.of_product().bytes() <= output.bytes);
        let depth = input.columns * if format == Format::Split { 3 } else { 1 };
        // cuBLAS stores by columns, so to it this is the transposed weight times the input.
        let of_weight = self.layout(format, depth, weight.rows)?;
        let of_input = self.layout(format, depth, input.rows)?;
        let of_output = self.layout(format.of_product(), weight.rows, input.rows)?;
        self.stream.0.context().bind_to_thread()?;
        // SAFETY: the layouts describe these matrices. Without an algorithm, cuBLASLt picks one.
        check(unsafe {
            (self.cublas.cublasLtMatmul)(
                self.handle,
                self.operation,
                &1.0,
                weight.start.0,
                of_weight.1,
                input.start.0,
                of_input.1,
                &0.0,
                output.start.0,
                of_output.1,
                output.start.0,
                of_output.1,
                null(),
                self.workspace.start.0,
                self.workspace.bytes,
                self.stream.0.cu_stream().cast(),
            )
        })
    }

    fn layout(&self, format: Format, rows: usize, columns: usize) -> OnCard<OwnedLayout> {
        let kind = match format {
            Format::F32 => DataType::CUDA_R_32F,
            Format::F16 | Format::Split => DataType::CUDA_R_16F,
            Format::Bf16 => DataType::CUDA_R_16BF,
        };
        let (mut layout, create) = (null_mut(), self.cublas.cublasLtMatrixLayoutCreate);
        // SAFETY: it writes one handle.
        check(unsafe { create(&raw mut layout, kind, rows as u64, columns as u64, rows as i64) })?;
        Ok(OwnedLayout(self.cublas, layout))
    }
}

impl Drop for Multiplier {
    fn drop(&mut self) {
        // SAFETY: each was created, and is used no more.
        unsafe {
            if !self.operation.is_null() {
                (self.cublas.cublasLtMatmulDescDestroy)(self.operation);
            }
            if !self.handle.is_null() && self.stream.wait().is_ok() {
                (self.cublas.cublasLtDestroy)(self.handle);
            }
        }
    }
}

struct OwnedLayout(&'static Cublas, Layout);

impl Drop for OwnedLayout {
    fn drop(&mut self) {
        // SAFETY: a product has read its layouts by the time that it is queued.
        unsafe { (self.0.cublasLtMatrixLayoutDestroy)(self.1) };
    }
}
