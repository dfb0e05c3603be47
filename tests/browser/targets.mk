AXE_VERSION := 4.14.1
AXE := .build/axe-$(AXE_VERSION)/axe.min.js
GECKODRIVER := .build/geckodriver

.PHONY: test-browser install-browser

# The table page in Chromium, WebKit and Firefox, against the real daemon.
# Pictures of faults land in .build/screens.
test-browser: install-browser
	AXE=$(AXE) PATH="$$PATH:$(abspath $(GECKODRIVER))/bin" \
		$(BIN)/pytest -q --timeout 600 tests/browser $(ARGS)

install-browser: $(VENV)/.browser $(AXE)
	@sh tests/browser/need.sh chromium
	@sh tests/browser/need.sh firefox-esr
	@sh tests/browser/need.sh WebKitWebDriver webkit2gtk-driver
	@sh tests/browser/need.sh Xvfb xvfb
	@# Android's font, so that text takes the same room on every machine.
	@fc-list | grep -q Roboto || sh tests/browser/need.sh fonts-roboto-unhinted
	@# Debian 12 has no geckodriver.
	@command -v geckodriver >/dev/null || test -x $(GECKODRIVER)/bin/geckodriver || \
		micromamba create --quiet --yes --prefix $(abspath $(GECKODRIVER)) -c conda-forge geckodriver

$(VENV)/.browser: $(VENV)/.dev
	@$(INSTALL) -e '.[dev,browser]'
	@touch $@

$(AXE):
	@sh tests/browser/need.sh npm
	mkdir -p $(@D)
	cd $(@D) && npm pack --silent axe-core@$(AXE_VERSION) && \
		tar -xzf axe-core-$(AXE_VERSION).tgz --strip-components=1 package/axe.min.js
