"""Seeded property tests against NumPy. The values are small integers, so every sum is exact."""

import numpy as np
import pytest
import warpnest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as shapes

INEXACT = [np.float32, np.float64, np.complex64, np.complex128, np.float16]
ORDERED = [np.float32, np.float64, np.float16, np.int32, np.int64]


@st.composite
def arrays(draw, shape, dtype):
    """With permuted axes, gaps and negative strides."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 2, -1])) for _ in shape]
    stored = [shape[axis] * abs(steps[axis]) for axis in order]
    parts = np.random.default_rng(draw(st.integers(0, 99))).integers(-2, 3, (2, *stored))
    whole = np.array(parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0], dtype)
    return whole.transpose(np.argsort(order))[*(slice(None, None, step) for step in steps), ...]


def widened(x):
    return x.astype(np.float32) if x.dtype == np.float16 else x


def assert_same(result, expected, dtype):
    assert type(result) is np.ndarray
    np.testing.assert_array_equal(result, np.asarray(expected).astype(dtype), strict=True)


@given(st.data(), st.sampled_from(INEXACT))
def test_einsum_agrees_with_numpy(host, data, dtype):
    extent = {letter: data.draw(st.sampled_from([0, 1, 2, 2, 3, 3])) for letter in "ijkA"}
    terms = data.draw(st.lists(st.text("ijkA", max_size=3), min_size=1, max_size=3))
    dots = data.draw(st.sampled_from(["", "..."]))
    leading = data.draw(shapes.mutually_broadcastable_shapes(num_shapes=len(terms), max_dims=2 if dots else 0))
    operands = [
        data.draw(arrays((*lead, *(extent[letter] for letter in term)), dtype))
        for lead, term in zip(leading.input_shapes, terms)
    ]
    used = data.draw(st.permutations(sorted(set("".join(terms)))))
    output = data.draw(st.sampled_from(["", *(f"->{''.join(used[:count])}{dots}" for count in range(len(used) + 1))]))
    subscripts = ",".join(dots + term for term in terms) + output
    expected = np.einsum(subscripts, *map(widened, operands))

    assert_same(warpnest.einsum(subscripts, *operands, context=host), expected, dtype)
    out = data.draw(arrays(expected.shape, dtype))
    expected = 2 * expected - widened(out)
    assert warpnest.einsum(subscripts, *operands, out=out, alpha=2, beta=-1, context=host) is out
    assert_same(out, expected, dtype)


@given(
    st.data(),
    st.sampled_from(INEXACT),
    shapes.mutually_broadcastable_shapes(signature=np.matmul.signature, max_dims=3, min_side=0, max_side=3),
)
def test_matmul_broadcasts_as_numpy_does(host, data, dtype, drawn):
    a, b = (data.draw(arrays(shape, dtype)) for shape in drawn.input_shapes)
    assert_same(warpnest.matmul(a, b, context=host), widened(a) @ widened(b), dtype)


@given(st.data(), shapes.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3), st.booleans())
def test_sums_agree_with_numpy(host, data, shape, keepdims):
    dtype = data.draw(st.sampled_from([*INEXACT, np.int32, np.int64]))
    x, y, w = (data.draw(arrays(shape, dtype)) for _ in range(3))
    options = {"axis": data.draw(st.none() | shapes.valid_tuple_axes(len(shape))), "keepdims": keepdims}
    on_host = options | {"reproducible": data.draw(st.booleans()), "context": host}

    assert_same(warpnest.sum(x, **on_host), x.sum(**options), x.sum().dtype)
    assert_same(warpnest.vdot(x, y, **on_host), np.sum(x.conj() * y, **options), dtype)
    assert_same(warpnest.vdot(x, y, weights=w, **on_host), np.sum(x.conj() * y * w, **options), dtype)
    if dtype in INEXACT:
        norm = np.sqrt(np.sum(np.abs(x.astype(complex)) ** 2, **options)).astype(x.real.dtype)
        np.testing.assert_allclose(warpnest.norm(x, **on_host), norm, rtol=2 * np.finfo(dtype).eps, strict=True)


@given(st.data(), st.sampled_from(ORDERED), shapes.array_shapes(max_dims=4, max_side=3), st.booleans())
def test_extrema_agree_with_numpy(host, data, dtype, shape, keepdims):
    x = data.draw(arrays(shape, dtype))
    if x.dtype.kind == "f" and data.draw(st.booleans()):
        x[x == 1] = np.nan
    options = {"axis": data.draw(st.none() | st.integers(-len(shape), len(shape) - 1)), "keepdims": keepdims}
    for name in ("min", "max", "argmin", "argmax"):
        expected = getattr(np, name)(x, **options)
        assert_same(getattr(warpnest, name)(x, **options, context=host), expected, expected.dtype)
    assert_same(warpnest.max_abs(x, **options, context=host), np.abs(x).max(**options), dtype)


def test_a_sum_of_int32_does_not_wrap_round(host):
    assert warpnest.sum(np.full(4, 2**30, np.int32), context=host) == 2**32


def test_a_16_bit_sum_may_keep_its_float32_result(host):
    assert warpnest.sum(np.ones(2049, np.float16), out=np.empty((), np.float32), context=host) == 2049


def test_segments_are_reduced_apart(host):
    x, offsets = np.array([1.0, 7.0, 3.0, 2.0]), np.array([0, 3, 3, 4], np.int32)
    assert warpnest.max(x, segments=offsets, context=host).tolist() == [7, -np.inf, 2]
    assert warpnest.argmax(x, segments=offsets, context=host).tolist() == [1, -1, 0]


def test_an_input_may_be_read_only_and_broadcast(host):
    x = np.broadcast_to(np.arange(3.0), (4, 3))
    assert warpnest.einsum("ij->j", x, context=host).tolist() == [0, 4, 8]


@pytest.mark.parametrize("alpha", [2, 2.0, 2 + 0j, np.float32(2), np.int8(2), np.array(2.0), np.array([2.0])])
def test_a_factor_is_any_number_or_an_array_of_one(host, alpha):
    assert warpnest.einsum("i->", np.ones(3), alpha=alpha, context=host) == 6


def test_fill_keeps_every_bit_of_an_integer(host):
    assert warpnest.fill(np.empty(1, np.int64), 2**62 + 1, context=host)[0] == 2**62 + 1


def test_axpby_converts_with_factors_of_the_wider_type(host):
    y = warpnest.axpby(np.ones(1, np.float32), np.full(1, np.nan), alpha=0.1, beta=0, context=host)
    assert y[0] == 0.1
