PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-platforms lint wheel-check bench

demo: $(VENV)/.core
	@$(BIN)/vaultkeeper demo

# More workers than two cores, since many tests wait for a process or a timer.
test: $(VENV)/.dev
	$(BIN)/python -m pytest -q -n 4 --dist worksteal

# Some of them: make test-platforms ONLY="wine exfat"
test-platforms: $(VENV)/.dev
	PYTHON=$(BIN)/python tests/platforms/run $(ONLY)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: $(VENV)/.dev
	bash .ci/wheel-check $(BIN)/python

# One of them: make bench ONLY=soak. real_files, locomo and runtimes need downloads: see docs/figures.md.
bench: $(VENV)/.dev
	for name in $(or $(ONLY),speed survival lessons recall transcripts alerts litter soak watcher); do $(BIN)/python benchmarks/$$name.py || exit; done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[dev]"
	@touch $@
