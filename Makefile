PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: install demo test lint

install: .venv/.installed

.venv/.base: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev,lm,parse,postgres]"
	touch $@ .venv/.base

demo: .venv/.base
	EVALSITE_HOME="$${EVALSITE_HOME:-.demo}" $(BIN)/evalsite demo --port $(PORT)

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	EVALSITE_HOME=.mypy_cache/home $(BIN)/mypy
