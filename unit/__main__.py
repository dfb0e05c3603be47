from unit.cli.main import main

main(prog_name="showdown-unit")
