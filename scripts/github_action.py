"""The step of action.yml: check a run, a table of answers or both, and write the summary and the outputs.

It needs only the standard library of the runner's own Python, 3.9 or later.
"""

import hashlib
import html
import io
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
from pathlib import Path
from typing import Any

BEST_TO_WORST = ["PASS", "INCONCLUSIVE", "FAIL"]
BAD_INPUT, FAIL = 2, 10
# The archives of .github/workflows/release.yml.
TARGETS = {
    ("Linux", "x86_64"): "x86_64-unknown-linux-gnu",
    ("Linux", "aarch64"): "aarch64-unknown-linux-gnu",
    ("Darwin", "x86_64"): "x86_64-apple-darwin",
    ("Darwin", "arm64"): "aarch64-apple-darwin",
}
# Each input that means nothing without another.
NEEDS = {
    "baseline": ["require", "margin", "compare-flags"],
    "run": ["baseline", "flags", "gate-flags"],
    "table": ["critic", "calibrate-min", "estimate-max", "table-flags"],
    "calibrate-min": ["calibrate-flags"],
    "estimate-max": ["estimate-flags"],
}
VERDICTS = ["gate", "requirement", "calibration", "estimate"]
INSTALL_IT = "Install falsum in an earlier step, so that it is on PATH."


class NoVerdictError(Exception):
    """Why nothing could be measured, and what to do about it."""


def given(name: str) -> str:
    return os.environ.get("INPUT_" + name.upper().replace("-", "_"), "").strip()


def flags(name: str) -> list[str]:
    try:
        return shlex.split(given(name))
    except ValueError as error:
        raise NoVerdictError(f"The input {name} can't be split into words: {error}.") from error


def annotate(level: str, message: str) -> None:
    """On one line, so that no text from a user's file can start a workflow command of its own."""
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=Falsum::{escaped}")


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def fetch(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            return bytes(response.read())
    except OSError as error:
        raise NoVerdictError(f"{url} can't be fetched: {error}. {INSTALL_IT}") from error


def download_release() -> str:
    """Fetches the binary of this action's own version, from the repository that the action came from."""
    repository = os.environ.get("ACTION_REPOSITORY")
    target = TARGETS.get((platform.system(), platform.machine()))
    manifest = (Path(__file__).parent.parent / "Cargo.toml").read_text(encoding="utf-8")
    version = re.search(r'^version = "(.+)"', manifest, re.MULTILINE)
    if not (repository and target and version):
        raise NoVerdictError(
            f"There is no release to fetch for a local action or this platform. {INSTALL_IT}"
        )
    release = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/releases/download/v{version[1]}"
    name = f"falsum-{target}.tar.gz"
    archive = fetch(f"{release}/{name}")
    checksum = f"{hashlib.sha256(archive).hexdigest()}  {name}"
    if checksum not in fetch(f"{release}/SHA256SUMS").decode(errors="replace").splitlines():
        raise NoVerdictError(f"{name} doesn't match the release's SHA256SUMS. Run the job again.")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        packed = files.extractfile("falsum")
        assert packed is not None
        binary = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"])) / "falsum"
        binary.write_bytes(packed.read())
    binary.chmod(0o755)
    append("GITHUB_PATH", f"{binary.parent}\n")
    return str(binary)


def measure(falsum: str, command: str, options: list[str], files: list[str]) -> dict[str, Any]:
    """Gives the JSON report and adds the Markdown one to the summary. The seed makes them agree."""
    line = [falsum, command, *options, *flags(f"{command}-flags")]

    def printed(form: str) -> str:
        done = subprocess.run(
            [*line, f"--format={form}", "--", *files], capture_output=True, encoding="utf-8"
        )
        # INCONCLUSIVE and bad input share an exit code, but bad input prints no report.
        if not done.stdout.startswith(("{", "#")):
            raise NoVerdictError(done.stderr.strip() or f"falsum {command} printed no report.")
        return done.stdout

    report: dict[str, Any] = json.loads(printed("json"))
    append("GITHUB_STEP_SUMMARY", printed("markdown") + "\n")
    for finding in report["findings"]:
        if finding["level"] == "WARN":
            annotate("warning", finding["message"])
    return report


def check_inputs() -> None:
    """A requirement that is never tested must not pass."""
    if given("qrels") or given("run") or not given("table"):
        for name in ["qrels", "run"]:
            if not given(name):
                raise NoVerdictError(f"The input {name} is empty. Give it a file.")
    for needed, names in NEEDS.items():
        for name in names:
            if given(name) and not given(needed):
                raise NoVerdictError(f"The input {name} needs a {needed}. Give one, or leave {name} out.")
    if given("table") and not (given("calibrate-min") or given("estimate-max")):
        raise NoVerdictError("The input table has no bar to clear. Give calibrate-min or estimate-max.")
    if given("on-inconclusive") not in ("pass", "fail"):
        raise NoVerdictError("The input on-inconclusive must be pass or fail.")


def of_run(falsum: str) -> dict[str, str]:
    common = [f"--measure={given('measure')}", *flags("flags")]
    gate = measure(falsum, "gate", common, [given("qrels"), given("run")])
    outputs = {"gate": gate["verdict"], "score": str(gate["real_mean"])}
    if given("baseline"):
        options = common + [f"--{name}={given(name)}" for name in ["require", "margin"] if given(name)]
        report = measure(falsum, "compare", options, [given("qrels"), given("baseline"), given("run")])
        first = report["comparisons"][0]
        outputs |= {"comparison": first["verdict"], "difference": str(first["difference"])}
        if report.get("verdict"):
            outputs["requirement"] = report["verdict"]
    return outputs


def of_table(falsum: str) -> dict[str, str]:
    common = [f"--critic={given('critic')}"] if given("critic") else []
    common += flags("table-flags")
    outputs = {}
    if bars := given("calibrate-min"):
        report = measure(falsum, "calibrate", [*common, f"--min={bars}"], [given("table")])
        outputs["calibration"] = report["verdict"]
    if highest := given("estimate-max"):
        report = measure(falsum, "estimate", [*common, f"--max={highest}"], [given("table")])
        outputs |= {"estimate": report["verdict"], "rate": str(report["estimate"])}
    return outputs


def verdicts() -> dict[str, str]:
    check_inputs()
    falsum = shutil.which("falsum") or download_release()
    outputs = (of_run(falsum) if given("run") else {}) | of_table(falsum)
    worst = max((outputs[name] for name in VERDICTS if name in outputs), key=BEST_TO_WORST.index)
    return {"verdict": worst, **outputs}


def main() -> int:
    try:
        outputs = verdicts()
    except NoVerdictError as error:
        annotate("error", str(error))
        append("GITHUB_STEP_SUMMARY", f"## Falsum has no verdict\n\n<pre>{html.escape(str(error))}</pre>\n")
        return BAD_INPUT
    append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
    verdict = outputs["verdict"]
    passes = verdict == "PASS" or (verdict == "INCONCLUSIVE" and given("on-inconclusive") == "pass")
    said = ", ".join(f"{name} {value}" for name, value in outputs.items())
    annotate("notice" if passes else "error", f"{said}. The job's summary has the reports.")
    return 0 if passes else FAIL


if __name__ == "__main__":
    sys.exit(main())
