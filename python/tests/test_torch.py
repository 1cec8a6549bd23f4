import operator
import pickle

import numpy as np
import pytest
import scipy.sparse as sp

import gossamer
from support import poisson, random_sparse

torch = pytest.importorskip("torch")

from gossamer.torch import from_edge_index, spmm  # noqa: E402

# Forward mode loads parts of TorchScript, which warns.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def leaf(place, shape, dtype="float64"):
    random = np.random.default_rng(1)
    x = random.normal(size=shape) + (1j * random.normal(size=shape) if dtype == "complex128" else 0)
    return place.dense(x).requires_grad_()


@pytest.mark.parametrize("form", ["csr", "csc", "scrambled"])
@pytest.mark.parametrize(("dtype", "width"), [("float64", (2,)), ("float64", ()), ("complex128", (2,))])
def test_gradcheck_of_values_and_operand(torch_place, form, dtype, width):
    source = random_sparse(np.random.default_rng(0), (3, 4), dtype, form)
    a = torch_place.matrix(source)
    values, x = leaf(torch_place, a.nnz, dtype), leaf(torch_place, (4, *width), dtype)
    source.data = torch_place.host(values)
    np.testing.assert_allclose(torch_place.host(spmm(a, x, values)), source @ torch_place.host(x))
    assert a.nnz > 4
    assert torch.autograd.gradcheck(lambda x, values: spmm(a, x, values), (x, values), check_forward_ad=True)
    assert torch.autograd.gradgradcheck(lambda x, values: spmm(a, x, values), (x, values), fast_mode=True)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_gradcheck_of_the_operator(torch_place, dtype):
    a = torch_place.matrix(random_sparse(np.random.default_rng(0), (4, 4), dtype, "bsr"))
    x = leaf(torch_place, (4, 2))
    assert torch.autograd.gradcheck(lambda x: (a @ x, x.T @ a, x[:, 0] @ a.H), x, check_forward_ad=True)


def test_values_in_the_order_of_the_edges(torch_place):
    dense = torch_place.dense
    z, w = dense([1.0, 2]), dense([10.0, 20]).requires_grad_()
    a = from_edge_index(dense([[0, 1], [1, 0]]), (2, 2))
    for same in (a, a.astype("float64"), a.to("cpu").to(a.device), pickle.loads(pickle.dumps(a))):
        assert spmm(same, z, w).tolist() == [40, 10]
    assert spmm(a.T, z, w).tolist() == [20, 20]
    assert spmm(a, z, w, order="stored").tolist() == [20, 20]
    assert torch.autograd.grad(spmm(a, z, w)[0], w)[0].tolist() == [0, 2]


def test_repeated_edges_stay_apart(torch_place):
    dense = torch_place.dense
    a = from_edge_index(dense(np.array([[2, 0, 2], [1, 0, 1]], "int32")), (2, 3))
    assert a.toarray().tolist() == [[1, 0, 0], [0, 0, 2]]
    assert spmm(a, dense([1.0, 2, 3]), dense([10.0, 20, 40])).tolist() == [20, 150]
    assert spmm(from_edge_index(dense(np.zeros((2, 0), int)), (1, 1)), dense([1.0]), dense([])).tolist() == [0]


@pytest.mark.parametrize(
    ("edges", "error", "message"),
    [
        ([[3], [0]], ValueError, "source 3.*3 sources"),
        ([[0], [-1]], ValueError, "target -1"),
        ([[0, 1]], ValueError, r"shape \(2, edges\)"),
        ([[0.0], [1.0]], TypeError, "integers"),
    ],
)
def test_bad_edges(torch_place, edges, error, message):
    with pytest.raises(error, match=message):
        from_edge_index(torch_place.dense(edges), (2, 3))


@pytest.mark.parametrize(("row", "col"), [([1, 0], [0, 1]), ([0, 0], [1, 0]), ([0, 0, 1], [1, 1, 0])])
def test_values_of_reordered_coordinates_are_ambiguous(torch_place, row, col):
    source = sp.coo_array((np.ones(len(row)), (row, col)), shape=(2, 2))
    a, z, w = torch_place.matrix(source), torch_place.dense([1.0, 2]), torch_place.dense([10.0, 20])
    for same in (a, a.T, a.astype("float32"), pickle.loads(pickle.dumps(a)), torch_place.sparse(source)):
        with pytest.raises(ValueError, match="from_edge_index.*order='stored'"):
            spmm(same, z, w)
    in_order = source.tocsr()
    in_order.data[:] = 10, 20
    torch_place.check(spmm(a, z, w, order="stored"), in_order @ [1, 2])
    torch_place.check(spmm(torch_place.matrix(in_order.tocoo()), z, w), in_order @ [1, 2])


@pytest.mark.parametrize("form", ["coo", "csr"])
def test_a_sparse_tensor_gets_its_gradient(torch_place, form):
    a = torch_place.sparse(sp.csr_array([[1.0, 0], [2, 3]]).asformat(form)).requires_grad_()
    spmm(a, torch_place.dense([[10.0], [20.0]])).sum().backward()
    assert a.grad.to_dense().tolist() == [[10, 0], [10, 20]]


def test_an_infinite_gradient_reaches_only_its_own_entries(torch_place):
    values = torch_place.dense([1.0, 1.0]).requires_grad_()
    y = spmm(torch_place.matrix(sp.identity(2, format="csr")), torch_place.dense([2.0, 3.0]), values)
    y.backward(torch_place.dense([np.inf, 1.0]))
    assert values.grad.tolist() == [np.inf, 3]


def test_gradients_have_the_same_bits_every_time(torch_place):
    source = sp.random(2000, 300, 0.05, "csr", "float32", np.random.default_rng(0))

    def gradients():
        x, values = (leaf(torch_place, shape).float() for shape in ((300, 32), source.nnz))
        loss = spmm(torch_place.matrix(source), x, values).square().sum()
        return b"".join(torch_place.host(g).tobytes() for g in torch.autograd.grad(loss, (x, values)))

    assert len({gradients() for _ in range(4)}) == 1


def test_lazy_views_and_half_precision(torch_place):
    source, x = poisson(2).astype("float32"), np.arange(4) * (1 + 2j)
    a, tensor = torch_place.matrix(source), torch_place.dense(x)
    torch_place.check(a @ tensor.conj(), source @ x.conj())
    torch_place.check(a @ tensor.conj().imag, source @ -x.imag)
    torch_place.check((a @ tensor.cfloat().conj().imag.bfloat16()).float(), source @ -x.imag.astype("float32"))


def test_no_gradient_is_dropped_or_spoiled_in_silence(torch_place):
    a, x = torch_place.matrix(poisson(2)), leaf(torch_place, 4)
    tensor = torch_place.sparse(poisson(2)).requires_grad_()
    for call in (lambda: a * x, lambda: a.matvec(x, rows=[0]), lambda: gossamer.Matrix(tensor)):
        with pytest.raises(ValueError, match="no gradient"):
            call()
    saved = x.detach().clone()
    loss = (x * saved).sum()
    a.matvec(x.detach(), out=saved)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


@pytest.mark.parametrize("name", ["iadd", "isub", "imul", "itruediv", "ifloordiv", "imod", "ipow"])
def test_a_tensor_is_updated_in_place(torch_place, name):
    update, cells = getattr(operator, name), np.array([[1.0, 2], [4, 8]])
    y = torch_place.dense(np.full((2, 2), 3.0))
    assert update(y, torch_place.matrix(sp.csr_array(cells))) is y
    np.testing.assert_allclose(torch_place.host(y), update(np.full((2, 2), 3.0), cells))


def test_refusals(torch_place):
    a, x = torch_place.matrix(poisson(2)), leaf(torch_place, 4)
    with pytest.raises(ValueError, match="stores 12 entries"):
        spmm(a, x, x)
    with pytest.raises(TypeError, match="x must be a dense torch tensor"):
        spmm(a, np.ones(4))
    with pytest.raises(ValueError, match="meta"):
        a @ torch.empty(4, device="meta")
    with pytest.raises(TypeError, match="dense dimension"):
        gossamer.Matrix(torch.eye(2).to_sparse(1))


def test_a_large_product_on_the_cpu_is_an_ordinary_tensor():
    x = torch.ones(2, 2**12, requires_grad=True)
    a = gossamer.Matrix(np.ones((2**11, 2), "float32"))
    assert (a @ x.detach()).add_(1).eq(3).all()
    (a @ x).relu_().sum().backward()
    assert x.grad.eq(2**11).all()
