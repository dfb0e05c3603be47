FLOORS := .build/floors

.PHONY: test-floors

# The tests, on the oldest release of each library that pyproject.toml allows.
test-floors:
	rm -rf $(FLOORS)
	$(PYTHON) -m venv $(FLOORS)
	sed -nE '/^dependencies/,/^]/s/^ *"([a-z0-9-]+)>=([0-9a-z.]+).*/\1==\2/p' pyproject.toml \
		> $(FLOORS)/floors.txt
	$(FLOORS)/bin/pip install --quiet -c $(FLOORS)/floors.txt -e '.[dev]'
	$(FLOORS)/bin/pytest -q --numprocesses 2 $(ARGS)
