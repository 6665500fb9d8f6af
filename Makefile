PYTHON ?= python3
BIN := .venv/bin

.PHONY: diagram test test-checked test-plain lint bench stress

diagram: .venv/has-core
	$(BIN)/phasediag diagram

test: .venv/has-test
	$(BIN)/python -m pytest -n 2

# The engine's tests again, with every index checked.
test-checked: .venv/has-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -n 2 tests/equilibrium tests/continuation \
		tests/units tests/broken/test_reference.py

# Some of them without numba's internals.
test-plain: .venv/has-test
	PHASEDIAG_PLAIN=1 $(BIN)/python -m pytest tests/equilibrium/test_reference.py \
		tests/continuation/test_landau.py tests/units/test_states.py::test_equilibria

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-test
	$(BIN)/python -m benchmarks.quadrature
	$(BIN)/python -m benchmarks.speed

stress: .venv/has-core
	$(BIN)/python -m benchmarks.stress

.venv/has-core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: .venv/has-core
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
