import pytest

from phasediag import Machine, diagram


@pytest.fixture(scope="session")
def usual():
    return diagram()


@pytest.fixture(scope="session")
def deep():
    return diagram(Machine(depth=2, rho=0.6, law="laplace", w=(1, 0.9)))


@pytest.fixture(scope="session")
def quiet():
    """Its lines cross the places where the usual diagram has its names."""
    return diagram(Machine(sigma=0.5))
