import json
import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="CUDA is for Linux")
def test_the_wheel_and_nvidia_s_wheels_need_only_a_driver(program, repository, tmp_path):
    def install(path, *flags):
        path.parent.mkdir(parents=True, exist_ok=True)
        source = repository / "crates/falsum/tests/cli/cuda/driver.c"
        subprocess.run(
            ["cc", "-shared", "-fPIC", f"-Wl,-soname,{path.name}", *flags, source, "-o", path], check=True
        )

    install(tmp_path / "system/libcuda.so.1", "-DONLY_DRIVER")
    for name in ["libcublas.so.13", "libcurand.so.10"]:
        install(tmp_path / "packages/nvidia/cu13/lib" / name)
    paths = {"LD_LIBRARY_PATH": str(tmp_path / "system"), "PYTHONPATH": str(tmp_path / "packages")}
    ran = subprocess.run([program, "doctor", "--json"], env=os.environ | paths, capture_output=True)
    findings = json.loads(ran.stdout)["findings"]
    [message] = [finding["message"] for finding in findings if finding["code"] == "device"]
    assert message == "Models run on the first visible CUDA card: Mock 100."
