PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(PIP_FLAGS)
PYTEST := $(BIN)/python -m pytest -n auto --maxprocesses 4

.PHONY: demo test test-all lint bench pictures freeze

demo: .venv/.app
	$(BIN)/archive demo

test: .venv/.test
	$(PYTEST) --part quick

test-all: test
	$(PYTEST) --part rest

freeze: .venv/.test
	$(BIN)/python -m tests.releases.freeze $(or $(COMMIT),$(error Name the release: make freeze COMMIT=...))

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pictures: .venv/.app
	$(BIN)/python docs/pictures/draw.py

bench: .venv/.bench
	$(BIN)/python -m tests.benchmarks

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml | $(BIN)/python
	$(PIP) -e .
	@touch $@

.venv/.test .venv/.lint .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/python
	$(PIP) -e '.[$*]'
	@touch $@
