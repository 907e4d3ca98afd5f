"""Digests of the source code that a user's class depends on."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from pga.utils.files import PACKAGE

LIBRARY_DIRECTORIES = [Path(sysconfig.get_path(name)) for name in ("purelib", "platlib", "stdlib")]


def compute_module_digests(cls: type) -> dict[str, str]:
    """Return a digest for the module of `cls`, and for each of the user's modules that it imports.

    Those are the modules in the same directory tree or, for an installed one, the same package.
    Comments and formatting do not count. A class of this package has no digests.
    """
    module = sys.modules[cls.__module__]
    file = getattr(module, "__file__", None)
    if not file or not file.endswith(".py") or Path(file).resolve().is_relative_to(PACKAGE):
        return {}
    top_level, path = cls.__module__.partition(".")[0], Path(file).absolute()
    root = path.parents[cls.__module__.count(".") + (path.name == "__init__.py")]
    is_installed = root in LIBRARY_DIRECTORIES
    digests, pending = dict[str, str](), {cls.__module__: path}
    while pending:
        name, path = pending.popitem()
        tree = ast.parse(path.read_bytes())
        if name == "__main__":  # the rest of a script is what is done with the class
            tree = _select_dependencies(tree, cls.__qualname__.partition(".")[0])
        digests[name] = hashlib.sha256(ast.unparse(tree).encode()).hexdigest()
        package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        for imported in _list_imports(tree, package):
            base, imported_top_level = (
                root.joinpath(*imported.split(".")),
                imported.partition(".")[0],
            )
            if imported_top_level == "pga" or (is_installed and imported_top_level != top_level):
                continue
            for source in (base / "__init__.py", base.with_name(f"{base.name}.py")):
                if imported not in digests and source.is_file():
                    pending[imported] = source
    return digests


def _list_imports(tree: ast.Module, package: str) -> Iterator[str]:
    """Yield every dotted name that may be a module which `tree` imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = (
                package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            )
            base = ".".join(filter(None, [*parents, node.module]))
            yield from filter(
                None, [base, *(f"{base}.{alias.name}" for alias in node.names if base)]
            )


def _select_dependencies(tree: ast.Module, class_name: str) -> ast.Module:
    """Return the top-level statements that define `class_name` and the names that it uses."""
    needed, selected = {class_name}, list[ast.stmt]()
    while added := [
        statement
        for statement in tree.body
        if statement not in selected and needed & _list_defined_names(statement)
    ]:
        selected += added
        needed |= {
            node.id for each in added for node in ast.walk(each) if isinstance(node, ast.Name)
        }
    return ast.Module([statement for statement in tree.body if statement in selected], [])


def _list_defined_names(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
            return {name}
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return {(alias.asname or alias.name).partition(".")[0] for alias in aliases}
        case ast.Assign() | ast.AnnAssign():
            names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
            return {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return set()
