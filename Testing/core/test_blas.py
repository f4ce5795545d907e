"""NumPy's threads are limited while a scan is worked on, and only then."""

import numpy as np
import pytest

import mrmotion
from mrmotion.blas import one_thread

threadpoolctl = pytest.importorskip("threadpoolctl")


def threads():
    [count] = [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if "numpy" in pool["filepath"]]
    return count


@pytest.fixture(autouse=True)
def two_threads():
    with threadpoolctl.threadpool_limits(2, "blas"):
        yield


def test_a_check_runs_on_one_thread_and_gives_the_others_back(small_head, monkeypatch):
    seen, percentile = set(), np.percentile

    def watched(*arguments, **options):
        seen.add(threads())
        return percentile(*arguments, **options)

    monkeypatch.setattr(np, "percentile", watched)
    mrmotion.check(small_head)
    assert (seen, threads()) == ({1}, 2)


def test_a_refusal_gives_them_back(small_head):
    with pytest.raises(mrmotion.MRMotionError, match="constant"):
        mrmotion.check(small_head.with_voxels(np.ones(small_head.shape, np.float32)))
    assert threads() == 2


def test_uses_may_end_in_the_order_they_began():
    first, second = one_thread(), one_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    during = threads()
    second.__exit__(None, None, None)
    assert (during, threads()) == (1, 2)
