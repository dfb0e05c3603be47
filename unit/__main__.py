"""Where `showdown-unit` and `python -m unit` begin."""

from unit.support.importing import import_for_good

main = import_for_good("unit.cli.main").main

if __name__ == "__main__":
    main(prog_name="showdown-unit")
