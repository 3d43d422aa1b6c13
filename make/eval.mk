.PHONY: bench-eval bench-eval-scale bench-suite

bench-eval: build python $(TARGET)/workloads/scores.csv ## Time eval against pytrec_eval on 7 million lines
	$(PYTHON) benches/peers/eval.py $(FALSUM) $(TARGET)/workloads

bench-eval-scale: build python $(TARGET)/workloads/scores.csv $(TARGET)/workloads-10/scores.csv ## Time eval on ten times as many
	$(PYTHON) benches/peers/eval.py $(FALSUM) $(TARGET)/workloads --larger $(TARGET)/workloads-10

bench-suite: build python ## Time a suite of 450 runs against ranx; COLLECTIONS=2 is quicker
	$(PYTHON) benches/peers/suite.py $(FALSUM) $(TARGET)/workloads-suite --collections $(or $(COLLECTIONS),15)
