.PHONY: kit

# The program, every wheel and the installer, to copy onto a newly flashed card.
kit:
	sh systemd/install.sh --kit dist/showdown-kit.zip
