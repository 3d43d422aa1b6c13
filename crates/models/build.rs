//! With the `cuda` feature, compiles the kernels to PTX, with the tool that compiles Candle's own.

fn main() {
    println!("cargo::rerun-if-changed=src/encoder/gpu/kernels");
    #[cfg(feature = "cuda")]
    cudaforge::KernelBuilder::new()
        .source_files(["src/encoder/gpu/kernels/kernels.cu"])
        .watch(["src/encoder/gpu/kernels"])
        .args(["-std=c++17", "-O3"])
        .build_ptx()
        .expect("nvcc should compile the kernels; see docs/cuda.md");
}
