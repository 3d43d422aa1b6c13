"""Find and read the public data sets that `falsum data get` has fetched."""

import gzip
import json
from pathlib import Path
from typing import Any

from timing import run


def data_file(falsum: Path, name: str, file: str) -> Path:
    """A data set's file, which may be gzipped."""
    listed = json.loads(run([falsum, "data", "list", "--json"]).output)["datasets"]
    return next(Path(next(each["folder"] for each in listed if each["name"] == name)).glob(f"{file}*"))


def rows_of(path: Path) -> list[Any]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return [json.loads(line) for line in file]
