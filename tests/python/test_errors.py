import numpy as np
import pytest
import warpnest as wn

x, single = np.ones((2, 3)), np.ones((2, 3), np.float32)
frozen = np.broadcast_to(np.ones(2), 2)


def unequal(host, **changes):
    return wn.UnequalBatch(
        **{"m": 2, "n": 2, "k": [2, 2], "a_offsets": 0, "b_offsets": 0, "c_offsets": 0} | changes, context=host
    )


REFUSALS = [
    (ValueError, "b has 2 rows, but a has 3 columns", lambda host: wn.matmul(x, x, context=host)),
    (ValueError, "b has 1 rows, but a has 3 columns", lambda host: wn.matmul(x, np.ones(1), context=host)),
    (ValueError, "a has rank 0", lambda host: wn.matmul(np.ones(()), x, context=host)),
    (ValueError, "the index j has extent 2 in inputs[1]", lambda host: wn.einsum("ij,jk", x, x, context=host)),
    (ValueError, "has 2 inputs, but 1 came", lambda host: wn.einsum("ij,jk", x, context=host)),
    (ValueError, "no array came", lambda host: wn.einsum("", context=host)),
    (ValueError, "where only a letter", lambda host: wn.einsum("iα", x, context=host)),
    (ValueError, "inputs[1] is f32, but must be f64", lambda host: wn.einsum("ij,ij", x, single, context=host)),
    (ValueError, "out is f32, but must be f64", lambda host: wn.einsum("ij", x, out=single, context=host)),
    (ValueError, "out is read-only", lambda host: wn.sum(x, 1, out=frozen, context=host)),
    (ValueError, "out shares memory with", lambda host: wn.sum(x, 1, out=x[:, 0], context=host)),
    (ValueError, "but no out came", lambda host: wn.einsum("ij", x, beta=1, context=host)),
    (ValueError, "x is in host memory; move it to the GPU, or pass context=", lambda host: wn.sum(x)),
    (ValueError, "there is no axis -3 in x", lambda host: wn.sum(x, -3, context=host)),
    (ValueError, "has an axis twice", lambda host: wn.sum(x, (1, -1), context=host)),
    (ValueError, "no element to give", lambda host: wn.max(x[:0], 0, context=host)),
    (ValueError, "x is c128, but must be", lambda host: wn.max(x + 0j, context=host)),
    (ValueError, "has an imaginary part", lambda host: wn.einsum("ij", x, alpha=1j, context=host)),
    (ValueError, "alpha has 6 elements", lambda host: wn.einsum("ij", x, alpha=x, context=host)),
    (ValueError, "not a whole number", lambda host: wn.fill(np.empty(1, np.int32), 2**31, context=host)),
    (
        ValueError,
        "precision is 'half', but must be one of",
        lambda host: wn.matmul(x, x.T, precision="half", context=host),
    ),
    (ValueError, "x cannot be read through DLPack", lambda host: wn.sum(x.astype(">f8"), context=host)),
    (ValueError, "x has rank 2", lambda host: wn.conv(single, single, context=host)),
    (ValueError, "first axis must count the 6", lambda host: wn.spectral.laplacian(x, x, x, context=host)),
    (ValueError, "products 0 and 1 overlap", lambda host: unequal(host, c_offsets=[0, 1])),
    (ValueError, "but there are 2 products", lambda host: unequal(host, c_offsets=[0, 4, 8])),
    (TypeError, "m is float64, but must be integers", lambda host: unequal(host, m=2.5)),
    (TypeError, "b is of type list, but must be an array", lambda host: wn.matmul(x, [1, 2, 3], context=host)),
    (TypeError, "x is uint8, but must be", lambda host: wn.sum(np.ones(2, np.uint8), context=host)),
    (TypeError, "alpha is of type NoneType", lambda host: wn.fill(x, None, context=host)),
    (TypeError, "would lose its mask", lambda host: wn.sum(np.ma.array(x), context=host)),
    (ValueError, "precision is 'low'", lambda host: wn.matmul(x[0], x[0], precision="low", context=host)),
    (ValueError, "a is 2x3, but its matrices must be square", lambda host: wn.linalg.inv(x, context=host)),
    (TypeError, "alpha is of type str", lambda host: wn.einsum("ij", x, alpha="2", context=host)),
    (TypeError, "subscripts is of type ndarray", lambda host: wn.einsum(x, x, context=host)),
    (TypeError, "context is of type str", lambda host: wn.sum(x, context="cpu")),
    (TypeError, "UnequalBatch, but must be a warpnest.Context", lambda host: wn.sum(x, context=unequal(host))),
    (TypeError, "must be a FieldTables", lambda host: wn.field_sum(unequal(host), x, context=host)),
    (wn.Error, "9 inputs came, and the limit is 8", lambda host: wn.einsum("ij" + ",ij" * 8, *[x] * 9, context=host)),
    (wn.Error, "the limit is 32", lambda host: wn.sum(np.ones((1,) * 33), context=host)),
    (wn.Error, "only describes", lambda host: wn.sum(x, context=wn.Context.described("t4"))),
]


@pytest.mark.parametrize(("kind", "cause", "call"), REFUSALS, ids=[cause for _, cause, _ in REFUSALS])
def test_a_wrong_call_names_its_cause_and_changes_nothing(host, kind, cause, call):
    with pytest.raises(kind) as raised:
        call(host)
    assert isinstance(raised.value, wn.Error)
    assert cause in str(raised.value)
    assert (x == 1).all() and (single == 1).all()


def test_no_memory_is_a_memory_error(host):
    long = np.broadcast_to(1.0, 2**28)
    with pytest.raises(MemoryError):
        wn.einsum("i,j", long, long, context=host)
    with pytest.raises(MemoryError):
        wn.FieldTables([np.broadcast_to(1.0, (2**28, 2**28))], context=host)


@pytest.mark.skipif(wn.Context.gpu_available(), reason="there is a GPU")
def test_without_a_gpu_the_error_names_the_reference_context():
    with pytest.raises(wn.Error, match="Context.reference"):
        wn.FieldTables([x])
