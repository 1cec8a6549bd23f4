"""The operators of graph networks, each compared with gather and scatter in plain torch."""

import numpy as np
import pytest
import scipy.sparse as sp

import gossamer

torch = pytest.importorskip("torch")

from torch.testing import assert_close  # noqa: E402
from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402

from gossamer.torch import attention, from_edge_index, sddmm, softmax, spmm  # noqa: E402

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::FutureWarning", "ignore:The .grad attribute"
)

# Unsorted, with a repeated edge, a target without edges and a source without edges.
EDGES, SHAPE = [[3, 0, 3, 1, 4, 0, 1], [2, 0, 2, 0, 2, 3, 2]], (4, 5)
HALVES = [torch.float16, torch.bfloat16]


class Plain:
    def __init__(self, edges, rows):
        self.source, self.target = edges
        self.member = self.target == torch.arange(rows, device=edges.device)[:, None]

    def spmm(self, x, values, reduce):
        messages, member = values[..., None] * x[..., self.source, :], self.member.to(x.dtype)
        if reduce in ("sum", "mean"):
            return (member if reduce == "sum" else member / member.sum(1, True).clamp(min=1)) @ messages
        sign = 1 if reduce == "max" else -1
        candidates = torch.where(self.member[..., None], sign * messages[..., None, :, :], -torch.inf)
        return torch.where(self.member.any(1, True), sign * candidates.max(-2).values, 0)

    def sddmm(self, u, v):
        return (u[..., self.target, :] * v[..., self.source, :]).sum(-1)

    def softmax(self, values):
        return values.exp() / (values.exp() @ (self.target[:, None] == self.target).to(values.dtype))

    def attention(self, q, k, v):
        q, k, v = (x.transpose(-2, -3) for x in (q, k, v))
        return self.spmm(v, self.softmax(self.sddmm(q, k) / q.shape[-1] ** 0.5), "sum").transpose(-2, -3)


def aggregation(reduce):
    return lambda a, x, w: spmm(a, x, w, reduce), lambda plain, x, w: plain.spmm(x, w, reduce), [(5, 3), (7,)]


# Each has our function, the plain one, and the shapes of the operands.
OPERATORS = {
    **{reduce: aggregation(reduce) for reduce in ("sum", "mean", "max", "min")},
    "sddmm": (sddmm, Plain.sddmm, [(4, 3), (5, 3)]),
    "softmax": (softmax, Plain.softmax, [(7,)]),
    "attention": (attention, Plain.attention, [(4, 2, 2), (5, 2, 2), (5, 2, 1)]),
}


def numbers(place, shapes):
    random = np.random.default_rng(0)
    return [place.dense(random.normal(size=shape)) for shape in shapes]


def functions(place, name):
    """Ours and the plain one, as functions of the tensors alone, and tensors for them."""
    ours, theirs, shapes = OPERATORS[name]
    edges = place.dense(EDGES)
    a, plain = from_edge_index(edges, SHAPE), Plain(edges, SHAPE[0])
    return lambda *x: ours(a, *x), lambda *x: theirs(plain, *x), numbers(place, shapes)


def with_gradients(function, *arguments):
    leaves = [x.detach().requires_grad_() for x in arguments]
    y = function(*leaves)
    # Small whole numbers, which are the same in every type.
    gradient = (torch.arange(y.numel(), device=y.device) % 5 - 2).reshape(y.shape).to(y.dtype)
    return y, *torch.autograd.grad(y, leaves, gradient)


@pytest.mark.parametrize("name", OPERATORS)
def test_results_and_derivatives(torch_place, name):
    ours, plain, operands = functions(torch_place, name)
    assert_close(with_gradients(ours, *operands), with_gradients(plain, *operands))
    leaves = [x.requires_grad_() for x in operands]
    assert torch.autograd.gradcheck(ours, leaves, check_forward_ad=True, check_batched_grad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(ours, leaves, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("name", OPERATORS)
def test_batches_broadcast(torch_place, name):
    ours, plain, operands = functions(torch_place, name)
    for batches in ([(2,), (2,), (2,)], [(3,), (), ()], [(), (1,), (3,)], [(2, 1), (3,), ()], [(0,), (), ()]):
        batched = numbers(torch_place, [(*batch, *x.shape) for batch, x in zip(batches, operands, strict=False)])
        assert_close(with_gradients(ours, *batched), with_gradients(plain, *batched))


def each_batched_alone(function, *x):
    """vmap over one operand at a time, along its last dimension, around an operand with a batch of its own."""
    x = (torch.stack((x[0], x[0].cos())), *x[1:])
    return [
        torch.vmap(function, tuple(-1 if j == k else None for j in range(len(x))))(
            *x[:k], torch.stack((x[k], -x[k], x[k] * 2), -1), *x[k + 1 :]
        )
        for k in range(len(x))
    ]


def loss(function):
    return lambda *x: function(*x).sin().sum()


TRANSFORMS = {
    "vmap": each_batched_alone,
    "per_sample_gradients": lambda f, *x: torch.vmap(torch.func.grad(loss(f), tuple(range(len(x)))))(
        *(torch.stack((y, y.cos())) for y in x)
    ),
    "jvp": lambda f, *x: torch.func.jvp(f, x, tuple(y.cos() for y in x)),
    "hessian": lambda f, *x: torch.func.hessian(loss(f), tuple(range(len(x))))(*x),
    "jacrev_of_jacfwd": lambda f, *x: torch.func.jacrev(torch.func.jacfwd(loss(f)))(*x),
}


@pytest.mark.parametrize("name", ["mean", "max", "sddmm", "softmax", "attention"])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_transforms(torch_place, name, transform):
    ours, plain, operands = functions(torch_place, name)
    assert_close(TRANSFORMS[transform](ours, *operands), TRANSFORMS[transform](plain, *operands))


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = {}

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        if operator.namespace == "gossamer":
            self.calls.setdefault(operator, arguments)
        return operator(*arguments, **(options or {}))


@pytest.mark.parametrize(("name", "count"), [("max", 3), ("softmax", 2), ("attention", 2)])
def test_the_operators_pass_torchs_own_checks(torch_place, name, count):
    ours, _, operands = functions(torch_place, name)
    with Recorder() as recorder:
        with_gradients(ours, *operands)
    assert len(recorder.calls) == count
    for operator, arguments in recorder.calls.items():
        differentiable = not operator.__name__.startswith("attention_backward")
        leaves = [
            x.detach().requires_grad_(differentiable) if torch.is_tensor(x) and x.is_floating_point() else x
            for x in arguments
        ]
        assert set(torch.library.opcheck(operator, leaves).values()) == {"SUCCESS"}


def assert_within_one_rounding(found, exact):
    limits = torch.finfo(found.dtype)
    slack = max(exact.abs().max().item() * 2e-5, limits.smallest_normal * limits.eps / 2)
    assert_close(found.double(), exact, rtol=limits.eps / 2, atol=slack)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", OPERATORS)
def test_half_precision_rounds_once(torch_place, name, dtype):
    ours, plain, operands = functions(torch_place, name)
    operands = [x.to(dtype) for x in operands]
    found, exact = with_gradients(ours, *operands), with_gradients(plain, *(x.double() for x in operands))
    assert {x.dtype for x in found} == {dtype}
    # The gradient of a softmax starts from its rounded result, as torch's does.
    for pair in list(zip(found, exact, strict=True))[: 1 if name == "softmax" else None]:
        assert_within_one_rounding(*pair)


def test_a_row_of_a_million_entries(torch_place):
    random, count = np.random.default_rng(0), 1_000_000
    sources = torch_place.dense(random.integers(0, 100, count))
    a = from_edge_index(torch.stack((sources, torch.ones_like(sources))), (2, 100))
    times = sources.bincount().double()
    for dtype in HALVES:
        x, q = (torch_place.dense(random.random((rows, 8)) / 10).to(dtype) for rows in (100, 2))
        exact = x.double()
        assert_within_one_rounding((a @ x)[1], times @ exact)
        assert_within_one_rounding((a @ x[:, 0])[1], times @ exact[:, 0])
        assert_within_one_rounding(spmm(a, x, reduce="mean")[1], times @ exact / count)
        weights = (exact @ q[1].double() * 100 + times.log()).softmax(0)
        assert_within_one_rounding(attention(a, q, x, x, scale=100)[1], weights @ exact)
        scores = x[:, 0][sources] * 50
        assert_within_one_rounding(softmax(a, scores), scores.double().softmax(0))
    assert torch.equal(spmm(a, x, reduce="max"), torch.stack((0 * x[0], x.amax(0))))


def test_gradients_have_the_same_bits_every_time(torch_place):
    random = np.random.default_rng(0)
    edges = torch_place.dense((300 * random.random((2, 20_000)) ** 3).astype(int))
    operands = [x.float() for x in numbers(torch_place, [(300, 2, 16), (20_000,)])]

    def network(x, w):
        a = from_edge_index(edges, (300, 300))
        y = attention(a, x, x, x).flatten(1)
        return spmm(a, spmm(a, y, softmax(a, sddmm(a, y, y) + w), "max"), w, "mean")

    first = with_gradients(network, *operands)
    for _ in range(3):
        assert all(map(torch.equal, with_gradients(network, *operands), first))


def test_a_plan_changes_no_bit(torch_place):
    random, nodes = np.random.default_rng(0), 70_000
    labels, targets = random.permutation(nodes), np.repeat(np.arange(nodes), 8)
    sources = targets // 50 * 50 + random.integers(0, 50, len(targets))
    a = from_edge_index(torch_place.dense(labels[np.array([sources, targets])]), (nodes, nodes))
    x = torch.ones(128, dtype=torch.bfloat16, device=a.device) * numbers(torch_place, [(nodes, 1)])[0].bfloat16()
    results = [a @ x for _ in range(4)] + [spmm(a, x, x.new_ones(a.nnz))]
    assert a._view.storage.has_kept(("pattern's plan", False, False))
    assert all(torch.equal(y, results[0]) for y in results)


@pytest.mark.parametrize("stored", ["int16", "float32", "complex64"])
def test_a_product_is_the_same_after_many_calls(torch_place, stored):
    dense = np.array([[1, 0, 2, 0], [0, 0, 0, 0], [3, -1, 0, 4]]) * (1j if stored == "complex64" else 1)
    a = torch_place.matrix(sp.csr_array(dense.astype(stored)))
    x = numbers(torch_place, [(4, 4)])[0]
    for operand in (x.bfloat16(), x.float().T, x[:, :0], x[0].float(), (x * 1j).cfloat(), (x * 1j).cfloat().conj()):
        first, *later = (with_gradients(a.matvec, operand) for _ in range(11))
        torch.testing.assert_close(later, [first] * 10, rtol=0, atol=0)
    for _ in range(11):
        with pytest.raises(ValueError, match="4 columns meet 3 rows"):
            a @ x[:3].half()


def test_integers_with_duplicates_through_many_products(torch_place):
    a = from_edge_index(torch_place.dense([[0, 0, 1, 0, 1], [0, 0, 0, 1, 1]]), (2, 2))
    integers = gossamer.Matrix((torch_place.dense([1, 1, 1, 1, 1]), a.indices, a.indptr), shape=(2, 2))
    x = torch_place.dense([[1.0], [10.0]]).bfloat16()
    for _ in range(10):
        assert (integers @ x).tolist() == [[12], [11]]
        assert sddmm(integers, x, x).tolist() == [1, 1, 10, 10, 100]


def test_well_filled_tiles_give_the_same_bits_from_the_first_product(torch_place):
    random, nodes = np.random.default_rng(0), 20_000 if torch_place.dense([0]).is_cuda else 160
    source = sp.kron(sp.identity(nodes // 16), random.normal(size=(16, 16)), "csr").astype("float32")
    a, x = torch_place.matrix(source), torch_place.dense(random.normal(size=(nodes, 64))).bfloat16().requires_grad_()
    results = [(y := a @ x, torch.autograd.grad(y, x, x)[0]) for _ in range(10)]
    assert all(torch.equal(y, first) for pair in results for y, first in zip(pair, results[0], strict=True))
    assert torch.equal(spmm(a, x, torch_place.dense(source.data)), results[0][0])
    for found, factor in zip(results[0], (source, source.T), strict=True):
        expected = factor @ torch_place.host(x.float())
        np.testing.assert_allclose(torch_place.host(found.float()), expected, rtol=2**-8, atol=1e-5)


@pytest.mark.parametrize("form", ["csr", "csc", "bsr", "shared", "integers"])
def test_a_half_product_keeps_its_type(torch_place, form):
    dense = np.array([[257.0, 0, 2, 0], [0, 0, 0, 0], [3, -1, 0, 4]], "int16" if form == "integers" else "float32")
    source = sp.csr_array(dense).asformat(form if form in ("csc", "bsr") else "csr")
    a, exact = torch_place.matrix(source, copy=form != "shared"), torch_place.dense(dense).double()
    x = numbers(torch_place, [(4, 3)])[0].bfloat16()
    for product in (lambda a, x: a @ x, lambda a, x: x @ a, lambda a, x: a @ x[:, 0], lambda a, x: a.T @ x.T):
        found, expected = (
            with_gradients(lambda x, f=product: f(a, x), x),
            with_gradients(lambda x, f=product: f(exact, x), x.double()),
        )
        assert {y.dtype for y in found} == {torch.bfloat16}
        for pair in zip(found, expected, strict=True):
            assert_within_one_rounding(*pair)
    batch = torch.stack((x, -x))
    assert_within_one_rounding(spmm(a, batch), exact @ batch.double())
    assert (a.astype("float64") @ x).dtype == torch.float64


def test_float32_values_beside_a_half_operand_get_a_float32_gradient(torch_place):
    ours, plain, (x, w) = functions(torch_place, "sum")
    y, of_x, of_w = with_gradients(ours, x.bfloat16(), w.float())
    assert (y.dtype, of_x.dtype) == (torch.bfloat16, torch.bfloat16)
    assert_close(of_w, with_gradients(plain, x.bfloat16().double(), w)[2].float())


def test_autocast(torch_place):
    a = from_edge_index(torch_place.dense(EDGES), SHAPE)
    x, u, w = (y.float() for y in numbers(torch_place, [(5, 3), (4, 3), (7,)]))

    def calls(x, u):
        return a @ x, u.T @ a, spmm(a, x, w, "max"), sddmm(a, u, x), attention(a, u, x, x)

    with torch.autocast(x.device.type, torch.bfloat16):
        found = calls(x, u)
        assert softmax(a, w.bfloat16()).dtype == torch.float32
        assert {y.dtype for y in calls(x.double(), u.double())} == {torch.float64}
    assert_close(found, calls(x.bfloat16(), u.bfloat16()), rtol=0, atol=0)


@pytest.mark.parametrize("reduce", ["sum", "mean", "amax", "amin"])
def test_reductions_of_a_matrixs_own_values_are_torchs(torch_place, reduce):
    source = sp.csr_array([[1.0, 0, -2, 0], [0, 0, 0, 0], [3, -1, 0, 4]])
    x = numbers(torch_place, [(4, 2)])[0]
    tensor = gossamer.Matrix(source).to_torch()
    expected = with_gradients(lambda x: torch.sparse.mm(tensor, x.cpu(), reduce).to(x.device), x)
    for a in (torch_place.matrix(source), torch_place.matrix(source.tocsc()), torch_place.sparse(source)):
        assert_close(with_gradients(lambda x, a=a: spmm(a, x, reduce=reduce), x), expected)
    assert_close(torch.sparse.mm(torch_place.matrix(source), x, reduce), expected[0])


def test_a_transpose_keeps_the_order_of_the_edges(torch_place):
    edges = torch_place.dense(EDGES)
    a = from_edge_index(edges.flip(0), SHAPE[::-1]).T
    for name, (ours, _, _) in OPERATORS.items():
        _, plain, operands = functions(torch_place, name)
        assert_close(with_gradients(lambda *x, f=ours: f(a, *x), *operands), with_gradients(plain, *operands))


def test_attention_is_scaled_as_torchs_and_survives_large_scores(torch_place):
    a = torch_place.matrix(sp.csr_array(np.tri(6)))
    q, k, v = numbers(torch_place, [(6, 2, 4)] * 3)
    for factor, scale in ((1, None), (1e4, 0.3)):
        heads_first = (x.transpose(0, 1) for x in (q * factor, k, v))
        expected = torch.nn.functional.scaled_dot_product_attention(*heads_first, is_causal=True, scale=scale)
        assert_close(attention(a, q * factor, k, v, scale=scale), expected.transpose(0, 1))


def test_attentions_gradients_survive_large_scores(torch_place):
    a = from_edge_index(torch_place.dense(EDGES), SHAPE)
    q, k, v = (x.detach().bfloat16() for x in numbers(torch_place, [(4, 2, 32), (5, 2, 32), (5, 2, 32)]))
    found, expected = (
        with_gradients(lambda v: attention(a, q.to(v.dtype), k.to(v.dtype), v, scale=100), v.to(dtype))
        for dtype in (torch.bfloat16, torch.float64)
    )
    for pair in zip(found, expected, strict=True):
        assert_within_one_rounding(*pair)


def test_values_and_a_vector(torch_place):
    ours, plain, (x, w) = functions(torch_place, "sum")
    expected = with_gradients(lambda x, w: plain(x[:, None], w)[:, 0], x[:, 0], w)
    assert_close(with_gradients(ours, x[:, 0], w), expected)


def test_complex_factors(torch_place):
    ours, plain, (u, v) = functions(torch_place, "sddmm")
    for pair in ((u + 1j * u.cos(), v), (u, v - 2j), (u * (1 + 1j), v + 1j)):
        assert_close(with_gradients(ours, *pair), with_gradients(plain, *pair))


@pytest.mark.parametrize("name", OPERATORS)
def test_a_graph_without_edges(torch_place, name):
    ours, _, shapes = OPERATORS[name]
    a = from_edge_index(torch_place.dense(np.zeros((2, 0), int)), SHAPE)
    operands = numbers(torch_place, [(0,) if shape == (7,) else shape for shape in shapes])
    y, *gradients = with_gradients(lambda *x: ours(a, *x), *operands)
    assert not any(x.any() for x in (y, *gradients))
    assert [x.shape for x in gradients] == [x.shape for x in operands]


def test_refusals(torch_place):
    a = from_edge_index(torch_place.dense(EDGES), SHAPE)
    u, v, w = numbers(torch_place, [(4, 3), (5, 3), (7,)])
    blocks = torch_place.matrix(sp.csr_array(np.ones(SHAPE))).to_bsr((2, 1))
    for error, message, call in (
        (ValueError, "reduce must be", lambda: spmm(a, v, reduce="prod")),
        (ValueError, r"x has shape \(4, 3\), but the matrix's 5 columns", lambda: spmm(a, u, reduce="max")),
        (ValueError, r"u has shape \(5, 3\), but the matrix's 4 rows", lambda: sddmm(a, v, v)),
        (ValueError, "one width, not 3 and 2", lambda: attention(a, u, v[:, :2], v)),
        (ValueError, "stores 7 entries", lambda: softmax(a, w[1:])),
        (ValueError, "not BSR", lambda: sddmm(blocks, u, v)),
        (ValueError, "but v is on meta", lambda: sddmm(a, u, v.to("meta"))),
        (TypeError, "complex numbers have no max", lambda: spmm(a, v * 1j, reduce="max")),
        (TypeError, "floating-point", lambda: softmax(a, w.long())),
        (TypeError, "a must be a Matrix.*from_edge_index", lambda: softmax(torch_place.dense(EDGES), w)),
        (TypeError, "to learn a scale", lambda: attention(a, u, v, v, scale=w[0])),
        (ValueError, r"heads.* not \[3, 2, 1\]", lambda: attention(a, u[..., None], v[:, :2, None], v[:, :1, None])),
    ):
        with pytest.raises(error, match=message):
            call()
    offsets, indices, _, edges = a._view.storage.tensors
    with pytest.raises(ValueError, match="is 7"):
        torch.ops.gossamer.softmax(w, offsets, indices, edges + 1, SHAPE, False)
