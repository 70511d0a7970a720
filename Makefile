# Each target does its own set-up, in a virtual environment.
PYTHON ?= python3
VENV ?= .venv
JOBS ?= 2
BIN := $(VENV)/bin

.PHONY: run quick test check

run: $(VENV)/.app
	$(BIN)/tokviz app $(ARGS)

quick: $(VENV)/.tools
	HF_HUB_OFFLINE=1 $(BIN)/pytest -m quick $(ARGS)

test: $(VENV)/.tools
	TIKTOKEN_CACHE_DIR=$(VENV)/tiktoken $(BIN)/tokviz prefetch
	$(BIN)/pytest --numprocesses $(JOBS) --dist loadfile $(ARGS)

check: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.app: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tokviz needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -r requirements.txt -e .
	touch $@

$(VENV)/.tools: $(VENV)/.app requirements-dev.txt
	$(BIN)/python -m pip install -r requirements-dev.txt
	$(BIN)/python -m scripts.wheel_files
	touch $@
