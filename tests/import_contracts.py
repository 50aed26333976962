"""An import-linter contract: no package imports a module or name that is private to another."""

import ast
from pathlib import Path

from importlinter import Contract, ContractCheck, output

ROOT = Path(__file__).parents[1]


def find_private_imports(path):
    package = path.relative_to(ROOT).parent.parts
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                parts = tuple(f"{prefix}{alias.name}".split("."))
                # A private module belongs to its package, and a private name to its module.
                owners = [parts[:i] for i, p in enumerate(parts) if p[0] == "_" and p[-2:] != "__"]
                if parts[0] == "coursekit" and any(package[: len(o)] != o for o in owners):
                    yield f"{path.relative_to(ROOT)}:{node.lineno} imports {'.'.join(parts)}"


class PrivateNamesContract(Contract):
    def check(self, graph, verbose):
        paths = sorted((ROOT / "coursekit").rglob("*.py"))
        violations = [violation for path in paths for violation in find_private_imports(path)]
        return ContractCheck(kept=not violations, metadata={"violations": violations})

    def render_broken_contract(self, check):
        for violation in check.metadata["violations"]:
            output.print_error(violation)
