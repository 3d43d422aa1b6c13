import json
import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="CUDA is for Linux")
def test_nvidia_s_wheels_are_found_without_a_library_path(program, repository, tmp_path):
    """This environment has NVRTC's wheel and not cuBLAS's, and the system seems to have neither."""
    source = repository / "crates/falsum/tests/cli/cuda/driver.c"
    flags = ["-shared", "-fPIC", "-DCUDA=13000", "-DSTATUS=0", "-DCAPABILITY=86"]
    for name in ["libcuda.so", "libcuda.so.1", "libcublasLt.so.13", "libnvrtc.so.13"]:
        subprocess.run(["cc", *flags, source, "-o", name], check=True)
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    report = json.loads(
        subprocess.run([program, "doctor", "--json"], env=environment, capture_output=True).stdout
    )
    [message] = [finding["message"] for finding in report["findings"] if finding["code"] == "device"]
    assert "libcublasLt.so.13" in message
    assert "nvrtc" not in message
