# Real LLM servers on loopback: llama.cpp and Ollama from conda-forge, with SmolLM2 converted from the hub.
# They need micromamba, or prefixes of your own: LLAMA with bin/llama-server and bin/llama-quantize, and
# OLLAMA with bin/ollama.

LLAMA ?= $(TARGET)/llama.cpp
OLLAMA ?= $(TARGET)/ollama
LLM ?= SmolLM2-360M-Instruct
LLM_TYPE ?= Q8_0
GGUF := $(TARGET)/gguf/$(LLM)-$(LLM_TYPE).gguf
WITH_LLAMA := scripts/with_llama_server.sh $(LLAMA)/bin/llama-server $(GGUF)
WITH_OLLAMA := scripts/with_ollama.sh $(OLLAMA)/bin/ollama $(GGUF)
LLM_PARTS ?= critics/sixteen critics/begin-sample scaling/sixteen scaling/begin-sample scaling/llm-cost
LLM_TEST := $(CARGO) test --release --locked --workspace --test cli -- --ignored --nocapture a_real_server

.PHONY: llm-check llm-studies

llm-check: $(GGUF) $(OLLAMA)/bin/ollama ## Test the LLM critics and `judge run` against a real llama-server and Ollama
	$(WITH_LLAMA) $(LLM_TEST)
	LLM_NAME=tiny $(WITH_OLLAMA) $(LLM_TEST)

# conda-forge's Ollama chooses its instructions at run time, and its llama.cpp uses no AVX.
llm-studies: build $(GGUF) $(OLLAMA)/bin/ollama
	$(WITH_OLLAMA) sh -c '$(FALSUM) report $(LLM_PARTS) --model $(LLM)-$(LLM_TYPE) --llm-url "$$LLM_URL" --concurrency 1 --timeout 600'

$(OLLAMA)/bin/ollama:
	micromamba create --yes --quiet --prefix $(OLLAMA) --channel conda-forge 'ollama=*=cpu*'

$(LLAMA)/bin/llama-server:
	micromamba create --yes --quiet --prefix $(LLAMA) --channel conda-forge 'llama.cpp=*=cpu*'

$(GGUF): scripts/smollm2_to_gguf.py | python $(LLAMA)/bin/llama-server
	$(PYTHON) -m pip install --quiet gguf==0.19.0 huggingface_hub==2.8.0
	mkdir -p $(@D)
	$(PYTHON) $< HuggingFaceTB/$(LLM) $@.f16
	$(LLAMA)/bin/llama-quantize $@.f16 $@.part $(LLM_TYPE)
	rm $@.f16
	mv $@.part $@
