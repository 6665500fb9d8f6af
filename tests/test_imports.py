"""The modules import each other in no circle. `make lint` checks the layers of the packages."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import phasediag


def test_no_module_imports_itself_back():
    """Imports inside functions count, and so do those that only the type checker reads."""
    root = Path(phasediag.__file__).parent
    sources = {
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in root.rglob("*.py")
    }
    imports = {name: set() for name in sources}
    for name, path in sources.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                inner = f"{node.module}.{alias.name}"
                imports[name] |= {inner if inner in sources else node.module} & sources.keys()
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("phasediag.plotting.diagram") < order.index("phasediag.api.diagram")
