#!/usr/bin/env bash
# Installs Falsum in each way that the manual gives, outside the checkout, and tries each as a user would.
# The git URL serves the last commit. With CARGO_TARGET_DIR set, only Falsum's own crates compile again.
# Usage: install_check.sh REPOSITORY WHEEL
set -euo pipefail

(($# == 2)) || { echo "Give the repository and one wheel, not: $*" >&2; exit 2; }
url=$(python3 -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).resolve().as_uri())' "$1")
wheel=$(cd "$(dirname "$2")" && pwd)/$(basename "$2")
[[ -z $(git -C "$1" status --porcelain) ]] || echo "warning: uncommitted changes are only in the wheel." >&2
[[ -z ${FALSUM_DATA:-} ]] || FALSUM_DATA=$(cd "$FALSUM_DATA" && pwd)

# Cargo takes files in its git cache to be unchanged, and would install the checkout's build without compiling.
[[ -z ${CARGO_TARGET_DIR:-} ]] || "${CARGO:-cargo}" clean --release --workspace --manifest-path "$1/Cargo.toml"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Runs the demo, then gates BM25 on TREC DL 2019, whose nDCG@10 is 0.4795.
try() {
  local falsum=$1/bin/falsum
  "$falsum" demo >"$1/demo.txt"
  grep 'constant predictor.*FAIL' "$1/demo.txt"
  "$falsum" data get trec-dl19 -o "$1/dl19" >/dev/null
  "$falsum" gate "$1/dl19/qrels.dl19-passage.txt" "$1/dl19/runs/BM25.2019.res.gz" --pool-size 8841823 | tee "$1/gate.txt"
  grep -q '0\.4795' "$1/gate.txt"
  echo "PASS: $1"
}

with_pip() {
  python3 -m venv "$1"
  "$1/bin/python" -m pip install --quiet "$2"
  "$1/bin/python" -c 'import falsum'
  try "$1"
}

with_pip pip-wheel "$wheel"

"${CARGO:-cargo}" install --locked --git "$url" --root cargo-git falsum
try cargo-git

with_pip pip-git "git+$url"
