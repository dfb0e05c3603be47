.PHONY: body test-body body-figures lock-body install-slicer

# The CAD and physics packages take over 1 GB, so they get an environment of their own.
BODY_VENV := .build/body-venv
BODY_BIN := $(BODY_VENV)/bin

body: $(BODY_VENV)/.installed
	$(BODY_BIN)/python -m body

test-body: $(BODY_VENV)/.installed install-slicer
	$(BODY_BIN)/mypy --config-file body/mypy.ini
	$(BODY_BIN)/pytest -q body/tests $(ARGS)

body-figures: $(BODY_VENV)/.installed install-slicer
	$(BODY_BIN)/python -m body figures $(ARGS)

# Needs uv.
lock-body:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		-c requirements.lock body/requirements.in -o body/requirements.lock

install-slicer:
	@command -v prusa-slicer >/dev/null || \
		{ apt-get update -qq && apt-get install -y -qq --no-install-recommends prusa-slicer; } || \
		{ echo "PrusaSlicer is needed. On Debian: sudo apt install prusa-slicer" >&2; exit 1; }

$(BODY_VENV)/.installed: body/requirements.lock pyproject.toml requirements.lock
	@echo "Installing into $(BODY_VENV) ..."
	@$(PYTHON) -m venv $(BODY_VENV)
	@$(BODY_BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile \
		-c requirements.lock -r body/requirements.lock -e .
	@touch $@
