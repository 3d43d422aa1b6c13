.PHONY: bench-search

bench-search: build python ## Time exact search over a million given vectors against faiss
	$(PYTHON) benches/peers/exact_search.py $(FALSUM) $(TARGET)/workloads
