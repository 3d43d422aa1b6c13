WHEELS := $(TARGET)/wheels

.PHONY: wheel python-package test-python python-stubs

test: test-python

# maturin builds the release profile with the binary's features, so it compiles only PyO3 and this crate.
wheel: python $(if $(ON_LINUX),cuda) ## Build the Python package's wheel, into target/wheels
	rm -f $(WHEELS)/falsum-*.whl
	$(if $(ON_LINUX),cp $(CUDA_LIBRARY) crates/python/python/falsum)
	CARGO_TARGET_DIR=$(TARGET) MATURIN_NO_MISSING_BUILD_BACKEND_WARNING=1 $(VENV)/bin/maturin build --interpreter $(PYTHON) --out $(WHEELS)

python-package: wheel
	$(PYTHON) -m pip install --quiet --force-reinstall --no-deps $(WHEELS)/falsum-*.whl

test-python: python-package ## Test the Python package, as installed from its wheel
	$(PYTHON) -m pytest --quiet

python-stubs: python-package ## Write the Python package's types again, after a command or a flag has changed
	$(PYTHON) crates/python/write_stubs.py
