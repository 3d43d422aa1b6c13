.PHONY: bench-models bench-grounding int8-check model-parity

# With ONLY_AVX2=1, Falsum and its peers see neither AVX-512 nor VNNI.
MASK := $(if $(ONLY_AVX2),$(TARGET)/only_avx2.so)
ON_CPU := $(if $(MASK),LD_PRELOAD=$(MASK))

$(TARGET)/only_avx2.so: benches/peers/only_avx2.c
	$(CC) -O2 -shared -fPIC -o $@ $<

bench-models: build $(MASK) $(MODEL_PEERS)/installed ## Time the models on the CPU against PyTorch and ONNX Runtime
	$(FALSUM) data get snli
	$(ON_CPU) $(MODEL_PEERS)/bin/python benches/peers/models.py $(FALSUM) --onnx $(MODEL_PEERS)/onnx

bench-grounding: build ## Time novel and ungrounded on ten times the source, and ten times the rows
	python3 benches/peers/grounding_scale.py $(FALSUM)

int8-check: build $(MASK) $(MODEL_PEERS)/installed ## Measure what --precision int8 gains in speed, and what it changes on real data
	$(FALSUM) data get snli scifact ragtruth
	$(ON_CPU) $(MODEL_PEERS)/bin/python benches/peers/int8.py $(FALSUM)

model-parity: build $(MODEL_PEERS)/installed ## Compare other models' results with sentence-transformers' and LettuceDetect's
	$(FALSUM) data get ragtruth scifact snli
	$(MODEL_PEERS)/bin/python benches/peers/model_parity.py $(FALSUM)
	$(MODEL_PEERS)/bin/python benches/peers/verifier_parity.py $(FALSUM)

$(MODEL_PEERS)/installed: benches/peers/requirements-models.txt
	python3 -m venv $(MODEL_PEERS)
	$(MODEL_PEERS)/bin/python -m pip install --quiet --requirement $<
	touch $@
