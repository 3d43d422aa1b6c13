"""Builds libfalsum_cuda.so beside Cargo's release build, with the nvcc of crates/cuda/requirements.txt."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIBRARY = "libfalsum_cuda.so"
# Candle's kernels are kept as PTX, which the driver translates for this card or any later one.
OLDEST_CARD = "75"
# What the library calls, and what else Candle names to the linker.
NEEDED = {"cuda": "libcuda.so.1", "cublas": "libcublas.so.13", "curand": "libcurand.so.10"}
UNUSED = ["cublasLt", "cudart", "nvrtc"]


def find_nvcc() -> Path:
    for folder in sys.path:
        if (nvcc := Path(folder, "nvidia/cu13/bin/nvcc")).exists():
            return nvcc
    raise FileNotFoundError("NVIDIA's compiler is missing. Run: pip install -r crates/cuda/requirements.txt")


def write_empty_libraries(folder: Path) -> None:
    """The linker needs only their names, and the real ones are a gigabyte, or come with a driver."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in [*NEEDED, *UNUSED]:
        flags = ["-shared", "-x", "c", os.devnull, f"-Wl,-soname,{NEEDED.get(name, name)}"]
        subprocess.run(["cc", *flags, "-o", folder / f"lib{name}.so"], check=True)


def build() -> Path:
    target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
    environment = os.environ | {
        "CARGO_TARGET_DIR": str(target),
        "CUDA_COMPUTE_CAP": OLDEST_CARD,
        "CUDA_HOME": str(target / "cuda"),
        "CUDARC_CUDA_VERSION": "13000",
        "FALSUM_NVCC": str(find_nvcc()),
        "NVCC": str(ROOT / "scripts/nvcc_for_candle.sh"),
    }
    write_empty_libraries(target / "cuda/lib")
    cargo = "cargo rustc --release --locked --package falsum-cuda --features cuda --crate-type cdylib"
    linked = ",".join(["-Wl", "--no-as-needed", *(f"-l{name}" for name in NEEDED), "--as-needed"])
    rustc = ["-C", "strip=symbols", "-C", f"link-arg={linked}"]
    subprocess.run([*cargo.split(), "--", *rustc], cwd=ROOT, env=environment, check=True)
    return target / "release" / LIBRARY


if __name__ == "__main__":
    build()
