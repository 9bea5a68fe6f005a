PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/installed

.PHONY: demo test lint

demo: $(READY)
	@printf '%s\n' 'It rains.' 'The baker wants to sell every loaf.' "Didn't Kim sleep?" | $(BIN)/fairseq-eds parse

test: $(READY)
	$(BIN)/python -m pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The figures in the docs were measured with this torch. TORCH=torch takes the newest.
TORCH ?= torch==2.13.0

$(READY): pyproject.toml setup.py $(wildcard fairseq_fixes/*.py)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet '$(TORCH)' --editable '.[dev]'
	touch $@
