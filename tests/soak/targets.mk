SOAK_KILLS ?= 3000

.PHONY: soak

soak: $(VENV)/.dev
	@command -v strace >/dev/null || { apt-get update -qq && apt-get install -y -qq strace; } || \
		{ echo "The power-cut check needs strace: sudo apt install strace" >&2; exit 1; }
	SOAK_KILLS=$(SOAK_KILLS) $(BIN)/pytest -q -s tests/soak/power_cut.py tests/soak/test_kills.py
	NIGHTS=200 $(BIN)/pytest -q --timeout 1800 tests/web/test_real_cards_machine.py
