"""gather_scatter and update against NumPy."""

import numpy as np
import pytest
import warpnest
from warpnest import Ratio, Step


@pytest.mark.parametrize(("combine", "ufunc", "start"), [("sum", np.add, 0), ("min", np.minimum, 9)])
def test_gather_scatter_agrees_with_ufunc_at(host: warpnest.Context, combine, ufunc: np.ufunc, start: int) -> None:
    random = np.random.default_rng(1)
    numbers, fields = random.integers(1, 40, (6, 4, 4)), random.standard_normal((2, 6, 4, 4))
    totals = np.full((2, 40), float(start))
    for total, field in zip(totals, fields, strict=True):
        ufunc.at(total, numbers, field)
    mesh = warpnest.GlobalNumbering(numbers, masked=numbers == 7, context=host)
    warpnest.gather_scatter(mesh, list(fields), combine=combine, context=host)
    np.testing.assert_array_equal(fields, np.where(numbers == 7, 0, totals[:, numbers]))


def test_two_ranks_exchange_a_shared_point(host: warpnest.Context) -> None:
    meshes = [
        warpnest.GlobalNumbering([5, 5, rank + 1], shared_numbers=[5], shared_ranks=[1 - rank], rank=rank, context=host)
        for rank in range(2)
    ]
    u = np.array([[1.0, 2, 3], [10, 20, 30]])
    sent = [warpnest.pack_shared(meshes[rank], u[rank], context=host) for rank in range(2)]
    for rank in range(2):
        warpnest.Plan(warpnest.gather_scatter, meshes[rank], u[rank], context=host)(u[rank])
        warpnest.unpack_shared(meshes[rank], sent[1 - rank], u[rank], context=host)
    np.testing.assert_array_equal(u, [[33, 33, 3], [33, 33, 30]])


def test_a_bad_numbering_or_field_is_refused(host: warpnest.Context) -> None:
    with pytest.raises(warpnest.ArgumentTypeError, match="numbers is float64"):
        warpnest.GlobalNumbering([1.5], context=host)
    with pytest.raises(warpnest.ArgumentError, match=r"numbers\[1\] is -1"):
        warpnest.GlobalNumbering([1, -1], context=host)
    with pytest.raises(warpnest.ArgumentError, match="has 3 elements, but the numbering has 2"):
        warpnest.gather_scatter(warpnest.GlobalNumbering([1, 1], context=host), np.ones(3), context=host)


def test_an_update_takes_ratios_and_runs_as_a_plan(host: warpnest.Context) -> None:
    x, r, p, diagonal = arrays = np.random.default_rng(2).standard_normal((4, 9))
    old_x, _, old_p, _ = arrays.copy()
    top, bottom, dot = np.array(3.0), np.array(4.0), np.empty(())
    steps = Step(p, x, alpha=Ratio(top, bottom, -1)), Step(r, p, beta=top, factor=diagonal)
    warpnest.Plan(warpnest.update, *steps, dot=dot, weight=r, context=host)(*steps, dot=dot, weight=r)
    np.testing.assert_allclose(x, old_x - 0.75 * old_p, rtol=1e-14)
    np.testing.assert_allclose(p, diagonal * r + 3 * old_p, rtol=1e-14)
    np.testing.assert_allclose(dot, np.sum(r * p * p), rtol=1e-14)


def test_a_bad_update_is_refused(host: warpnest.Context) -> None:
    x, y = np.ones((2, 3))
    with pytest.raises(warpnest.ArgumentError, match="0 steps came"):
        warpnest.update(context=host)
    with pytest.raises(warpnest.ArgumentError, match="beta1 has 3 elements"):
        warpnest.update(Step(x, y), Step(x, y, beta=x), context=host)
    with pytest.raises(warpnest.ArgumentError, match="result is 3, but must have one element"):
        warpnest.update(Step(x, y), dot=np.ones(3), context=host)
    np.testing.assert_array_equal(y, 1)
