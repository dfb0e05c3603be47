.PHONY: test-rigs install-rigs test-kit

# The backends and the service on a real kernel, real systemd and a simulated Arduino.
test-rigs: install-rigs
	$(BIN)/pytest -q tests/rigs --ignore tests/rigs/kit $(ARGS)

# From a newly flashed card, on Debian trixie with its own systemd and cloud-init.
test-kit: $(VENV)/.dev
	sh tests/rigs/kit/build-image.sh
	PYTHONPATH=systemd $(BIN)/pytest -v -x --timeout 3600 tests/rigs/kit $(ARGS)

install-rigs: $(VENV)/.dev
	set -e; for installer in tests/rigs/*/install.sh; do sh "$$installer"; done
