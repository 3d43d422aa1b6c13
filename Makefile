# `make help` lists the targets. Everything builds in the release profile, so that the heavy
# dependencies compile once.

CARGO ?= cargo
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
FALSUM := $(TARGET)/release/falsum
VENV := $(TARGET)/venv
PYTHON := $(VENV)/bin/python
MODEL_PEERS ?= $(TARGET)/model-peers
ON_LINUX := $(filter Linux,$(shell uname))

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help build demo verify lint test python report report-check bench

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | awk -F '\t' '{ printf "  %-18s %s\n", $$1, $$2 }'

build: ## Build the falsum command
	$(CARGO) build --release --locked -p falsum

demo: build ## Run the main job on built-in data
	@$(FALSUM) demo

verify: lint test report-check ## Lint, test, and recompute the committed figures

lint: python ## Run rustfmt, clippy, ruff and mypy
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --locked --workspace --all-targets -- -D warnings
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

test: python ## Run the tests; those that lack their data or model say so and are skipped
	FALSUM_PYTHON=$(PYTHON) $(CARGO) test --release --locked --workspace --no-fail-fast

# A data set that can't be fetched leaves its studies BLOCKED, and the rest still run.
report: build ## Measure every study again, into reports/ and artifacts/
	-$(FALSUM) data get trec-dl19 scifact snli sms-spam begin-wow fever-symmetric wice ragtruth mtrag
	$(FALSUM) report

report-check: build ## Recompute the quick studies, and fail if a committed figure has moved
	$(FALSUM) report --check $(if $(FALSUM_STRICT),--strict)

bench: ## Run the criterion benchmarks
	$(CARGO) bench --locked --workspace --bench '*'

python: $(VENV)/installed ## Set up the linters and the Python peers that tests compare with

$(VENV)/installed: requirements-dev.txt
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --requirement $<
	touch $@

include $(wildcard make/*.mk)
