.PHONY: words

# Lists what each language lacks. `make words CODE=ta` first starts or updates that catalogue.
words: $(VENV)/.dev
	@$(BIN)/python -m tests.words.catalogues $(CODE)
