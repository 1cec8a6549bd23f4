"""What NumPy, SciPy, pandas and CuPy make of a matrix: each call gives the dense answer or raises."""

import contextlib
import inspect
import itertools
import operator
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import gossamer
import gossamer.dask
from gossamer import Matrix
from support import cells

CELLS = np.array([[1.0, 2], [3, 4]])
A = Matrix(CELLS)
# Not symmetric, and with absent cells, so that a wrong reading of an operator shows.
LEFT = np.array([[2.0, 0, 1], [-1, 3, 0], [0, 4, 5]])
RIGHT = np.array([[1.0, 2, 0], [0, 3, 1], [2, 0, 2]])
VECTOR = np.array([1.0, 2, 3])
NAMES = "add sub mul truediv floordiv mod pow matmul".split()
PLAIN = [getattr(operator, name) for name in (*NAMES, "lt", "le", "gt", "ge", "eq", "ne")]
OPERATORS = PLAIN + [getattr(operator, f"i{name}") for name in NAMES]
KINDS = {"local": Matrix, "dask": lambda x: gossamer.dask.partition(x, blocks=2)}


def densified(x):
    x = x.compute(scheduler="synchronous") if hasattr(x, "compute") else x
    x = x.toarray() if hasattr(x, "toarray") else x
    return x.get() if hasattr(x, "__cuda_array_interface__") else x


def assert_same(found, expected, call):
    if isinstance(expected, (list, tuple)):
        assert len(found) == len(expected), call
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, call)
    elif isinstance(expected, (np.dtype, type, str)):
        assert found == expected, call
    else:
        found, expected = np.asarray(densified(found)), np.asarray(densified(expected))
        assert found.dtype != object and found.shape == expected.shape, call
        np.testing.assert_allclose(found.astype(complex), expected.astype(complex), err_msg=str(call))


def answers(function, arguments, dense_arguments):
    """False if the call raises. Otherwise checks it against the dense one."""
    call = (function, *map(type, arguments))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            found = function(*arguments)
            found = list(found) if inspect.isgenerator(found) else found
        except Exception:
            return False
        try:
            expected = function(*dense_arguments)
        except Exception as error:
            # NumPy takes anything that has a dtype, but for its own arrays, where it wants one.
            assert "dtype from an array" in str(error), call
            return False
        if found is not None or expected is not None:
            assert_same(found, expected, call)
    return True


def test_dot_is_a_matrix_product():
    assert cells(np.dot(A, A)).tolist() == [[7, 10], [15, 22]]
    assert np.dot(A, [1, 10]).tolist() == [21, 43]
    assert np.dot(np.array([1, 10]), A).tolist() == [31, 42]
    assert cells(np.dot(2, A)).tolist() == [[2, 4], [6, 8]]


@pytest.mark.parametrize("form", ["csr", "csc", "bsr"])
def test_real_and_imaginary_parts(place, form):
    assert cells(np.imag(A * (1 + 2j))).tolist() == [[2, 4], [6, 8]]
    for dense in (LEFT + 1j * RIGHT, LEFT):
        a = place.matrix(sp.csr_array(dense).asformat(form))
        for view, expected in ((a, dense), (a.H, dense.conj().T)):
            place.check(np.real(view).toarray(), expected.real)
            place.check(np.imag(view).toarray(), expected.imag)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "call",
    [
        np.asarray,
        np.cumsum,
        np.cos,
        np.add.reduce,
        pd.Series,
        lambda a: np.array([a, a]),
        lambda a: np.array(a, dtype=object),
        lambda a: np.array_equal(a, a),
        lambda a: np.ones((2, 2)).dot(a),
        lambda a: pd.DataFrame(a, index=[0, 1], columns=[0, 1]),
        lambda a: sp.csr_array(CELLS).multiply(a),
    ],
)
def test_refusals_name_the_way_out(kind, call):
    with pytest.raises(TypeError, match="toarray"):
        call(KINDS[kind](CELLS))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("make", [sp.csr_matrix, sp.coo_matrix, np.matrix])
def test_a_star_that_means_a_matrix_product_is_refused(make):
    left = make([[1, 0], [0, 10]])
    with pytest.raises(TypeError, match="X @ A"):
        left * A
    assert densified(left @ A).tolist() == [[1, 2], [30, 40]]
    assert cells(A * left).tolist() == [[1, 0], [0, 40]]


@pytest.mark.parametrize("kind", KINDS)
def test_pandas_objects_are_arrays(kind):
    a = KINDS[kind](CELLS)
    assert densified(a @ pd.Series([1.0, 10])).tolist() == [21, 43]
    assert densified(a @ pd.Series([1, 10], index=["b", "a"], dtype="Int64")).tolist() == [21, 43]
    assert densified(a @ pd.DataFrame({"p": [1.0, 10], "q": [0, 1]})).tolist() == [[21, 2], [43, 4]]


def test_a_preconditioner_is_no_array():
    for call in (np.asarray, lambda m: np.dot(m, np.ones(2))):
        with pytest.raises(TypeError, match="solve"):
            call(gossamer.ilu0(A))


def test_other_calls_take_pandas_objects():
    series = pd.Series([1.0, 11])
    assert cells(Matrix(pd.DataFrame(CELLS))).tolist() == CELLS.tolist()
    assert A.matvec(series, rows=pd.Index([1])).tolist() == [0, 47]
    assert gossamer.solve_triangular(A, series).tolist() == [1, 2]


def test_a_dense_array_is_updated_in_place():
    y = alias = np.zeros((2, 2))
    y += A
    assert y is alias and y.tolist() == CELLS.tolist()
    y *= A.T
    y -= A
    assert alias.tolist() == [[0, 4], [3, 12]]
    z = np.ones((2, 2), complex)
    z += A * 1j
    np.testing.assert_array_equal(z, 1 + 1j * CELLS)
    with pytest.raises(TypeError, match="Cannot cast"):
        operator.iadd(np.zeros((2, 2), int), A / 2)
    with pytest.raises(ValueError, match="broadcast"):
        operator.iadd(np.zeros(2), A)


def array_functions():
    """Less those that take a path, a stream or a setting, or that ask about a Python object and not its cells."""
    others = {"info", "test", "show_config", "show_runtime", "errstate", "printoptions", "get_include", "vectorize"}
    others |= {"load", "loadtxt", "genfromtxt", "fromfile", "fromregex", "memmap", "from_dlpack"}
    for module in (np, np.linalg):
        for name in dir(module):
            if not (name.startswith(("_", "save", "set_", "seterr", "setbuf")) or name in others):
                function = getattr(module, name)
                if callable(function) and not inspect.isclass(function):
                    yield function


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scale", [1, 1 + 2j])
def test_every_numpy_function_agrees_or_raises(kind, scale):
    left, right = LEFT * scale, RIGHT
    a, b = KINDS[kind](left), KINDS[kind](right)
    functions, answered = list(array_functions()), set()
    for function in functions:
        cases = [((a,), (left,)), ((a, b), (left, right)), (([a, b],), ([left, right],))]
        for other in (right, VECTOR, 2):
            # A second argument may be written to.
            cases += [((a, np.copy(other)[()]), (left, np.copy(other)[()]))]
            cases += [((np.copy(other)[()], a), (np.copy(other)[()], left))]
        for arguments, dense in cases:
            if function in (np.bitwise_and, np.bitwise_or):  # These are `&` and `|`, which are logical.
                logical = np.logical_and if function is np.bitwise_and else np.logical_or
                with contextlib.suppress(TypeError):
                    assert_same(function(*arguments), logical(*dense), function)
            elif answers(function, arguments, [x.copy() if isinstance(x, np.ndarray) else x for x in dense]):
                answered.add(function)
    assert len(functions) > 350
    assert answered >= {np.dot, np.matmul, np.linalg.matmul, np.transpose, np.shape, np.ndim, np.result_type}
    assert kind == "dask" or answered >= {np.add, np.multiply, np.negative, np.conj, np.real, np.imag}


def try_operators(make, dense, a):
    """Gives the operators that answer with `make(dense)` on the left of LEFT's matrix, and on its right."""
    answered = set(), set()
    for function in OPERATORS:
        if answers(function, (make(dense.copy()), a), (dense.copy(), LEFT)):
            answered[0].add(function)
        # A matrix never changes, so its in-place operators are its plain ones.
        if function in PLAIN and answers(function, (a, make(dense.copy())), (LEFT, dense)):
            answered[1].add(function)
    return answered


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("family", ["array", "matrix"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"])
def test_every_scipy_operator_agrees_or_raises(kind, family, form):
    make, a = getattr(sp, f"{form}_{family}"), KINDS[kind](LEFT)
    on_left, on_right = try_operators(make, RIGHT, a)
    assert operator.matmul in on_left & on_right
    if kind == "local" and form == "csr":
        assert on_left & on_right >= {operator.add, operator.sub, operator.lt, operator.eq}
        assert (operator.mul in on_left) == (family == "array")
    for name, function in (("dot", np.dot), ("multiply", np.multiply), ("maximum", np.maximum), ("power", np.power)):
        with contextlib.suppress(TypeError, NotImplementedError):
            assert_same(getattr(make(RIGHT), name)(a), function(RIGHT, LEFT), name)


@pytest.mark.parametrize("kind", KINDS)
def test_scipy_functions_agree_or_raise(kind):
    a, source = KINDS[kind](LEFT), sp.csr_array(LEFT)
    one = (sp.tril, sp.triu, sp.find, sp.coo_array, sp.lil_array, sp.linalg.norm, sp.linalg.expm, sp.linalg.inv)
    for function in one:
        answers(function, (a,), (source,))
    for function in (sp.hstack, sp.vstack, sp.block_diag, lambda pair: sp.kron(*pair), lambda pair: sp.bmat([pair])):
        for pair in itertools.permutations((a, source)):
            answers(function, (list(pair),), ([source, source],))
    answers(sp.linalg.spsolve, (a, VECTOR), (source, VECTOR))
    assert kind == "dask" or answers(lambda a: sp.linalg.lsqr(a, VECTOR)[0], (a,), (source,))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("make", "dense"),
    [
        (pd.DataFrame, RIGHT),
        (pd.Series, VECTOR),
        (pd.Index, VECTOR),
        (pd.array, VECTOR),
        (np.asarray, RIGHT),
        (np.asarray, VECTOR),
        (np.ma.asarray, RIGHT),
    ],
)
def test_every_operator_of_pandas_and_numpy_agrees_or_raises(kind, make, dense):
    _, on_right = try_operators(make, dense, KINDS[kind](LEFT))
    assert operator.matmul in on_right or make in (pd.array, np.ma.asarray)


@pytest.mark.parametrize("place", ["cupy_gpu"], indirect=True)
def test_every_cupy_operator_agrees_or_raises(place):
    cupy, a = place.cupy, place.matrix(sp.csr_array(LEFT))
    for dense in (RIGHT, VECTOR):
        on_left, on_right = try_operators(place.dense, dense, a)
        assert on_left & on_right >= {operator.add, operator.mul, operator.matmul}
    for form in ("csr", "csc", "coo"):
        on_left, on_right = try_operators(lambda x, form=form: place.sparse(sp.csr_array(x).asformat(form)), RIGHT, a)
        assert operator.matmul in on_right and operator.mul not in on_left
    for name in ("asarray", "real", "imag", "sum", "transpose", "abs"):
        with contextlib.suppress(TypeError, ValueError, AttributeError):
            assert_same(getattr(cupy, name)(a), getattr(np, name)(LEFT), name)
    for name in ("dot", "matmul", "add", "multiply", "kron"):
        with contextlib.suppress(TypeError, ValueError, AttributeError):
            assert_same(getattr(cupy, name)(place.dense(RIGHT), a), getattr(np, name)(RIGHT, LEFT), name)
    with pytest.raises(ValueError, match="cuda:0.*cpu"):
        operator.iadd(np.zeros((3, 3)), a)
