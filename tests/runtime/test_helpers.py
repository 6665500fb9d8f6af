"""The `map` that shares its calls with threads."""

import threading

import pytest

from phasediag.runtime.helpers import helped_map


@pytest.mark.parametrize("helpers", [0, 1, 3])
def test_the_results_come_in_order(helpers):
    with helped_map(helpers) as each:
        assert list(each(lambda n: n * n, range(50))) == [n * n for n in range(50)]
        assert list(each(abs, [])) == []


def test_two_calls_run_at_once():
    both = threading.Barrier(2, timeout=30)
    with helped_map(1) as each:
        assert sorted(each(lambda _: both.wait(), "ab")) == [0, 1]


def test_an_error_reaches_the_caller():
    with helped_map(1) as each, pytest.raises(ZeroDivisionError):
        each(lambda n: 1 / n, [3, 2, 1, 0])
