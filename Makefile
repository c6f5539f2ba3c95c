PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/has-base
	$(BIN)/goalsearch demo

# `CI=1 make test` adds the soaks, and fails where a test would skip.
test: lint
	$(BIN)/pytest --numprocesses=auto

lint: .venv/has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# `make bench TOPICS="searching serving"` runs only those.
bench: .venv/has-test .venv/has-bench
	$(BIN)/python -m bench $(TOPICS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One marker for each extra, so that the demo does not wait for the tools of the tests.
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.$(if $(filter base,$*),,[$*])'
	touch $@
