import gc

import pytest
import warpnest

CONTRACTIONS = [
    ("ij,jk->ik", [(2, 3), (3, 2)]),
    ("...ij,...j", [(2, 1, 2, 3), (2, 3)]),
    ("ii->", [(3, 3)]),
    ("iji,jk->k", [(2, 3, 2), (3, 2)]),
    ("ij,k->", [(2, 3), (2,)]),
    ("ij,ij->i", [(2, 1), (1, 3)]),
    ("a,ab,b,->ba", [(2,), (2, 3), (3,), ()]),
    ("ij,j->i", [(2, 0), (0,)]),
]


def leaves(torch, shapes, dtype="float64"):
    torch.manual_seed(0)
    return [torch.randn(shape, dtype=getattr(torch, dtype), requires_grad=True) for shape in shapes]


def check_two_derivatives(torch, function, inputs):
    assert torch.autograd.gradcheck(function, inputs)
    assert torch.autograd.gradgradcheck(function, inputs)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(("subscripts", "shapes"), CONTRACTIONS)
def test_einsum_has_two_derivatives(host, torch, subscripts, shapes, dtype):
    def function(first, *others):
        return warpnest.einsum(subscripts, first.conj(), *others, alpha=2, context=host)

    inputs = leaves(torch, shapes, dtype)
    torch.testing.assert_close(function(*inputs), 2 * torch.einsum(subscripts, inputs[0].conj(), *inputs[1:]))
    check_two_derivatives(torch, function, inputs)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("shapes", [[(2, 2, 3), (3, 2)], [(1, 2, 3), (2, 3, 1)], [(3,), (2, 1, 3, 2)], [(3,), (3,)]])
def test_matmul_has_two_derivatives(host, torch, shapes, dtype):
    check_two_derivatives(torch, lambda a, b: warpnest.matmul(a, b, context=host), leaves(torch, shapes, dtype))


@pytest.mark.parametrize(
    ("count", "shape", "scale_rank"),
    [(1, (2, 1, 3), 3), (9, (3, 2, 1, 3), 3), (1, (3, 2, 1, 3), 3), (9, (3, 2, 2, 1, 3), 3), (9, (3, 2, 2, 1, 3), 4)],
)
def test_a_field_sum_has_two_derivatives(host, torch, count, shape, scale_rank):
    weights, *inputs = leaves(torch, [(count, 2, 2, 1, 3), shape, shape[-scale_rank:]])
    tables = warpnest.FieldTables(weights.detach(), odd=[(0, 0, n % 4 < 2) for n in range(count)], context=host)
    check_two_derivatives(torch, lambda m, scale: warpnest.field_sum(tables, m, scale=scale, context=host), inputs)


def test_a_factor_gets_its_gradient(host, torch):
    alpha = torch.tensor([2.0], requires_grad=True)
    warpnest.einsum("i->", torch.ones(3), alpha=alpha, context=host).backward()
    assert alpha.grad == 3


def test_the_backward_pass_keeps_its_context_and_tables(torch):
    context, m = warpnest.Context.reference(), torch.ones(1, 2, requires_grad=True)
    total = warpnest.field_sum(warpnest.FieldTables([torch.ones(1, 2)], context=context), m, context=context).sum()
    del context
    gc.collect()
    total.backward()
    assert m.grad.tolist() == [[2, 2]]


def test_a_gradient_is_never_dropped(host, torch):
    x, plain = torch.ones(2, 2, requires_grad=True), torch.ones(2, 2)
    for call in (
        lambda: warpnest.sum(x, context=host),
        lambda: warpnest.fill(x, 0, context=host),
        lambda: warpnest.einsum("ij", x, out=plain, context=host),
        lambda: warpnest.FieldTables([x], context=host),
        lambda: warpnest.Plan(warpnest.matmul, x, x, context=host)(x, x),
    ):
        with pytest.raises(warpnest.GradientError, match="requires a gradient"):
            call()
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(plain, plain)
        for call in (lambda: warpnest.sum(dual, context=host), lambda: warpnest.matmul(dual, plain, context=host)):
            with pytest.raises(warpnest.GradientError):
                call()
    with torch.no_grad():
        assert warpnest.sum(x, context=host) == 4


@pytest.mark.parametrize("dynamic", [False, True])
def test_the_operators_compile_into_one_graph(host, torch, dynamic):
    tables = warpnest.FieldTables.demag((3, 2, 1), context=host)

    def energy(m, a):
        h = warpnest.torch.field_sum(tables, warpnest.torch.matmul(m, a, context=host), context=host)
        return warpnest.torch.einsum("p...i,p...i,jj->...", m, h, a, context=host).sum()

    inputs = leaves(torch, [(3, 2, 3), (3, 3)])
    compiled = torch.compile(energy, fullgraph=True, dynamic=dynamic, backend="aot_eager")
    torch.testing.assert_close(*(torch.autograd.grad(function(*inputs), inputs) for function in (compiled, energy)))


def test_the_operators_pass_pytorchs_own_checks(host, torch):
    a, b = leaves(torch, [(2, 3), (3, 3)], "complex128")
    for operator, arguments in (
        (torch.ops.warpnest.einsum, ("ij,jj->ji", [a, b], 1, host._number)),
        (torch.ops.warpnest.matmul, (a, b, "strict", host._number)),
    ):
        assert set(torch.library.opcheck(operator, arguments).values()) == {"SUCCESS"}


def test_the_transforms_of_torch_func_are_refused(host, torch):
    def slope(x):
        return torch.func.grad(lambda y: (y * warpnest.torch.einsum("i,i", x, x, context=host)).sum())(torch.ones(3))

    with pytest.raises(warpnest.GradientError, match="torch.func"):
        torch.func.jvp(slope, (torch.ones(3),), (torch.ones(3),))


@pytest.mark.filterwarnings("ignore")
def test_a_trace_records_the_work_or_is_refused(host, torch):
    from torch.fx.experimental.proxy_tensor import make_fx

    for trace in (torch.jit.trace, lambda function, x: make_fx(function)(x)):
        assert trace(lambda x: warpnest.einsum("i->", x, context=host), torch.ones(3))(3 * torch.ones(3)) == 9
        with pytest.raises(warpnest.GradientError, match="being traced"):
            trace(lambda x: warpnest.sum(x, context=host), torch.ones(3))


def test_a_16_bit_sum_is_scaled_before_it_is_rounded(host, torch):
    x = torch.full((1000,), 100.0, dtype=torch.half, requires_grad=True)
    total = warpnest.einsum("i->", x, alpha=1e-3 + 0j, context=host)
    assert total == 100 and total.dtype == torch.half and total.requires_grad
