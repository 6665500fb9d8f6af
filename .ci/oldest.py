"""Print the lower bounds in pyproject.toml as exact versions, for `make test-oldest`.

pip takes them as constraints, so it fails if they cannot be installed together.
"""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
for requirements in (project["dependencies"], *project["optional-dependencies"].values()):
    for requirement in requirements:
        if not requirement.startswith(f"{project['name']}["):
            name, bound = requirement.split(">=")
            print(f"{name}=={bound}")
