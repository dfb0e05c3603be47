from unit.cli._main import main

main(prog_name="showdown-unit")
