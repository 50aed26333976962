# Each target makes its own environment in .venv. Choose the Python with `make PYTHON=python3.12`.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo lab test test-slow coverage lint bench docs

demo: .venv/installed
	$(BIN)/coursekit demo

lab: .venv/installed
	$(BIN)/coursekit lab

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile -m "not slow"

test-slow: .venv/installed-extras
	$(BIN)/pytest -n auto --dist loadfile -m slow

coverage: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile -m "not slow" --cov=coursekit --cov-branch

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/installed-extras
	$(BIN)/python -m benchmarks

docs: .venv/installed-docs
	$(BIN)/sphinx-build -qW -c docs -d build/doctrees . build/site
	@echo Open build/site/index.html

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("coursekit needs Python 3.11 or newer: run make PYTHON=python3.12, for example.")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	@touch $@ .venv/installed

.venv/installed-docs: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[docs]"
	@touch $@ .venv/installed

.venv/installed-extras: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --editable ".[boost,cluster,cnn,docs]" torch==2.13.0
	@touch $@
