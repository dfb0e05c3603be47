.PHONY: test-rigs install-rigs

# The backends and the service on a real kernel, real systemd and a simulated Arduino.
test-rigs: install-rigs
	$(BIN)/pytest -q tests/rigs $(ARGS)

install-rigs: $(VENV)/.dev
	set -e; for installer in tests/rigs/*/install.sh; do sh "$$installer"; done
