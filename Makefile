# On Windows, run make from a POSIX shell such as Git Bash.
PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
VENV ?= .venv
# How many processes run the tests. With 0, pytest starts none but its own.
JOBS ?= 2
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: diagram test test-checked test-oldest lint bench stress

diagram: $(VENV)/has-core
	$(BIN)/phasediag diagram

test: $(VENV)/has-test
	$(BIN)/python -m pytest -n $(JOBS)

# The engine's tests again, with every index checked.
test-checked: $(VENV)/has-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -n $(JOBS) tests/equilibrium tests/continuation \
		tests/units tests/broken/test_reference.py

# All of them, with exactly the lower bounds of pyproject.toml. Those have wheels for Python 3.11.
test-oldest:
	$(MAKE) test VENV=$(VENV)/oldest OLDEST=yes

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/has-test
	$(BIN)/python -m benchmarks.quadrature
	$(BIN)/python -m benchmarks.planting
	$(BIN)/python -m benchmarks.requests
	$(BIN)/python -m benchmarks.speed

stress: $(VENV)/has-core
	$(BIN)/python -m benchmarks.stress

INSTALL := $(BIN)/python -m pip install --quiet $(if $(OLDEST),--constraint $(VENV)/oldest.txt)

$(VENV)/has-core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(if $(OLDEST),$(BIN)/python .ci/oldest.py > $(VENV)/oldest.txt)
	$(INSTALL) --editable .
	touch $@

$(VENV)/has-%: $(VENV)/has-core
	$(INSTALL) --editable ".[$*]"
	touch $@
