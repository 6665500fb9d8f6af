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
            if isinstance(node, ast.Import):  # The kernels' cache would not see such an import.
                assert not any(alias.name.startswith("phasediag") for alias in node.names), name
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                inner = f"{node.module}.{alias.name}"
                imports[name] |= {inner if inner in sources else node.module} & sources.keys()
    # The public names are imported on first use, where import-linter cannot follow.
    engine = ("phasediag.theory", "phasediag.equilibrium", "phasediag.continuation")
    assert not [
        name for name in imports if name.startswith(engine) and "phasediag" in imports[name]
    ]
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("phasediag.plotting.diagram") < order.index("phasediag.api.diagram")
