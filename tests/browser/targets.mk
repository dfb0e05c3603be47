AXE_VERSION := 4.14.1
AXE := .build/axe-$(AXE_VERSION)/axe.min.js

.PHONY: test-browser install-browser

# The table page in Chromium, against the real daemon. Screenshots land in .build/screens.
test-browser: install-browser
	AXE=$(AXE) $(BIN)/pytest -q tests/browser $(ARGS)

install-browser: $(VENV)/.browser $(AXE)
	@sh tests/browser/need.sh chromium

$(VENV)/.browser: $(VENV)/.dev
	@$(INSTALL) -e '.[dev,browser]'
	@touch $@

$(AXE):
	@sh tests/browser/need.sh npm
	mkdir -p $(@D)
	cd $(@D) && npm pack --silent axe-core@$(AXE_VERSION) && \
		tar -xzf axe-core-$(AXE_VERSION).tgz --strip-components=1 package/axe.min.js
