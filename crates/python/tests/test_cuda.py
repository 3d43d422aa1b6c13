"""The wheel's own library for a card, against a mock driver whose every result is zero."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="CUDA is for Linux")

FORKING = """
import json, multiprocessing, falsum

labelled = {"stop": [0, 1] * 100, "distance": [0.3, 0.7] * 100}
options = {"critic": "distance", "source": "a", "candidate": "b", "model": "blank"}
fit = falsum.route_fit(labelled, label="stop", max_error=0.1, **options)
router, fork = falsum.Router(fit), multiprocessing.get_context("fork")

def ask():
    distance = router.decide({"a": "The sun is up.", "b": "It is day."}).scores["distance"]
    table = falsum.embed({"text": ["Hello."]}, text="text", model="blank", output="out.npy")
    return [round(distance, 3), [finding.code for finding in router.findings], table["model"]["device"]]

before, queue = ask(), fork.Queue()
fork.Process(target=lambda: queue.put(ask()), daemon=True).start()
print(json.dumps([before, queue.get(timeout=60), ask()]))
"""


@pytest.fixture
def run_with_card(repository, tmp_path):
    """The system has only the driver, and the rest lies as NVIDIA's wheels do."""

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
    return lambda *words: json.loads(
        subprocess.run(words, env=os.environ | paths, stdout=subprocess.PIPE).stdout
    )


@pytest.fixture
def blank_model(models):
    """The default embedder with its second layer's output zeroed. So the mock passes the check on loading,
    and gives zeros, while the CPU gives every text one vector that isn't zero."""
    home = Path(os.environ.get("HF_HOME", Path.home() / ".cache/huggingface"))
    hub = Path(os.environ.get("HF_HUB_CACHE", home / "hub"))
    snapshots = hub / "models--sentence-transformers--all-MiniLM-L6-v2/snapshots"
    weights = shutil.copytree(next(snapshots.glob("1110a24*")), Path("blank")) / "model.safetensors"
    content = bytearray(weights.read_bytes())
    start = 8 + int.from_bytes(content[:8], "little")
    for name in ["weight", "bias"]:
        first, end = json.loads(content[8:start])[f"encoder.layer.1.output.LayerNorm.{name}"]["data_offsets"]
        content[start + first : start + end] = bytes(end - first)
    weights.write_bytes(content)


def test_the_wheel_and_nvidia_s_wheels_need_only_a_driver(program, run_with_card):
    findings = run_with_card(program, "doctor", "--json")["findings"]
    [message] = [finding["message"] for finding in findings if finding["code"] == "device"]
    assert message == "Models run on the first visible CUDA card: Mock 100."


def test_a_forked_worker_goes_on_with_the_cpu_and_its_parent_keeps_the_card(blank_model, run_with_card):
    before, in_fork, after = run_with_card(sys.executable, "-c", FORKING)
    assert before == after == [1, [], "cuda"]
    assert in_fork == [0, ["device"], "cpu"]
