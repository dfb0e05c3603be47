PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -c requirements.lock

.PHONY: play serve test lint lock clean

play: $(VENV)/.run
	@$(BIN)/showdown play $(ARGS)

serve: $(VENV)/.run
	@$(BIN)/showdown serve --workshop $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

# Needs uv. Pins every package for every platform and Python that the project supports.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev --extra browser --extra rpi-lgpio pyproject.toml -o requirements.lock

clean:
	rm -rf $(VENV) .build dist

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Python 3.11 or later is needed. Name one: make PYTHON=python3.11" >&2; exit 1; }
	@$(PYTHON) -m venv $(VENV) || \
		{ echo "On Debian and Raspberry Pi OS, first: sudo apt install python3-venv" >&2; exit 1; }

$(VENV)/.run: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing into $(VENV) ..."
	@$(INSTALL) -e .
	@touch $@

$(VENV)/.dev: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing into $(VENV), with the test tools ..."
	@$(INSTALL) -e '.[dev]'
	@touch $@ $(VENV)/.run

# Targets that need more than Python keep their recipes beside their tests.
include $(wildcard */targets.mk tests/*/targets.mk)
