"""How pip builds the package: with maturin, after adding the card's library where that can be built."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

import build_cuda
import maturin
from maturin import (
    build_editable,
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"

Settings = Mapping[str, Any] | None

PACKAGE = build_cuda.ROOT / "crates/python/python/falsum"
# Where NVIDIA's compiler has wheels, and can run.
BUILDS_CUDA = (
    platform.libc_ver()[0] == "glibc"
    and platform.machine() in ("x86_64", "aarch64")
    and shutil.which("g++") is not None
)


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    lines = (build_cuda.ROOT / "crates/cuda/requirements.txt").read_text().splitlines()
    compiler = [line for line in lines if BUILDS_CUDA and not line.startswith("#")]
    return [*maturin.get_requires_for_build_wheel(config_settings), *compiler]


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    (PACKAGE / build_cuda.LIBRARY).unlink(missing_ok=True)
    try:
        if BUILDS_CUDA:
            shutil.copy(build_cuda.build(), PACKAGE)
    # NVIDIA's compiler refuses some systems, and most users have no card. `falsum doctor` tells the others.
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"warning: this wheel will use no CUDA card: {error}", file=sys.stderr)
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
