"""An import-linter contract: a `_private` module is imported only from its own package."""

from importlinter import Contract, ContractCheck, output


class PrivateModules(Contract):
    def check(self, graph, verbose, **options):
        breaches = [
            f"{importer} imports {module}"
            for module in sorted(graph.modules)
            if "._" in module and not module.endswith("__")
            for importer in sorted(graph.find_modules_that_directly_import(module))
            if _package(graph, importer) != module.rpartition("._")[0]
        ]
        return ContractCheck(kept=not breaches, metadata={"breaches": breaches})

    def render_broken_contract(self, check):
        for breach in check.metadata["breaches"]:
            output.print_error(
                f"{breach}. Give that module a plain name, or export what is needed."
            )


def _package(graph, module):
    return module if graph.find_children(module) else module.rpartition(".")[0]
