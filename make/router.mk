.PHONY: bench-router

bench-router: build python-package $(MODEL_PEERS)/installed ## Time Router and route serve against route apply and FastAPI
	$(FALSUM) data get begin-wow
	$(PYTHON) benches/peers/router.py $(FALSUM) $(MODEL_PEERS)/bin/python
