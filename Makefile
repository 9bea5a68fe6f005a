PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= dev
BIN := $(VENV)/bin
READY := $(VENV)/installed

.PHONY: demo test test-cluster bench lint

demo: $(READY)
	@printf '%s\n' 'It rains.' 'The baker wants to sell every loaf.' "Didn't Kim sleep?" | $(BIN)/fairseq-eds parse

test: $(READY)
	$(BIN)/python -m pytest --ignore tests/cluster

test-cluster: $(READY)
	$(BIN)/python -m pytest tests/cluster

# The peers hold some packages back, so they get an environment of their own.
TREEBANK ?= erg
bench:
	$(MAKE) VENV=build/bench-venv EXTRAS=bench build/bench-venv/installed
	test -d '$(TREEBANK)' || preprocess/get-treebank.sh '$(TREEBANK)'
	PATH="$(CURDIR)/build/bench-venv/bin:$$PATH" python scripts/bench '$(TREEBANK)' $(BENCH_OPTIONS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The figures in the docs were measured with this torch. TORCH=torch takes the newest.
TORCH ?= torch==2.16.0

$(READY): pyproject.toml setup.py $(wildcard fairseq_fixes/*.py)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet '$(TORCH)' --editable '.[$(EXTRAS)]'
	touch $@
