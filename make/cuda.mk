CUDA_LIBRARY := $(TARGET)/release/libfalsum_cuda.so
NVCC_VENV := $(TARGET)/cuda/venv

.PHONY: cuda gpu-present gpu-check bench-gpu

test: $(if $(ON_LINUX),cuda)

cuda: $(NVCC_VENV)/installed ## Build the library that runs models on an NVIDIA card, beside the falsum command
	CARGO_TARGET_DIR=$(TARGET) $(NVCC_VENV)/bin/python scripts/build_cuda.py

$(NVCC_VENV)/installed: crates/cuda/requirements.txt
	python3 -m venv $(NVCC_VENV)
	$(NVCC_VENV)/bin/python -m pip install --quiet --requirement $<
	touch $@

gpu-present:
	@nvidia-smi -L 2>/dev/null | grep -q GPU || { echo "BLOCKED: nvidia-smi lists no card, so nothing was measured. Run this on a machine with an NVIDIA card and its driver." >&2; exit 2; }
	@mkdir -p benches/results

# PyTorch brings the same wheels as the `cuda` extra.
WITH_CUDA = LD_LIBRARY_PATH="$(TARGET)/release:$$(echo $(MODEL_PEERS)/lib/python3*/site-packages/nvidia/cu13/lib)$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}"

gpu-check: gpu-present build cuda $(MODEL_PEERS)/installed ## Compare a card's models and studies with the CPU's, into benches/results
	$(WITH_CUDA) $(CARGO) test --release --locked --workspace --lib -- --ignored --nocapture the_card_s_operations
	$(WITH_CUDA) $(CARGO) run --release --locked --example gpu_check -- benches/results/gpu-agreement.json $(TARGET)/random-models
	$(FALSUM) data get scifact begin-wow
	$(WITH_CUDA) $(MODEL_PEERS)/bin/python benches/peers/gpu_studies.py $(FALSUM) benches/results/gpu-studies.json

bench-gpu: gpu-present build cuda $(MODEL_PEERS)/installed ## Time a card against sentence-transformers, into benches/results
	$(FALSUM) data get scifact
	$(WITH_CUDA) $(MODEL_PEERS)/bin/python benches/peers/gpu_speed.py $(FALSUM) benches/results/gpu-speed.json $(if $(PRECISION),--precision $(PRECISION))
