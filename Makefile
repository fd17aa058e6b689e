PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: install demo test test-postgres lint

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

# What depends most on the database and the broker, again on PostgreSQL and Redis.
ON_POSTGRES ?= $(patsubst %,tests/annotations/test_%.py,assignments controls export hoarding jobs outages running_study privacy stopping_early)

test-postgres: install
	$(BIN)/python -m tests.on_services --numprocesses 2 --dist loadfile $(ON_POSTGRES)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	EVALSITE_HOME=.mypy_cache/home $(BIN)/mypy
