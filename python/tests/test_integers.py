"""Integers and booleans: operators give NumPy's bits, and expressions are exact or refused."""

import copy
import io
import operator
import pickle

import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import gossamer
import gossamer.dask as gd
from gossamer import Matrix, evaluate
from support import AXES, FORMATS, INTEGERS, RANDOMS, cells, from_arrays, random_sparse

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
COUNTS = sp.csr_array(np.full((1, 1001), 30_001, "int16"))
TOTAL = 30_031_001  # float32 has only even numbers here.


def refused():
    return pytest.raises(ValueError, match=r"2\*\*53.*astype")


def exactly(result, place=None):
    """As Python's ints, which compare without rounding."""
    if isinstance(result, Matrix):
        result = cells(result)
    elif place and not isinstance(result, float):
        result = place.host(result)
    return np.vectorize(int, [object])(result).tolist()


def full_range(random, shape, dtype, form="csr"):
    """Every bit is in use, and the ends of the range are common."""
    a = random_sparse(random, shape, dtype, form)
    if dtype != "bool":
        limits = np.iinfo(dtype)
        anywhere = random.integers(limits.min, limits.max, a.data.shape, dtype, endpoint=True)
        ends = random.choice(np.array([limits.min, limits.max, limits.max - 1], dtype), a.data.shape)
        a.data = np.choose(random.integers(0, 3, a.data.shape), [a.data, anywhere, ends])
    return a


def check(place, result, expected):
    place.check(result.toarray() if isinstance(result, (Matrix, gossamer.Vector)) else result, expected)


TYPES = st.sampled_from(["int64", "uint64", "int64", "uint64", *INTEGERS])
CELLWISE = [
    "add",
    "subtract",
    "multiply",
    "floor_divide",
    "remainder",
    "minimum",
    "maximum",
    "less",
    "equal",
    "greater_equal",
]


@pytest.mark.parametrize("name", CELLWISE)
@settings(max_examples=25)
@given(RANDOMS, TYPES, TYPES, FORMATS)
def test_operators_have_numpy_s_bits(place, name, random, dtype, other, form):
    x, y = full_range(random, (4, 6), dtype, form), full_range(random, (4, 6), other, "scrambled")
    (a, b), (x, y), apply = (from_arrays(place, z) for z in (x, y)), (x.toarray(), y.toarray()), getattr(np, name)
    is_float = np.result_type(dtype, other).kind == "f" and name in ("floor_divide", "remainder")
    assume(not is_float and (name, dtype, other) != ("subtract", "bool", "bool"))
    check(place, apply(a, b), apply(x, y))
    check(place, apply(a, place.dense(y[:, :1])), apply(x, y[:, :1]))
    check(place, apply(a, Matrix(place.dense(y[:1]))), apply(x, y[:1]))
    check(place, apply(y.max(), a), apply(y.max(), x))


@given(RANDOMS, TYPES, FORMATS, AXES)
def test_products_and_reductions_have_numpy_s_bits(place, random, dtype, form, axis):
    x, y = full_range(random, (4, 6), dtype, form), full_range(random, (6, 4), dtype, "scrambled")
    (a, b), (x, y) = (from_arrays(place, z) for z in (x, y)), (x.toarray(), y.toarray())
    for result in (a @ b, a @ place.dense(y), place.dense(x) @ b, (b.T @ a.T).T):
        check(place, result, x @ y)
    check(place, gossamer.add(a, b.T, 3, 2), 3 * x + 2 * y.T)
    check(place, a**5, x**5)
    check(place, abs(a), abs(x))
    check(place, a.diagonal(1), x.diagonal(1))
    for name in ("sum", "min", "max", "argmax"):
        result = getattr(a, name)(axis)
        if axis is None:
            assert (result if isinstance(result, int) else result.item()) == getattr(x, name)()
        else:
            check(place, result, getattr(x, name)(axis))
    a *= True if dtype == "bool" else 3
    check(place, a, x if dtype == "bool" else x * 3)


@given(RANDOMS, TYPES, FORMATS)
def test_every_copy_keeps_the_type_and_the_bits(place, tmp_path_factory, random, dtype, form):
    source = full_range(random, (4, 6), dtype, form)
    a, path = from_arrays(place, source), tmp_path_factory.getbasetemp() / "integers.npz"
    gossamer.write(path, a)
    derived = (+a, a.to("cpu"), a.to_bsr((3, 4)), a.T.to_bsr((2, 2)).T.tocsr(), a.tocsc(), copy.deepcopy(a))
    rebuilt = (pickle.loads(pickle.dumps(a)), gossamer.sort(a), gossamer.prune(a), gossamer.read(path))
    for same in (*derived, *rebuilt, Matrix(a.toarray())):
        np.testing.assert_array_equal(cells(same), source.toarray(), strict=True)


def test_a_list_keeps_all_64_bits():
    values = [2**63 + 1, 1]
    assert (
        exactly(Matrix([values], dtype="uint64"))
        == exactly(Matrix((values, ([0, 0], [0, 1])), dtype="uint64"))
        == [values]
    )


def test_an_integer_file_gives_integers():
    gossamer.write(file := io.StringIO(), COUNTS)
    assert "integer" in file.getvalue()
    for dtype in (None, "uint16"):
        a = gossamer.read(io.StringIO(file.getvalue()), dtype=dtype)
        np.testing.assert_array_equal(cells(a), COUNTS.toarray().astype(dtype or "int64"), strict=True)
    with pytest.raises(gossamer.FileError, match="int8 cannot hold"):
        gossamer.read(io.StringIO(file.getvalue()), dtype="int8")


def test_python_s_integers_must_fit_unless_they_are_compared():
    a = Matrix(np.array([[2**64 - 1, 0]], "uint64"))
    assert exactly(a == 2**64 - 1) == exactly(a > 2**64 - 2) == [[1, 0]]
    assert (a < 2**64).all()
    assert (a > -1).all()
    assert exactly(-a) == [[1, 0]]
    with pytest.raises(OverflowError, match="uint64"):
        a * -1


def test_a_sum_of_int16(place):
    a = place.matrix(COUNTS)
    assert evaluate("sum(A)", A=a) == evaluate("sum(x)", x=place.dense(COUNTS.data)) == a.sum() == TOTAL
    assert evaluate("mean(A)", A=a) == 30_001
    for result in (evaluate("rowSums(A)", A=a), evaluate("colSums(A)", A=a.T)):
        place.check(result, np.array([[TOTAL]], "float64"))
    assert exactly(evaluate("A %*% t(A)", A=a)) == [[30_001 * TOTAL]]


def test_asking_for_floats_gives_floats():
    for a in (Matrix(COUNTS).astype("float32"), Matrix(COUNTS, dtype="float32")):
        assert (a * 2**40).dtype == (a @ a.T).dtype == "float32"
    assert cells(Matrix([[2**53 + 1]], dtype="float64")) == 2**53


@pytest.mark.parametrize("integer", INTEGERS)
@pytest.mark.parametrize("real", ["float32", "float64", "complex64"])
def test_mixing_with_floats_follows_numpy(integer, real):
    whole, floats = np.eye(2, dtype=integer), np.eye(2, dtype=real)
    a, b = Matrix(whole), Matrix(floats)
    results = (a @ floats, floats @ a, b @ whole, a @ b, (a @ a) @ floats, a + b, a * floats[0, 0], gossamer.add(a, b))
    assert {result.dtype for result in results} == {np.result_type(integer, real)}
    assert ((a * 0.5).dtype, (a / 2).dtype, (a * 1j).dtype, (b * 2).dtype) == ("float64", "float64", "complex128", real)


@pytest.mark.parametrize("form", ["coo", "csr", "csc", "bsr"])
def test_true_twice_is_true(place, form):
    data, indices, indptr = np.array([True, True, False, True]), np.array([1, 1, 0, 0]), np.array([0, 3, 4])
    if form == "coo":
        source = sp.coo_array((data, (np.array([0, 0, 0, 1]), indices)), shape=(2, 2))
    else:
        source = getattr(sp, f"{form}_array")((data[:, None, None] if form == "bsr" else data, indices, indptr))
    expected = np.array([[0, 1], [1, 0]], "float32")
    a = from_arrays(place, source)
    assert a.format == ("csr" if form == "coo" else form)
    place.check(a.toarray(), expected.astype(bool))
    place.check(a.astype("float32").toarray(), expected)
    place.check(a @ place.dense(np.eye(2, dtype="float32")), expected)
    place.check(a.sum(axis=0), np.array([1, 1]))
    assert cells(Matrix(([True, True], ([0, 0], [0, 0])), shape=(1, 1), dtype="float64")) == 2  # as in SciPy


@pytest.mark.parametrize("value", [2**53 + 1, -(2**53) - 1, 2**63 - 1])
def test_an_expression_refuses_a_value_that_no_float_holds(place, value):
    x, one = place.dense(np.array([[value]])), place.matrix(sp.csr_array([[1]]))
    for text, b in (("A == B", x), ("A == B", Matrix(x)), ("A * B", value), (f"A < {value}", 0)):
        with refused():
            evaluate(text, A=one, B=b)
    assert place.host(one.astype("float64") @ x) == float(value)


def test_an_expression_refuses_only_what_could_round(place):
    a = place.matrix(sp.csr_array([[2**52, 0], [0, 3]]))
    assert exactly(evaluate("A %*% x", A=a, x=place.dense([[1], [2**51]])), place) == [[2**52], [3 * 2**51]]
    assert evaluate("sum(A) - 1", A=a) == 2**52 + 2
    assert evaluate("sqrt(sum(A^2))", A=a) == 2**52  # A float may round.
    for text in ("A %*% A", "A + A", "(A * 3 + 1) %% 2 / 2", "sum(A * A)"):
        with refused():
            evaluate(text, A=a)


def test_cancellation_does_not_hide_a_rounded_partial_sum():
    a = Matrix([[2**52, 2**52, 1, -(2**52), -(2**52)]])
    assert a @ np.ones(5, int) == a.sum() == 1
    for text in ("sum(A)", "rowSums(A)"):
        with refused():
            evaluate(text, A=a)


def test_python_ints_alone_are_exact_but_floats_take_any():
    with refused():
        evaluate("x + y", x=2**53, y=1)
    assert evaluate("sum(A * n^3)", A=np.ones(1), n=10**7) == 1e21
    assert cells(Matrix([[1]]) * 1e30) == cells(evaluate("A * 1e30", A=Matrix([[1]]))) == 1e30


def test_powers(place):
    bases = np.array([[3, -7, 10, 19]])
    a = place.matrix(sp.csr_array(bases))
    for exponent in (3, 7, 12):
        assert exactly(a**exponent) == (bases**exponent).tolist()
    assert exactly(a ** place.dense([33, 17, 15, 0]), place) == [[3**33, (-7) ** 17, 10**15, 1]]
    assert evaluate("max(A^-1)", A=a) == pytest.approx(1 / 3)


def test_out_must_hold_the_product(place):
    a, out = place.matrix(sp.csr_array([[2**60, 1], [1, 2], [3, 4]])), place.dense(np.full(3, -1))
    place.check(a.to_bsr((2, 2)).matvec(place.dense([1, 1]), rows=[1], out=out), np.array([-1, -1, 7]))
    place.check(a.matvec(place.dense([1, 1]), out=out), np.array([2**60 + 1, 3, 7]))
    with pytest.raises(TypeError, match="cannot hold a product of int64"):
        a.matvec(place.dense([1, 1]), out=place.dense(np.zeros(3, "float32")))


def test_integers_inside_a_float32_expression(place):
    a = place.matrix(sp.csr_array(np.array([[30_001]], "int16")))
    result = evaluate("(A * A) %% 7 * s", A=a, s=np.float32(0.5))
    np.testing.assert_array_equal(cells(result), np.float32([[30_001**2 % 7 / 2]]), strict=True)


def test_a_count_of_float32_cells(place):
    a = place.matrix(sp.csr_array(np.float32(0.1) * sp.eye_array(5001, dtype="float32")))
    assert evaluate("sum(A != 0.1)", A=a) == evaluate("sum(A != s)", A=a, s=0.1) == 5001 * 5000
    assert evaluate("sum(A < 1)", A=a) == 5001**2
    assert place.host(evaluate("rowSums(A < 1)", A=a)).dtype == "float32"


FORMULAS = {
    "A + B": operator.add,
    "A * B - A": lambda a, b: a * b - a,
    "A %*% t(B)": lambda a, b: a @ b.T,
    "(A * B) %% 1009": lambda a, b: a * b % 1009,
    "A^3 %/% 7": lambda a, b: a**3 // 7,
    "sum(A * B)": lambda a, b: (a * b).sum(),
    "colSums(A) * sum(B)": lambda a, b: a.sum(0, keepdims=True) * b.sum(),
    "t(A) %*% rowSums(B)": lambda a, b: a.T @ b.sum(1, keepdims=True),
}


@given(RANDOMS, FORMATS, st.sampled_from(list(FORMULAS)), st.sampled_from([3, 9, 14, 24, 27, 52]), st.booleans())
def test_any_result_is_exact_or_refused(random, form, text, bits, lazy):
    sources = [random_sparse(random, (6, 4), form=form).astype("int16" if bits < 16 else "int64") for _ in range(2)]
    for source in sources:
        source.data[...] = random.integers(-(2**bits), 2**bits, source.data.shape)
    expected = FORMULAS[text](*(source.astype("int64").toarray().astype(object) for source in sources))
    try:
        if lazy:
            result = gd.evaluate(text, A=gd.partition(sources[0], blocks=3), B=sources[1]).compute(scheduler="sync")
        else:
            result = evaluate(text, A=sources[0], B=sources[1])
    except ValueError as error:
        assert bits > 14
        assert "2**53" in str(error)
    else:
        assert exactly(result) == np.asarray(expected).tolist()


def test_partitioned_integers():
    a, ones = gd.partition(COUNTS.T, blocks=7), np.ones(1001, "int32")
    pieces = [dask.delayed(COUNTS.T[:500]), dask.delayed(COUNTS.T[500:])]
    joined = gd.from_delayed(pieces, heights=[500, 501], columns=1, dtype="int16")
    for same in (a, a.persist(), a.repartition([0, 3, 1001]), a.T.repartition([0, 1]).T, joined):
        for total in (gd.evaluate("sum(A)", A=same), same.T @ ones, da.from_array(ones, chunks=100) @ same):
            assert total.compute().item() == TOTAL
        assert exactly(gd.evaluate("t(A) %*% A", A=same).compute()) == [[30_001 * TOTAL]]
        assert same.dtype == same.compute().dtype == (same.T @ same).compute().dtype == "int16"
        mixed = same @ np.ones(1, "float32")
        assert mixed.dtype == mixed.compute().dtype == "float32"


def test_a_total_over_blocks_is_checked_too():
    a = gd.partition([[2**52], [2**52], [1]], blocks=3)
    assert (a.T @ np.ones(3, int)).compute().item() == 2**53 + 1
    for total in (gd.evaluate("sum(A)", A=a), gd.evaluate("t(A) %*% x", A=a, x=np.ones(3, int))):
        with refused():
            total.compute()
    floats = gd.partition(sp.eye_array(5001, dtype="float32"), blocks=2)
    assert gd.evaluate("sum(A < 2)", A=floats).compute().item() == 5001**2


@pytest.mark.parametrize("place", ["cupy_gpu"], indirect=True)
def test_cupys_floats_round_no_integer(place):
    with pytest.raises(ValueError, match="exact"):
        gossamer.Matrix(place.dense([[2**53 + 1]])).to_cupy()
