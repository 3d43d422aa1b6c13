.PHONY: snli spam replies viz

snli: build ## Measure the NLI model on SNLI: the 250 published rows, then all 9,824
	$(FALSUM) data get snli
	$(FALSUM) study snli

spam: build ## Measure the keyword guard on SMS spam
	$(FALSUM) data get sms-spam
	$(FALSUM) study spam

replies: ## Record SmolLM2-1.7B's replies for the studies, and measure the parts that need them
	$(MAKE) llm-studies LLM=SmolLM2-1.7B-Instruct LLM_TYPE=Q4_0

viz: ## Draw the diagrams of LATTICE.md
	$(CARGO) run --release --locked --example viz
