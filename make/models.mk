# The CUDA build has a folder of its own, so that it never replaces the binary that starts anywhere.
CUDA_TARGET ?= $(TARGET)/cuda
CUDA_FLAGS := --release --locked --target-dir $(CUDA_TARGET) -p falsum --features cuda
MODEL_PEERS ?= $(TARGET)/model-peers
PRECISION ?= f16

.PHONY: cuda cuda-lint gpu-present gpu-check bench-gpu bench-models bench-grounding int8-check model-parity

cuda: ## Build falsum with CUDA; without a card, set CUDA_COMPUTE_CAP (86 for an RTX 3050)
	@command -v nvcc >/dev/null || { echo "BLOCKED: nvcc is not on PATH. Install the CUDA toolkit; see docs/cuda.md." >&2; exit 2; }
	$(CARGO) build $(CUDA_FLAGS)
	@echo "Built $(CUDA_TARGET)/release/falsum"

cuda-lint: ## Run clippy on the code that only the CUDA build compiles
	$(CARGO) clippy $(CUDA_FLAGS) -p falsum-models --all-targets -- -D warnings

gpu-present:
	@nvidia-smi -L 2>/dev/null | grep -q GPU || { echo "BLOCKED: nvidia-smi lists no card, so nothing was measured. Run this on a machine with an NVIDIA card and its driver." >&2; exit 2; }

gpu-check: gpu-present cuda ## Compare the GPU's results with the CPU's, and measure its speed
	$(CARGO) test $(CUDA_FLAGS) -p falsum-models --lib -- --ignored the_card_s_kernels
	$(CARGO) build $(CUDA_FLAGS) -p falsum-models --example gpu_check
	$(CUDA_TARGET)/release/examples/gpu_check $(CUDA_TARGET)/gpu-check.json $(CUDA_TARGET)
	@echo "Wrote $(CUDA_TARGET)/gpu-check.json"

bench-gpu: gpu-present cuda $(MODEL_PEERS)/installed ## Time the GPU against sentence-transformers, in PRECISION
	$(MODEL_PEERS)/bin/python benches/peers/models.py $(CUDA_TARGET)/release/falsum --device cuda --precision $(PRECISION) \
		$(if $(RANDOM_WEIGHTS),--random-weights $(CUDA_TARGET))

bench-models: build $(MODEL_PEERS)/installed ## Time the models on the CPU against PyTorch and ONNX Runtime
	$(FALSUM) data get snli
	$(MODEL_PEERS)/bin/python benches/peers/models.py $(FALSUM) --onnx $(MODEL_PEERS)/onnx

bench-grounding: build ## Time novel and ungrounded on ten times the source, and ten times the rows
	python3 benches/peers/grounding_scale.py $(FALSUM)

int8-check: build $(MODEL_PEERS)/installed ## Measure what --precision int8 gains in speed, and what it changes on real data
	$(FALSUM) data get snli scifact ragtruth
	$(MODEL_PEERS)/bin/python benches/peers/int8.py $(FALSUM)

model-parity: build $(MODEL_PEERS)/installed ## Compare other models' results with sentence-transformers'
	$(FALSUM) data get scifact
	$(MODEL_PEERS)/bin/python benches/peers/model_parity.py $(FALSUM)

$(MODEL_PEERS)/installed: benches/peers/requirements-models.txt
	python3 -m venv $(MODEL_PEERS)
	$(MODEL_PEERS)/bin/python -m pip install --quiet --requirement $<
	touch $@
