"""The functions of scipy.sparse that build matrices, against SciPy."""

import io
import runpy
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gossamer
from support import ALL_DTYPES, FORMATS, RANDOMS, SIZES, random_sparse, whole_numbers
from test_indexing import on_host, operand

SMALL = st.integers(0, 5)
WANTED_FORMATS = st.sampled_from([None, "csr", "csc", "coo", "bsr"])


def check(place, result, expected, form=None):
    np.testing.assert_array_equal(on_host(place, result), expected.toarray(), strict=True)
    assert result.device == place.device
    assert result.format == form or form is None


def both(place, random, shape, dtype, form):
    matrix, dense = operand(place, random, shape, dtype, form)
    return matrix, sp.coo_array(dense)


@given(
    RANDOMS,
    *[st.lists(SMALL, min_size=1, max_size=3)] * 2,
    st.lists(st.tuples(ALL_DTYPES, FORMATS), min_size=1, max_size=2),
    WANTED_FORMATS,
)
def test_stacks(place, random, heights, widths, kinds, form):
    def block(i, j):
        if i > 0 and j > 0 and random.random() < 0.3:
            return None, None
        return both(place, random, (heights[i], widths[j]), *kinds[(i + j) % len(kinds)])

    pairs = [[block(i, j) for j in range(len(widths))] for i in range(len(heights))]

    def results(module, side):
        grid = [[pair[side] for pair in row] for row in pairs]
        yield module.block_array(grid, format=form)
        yield module.hstack(grid[0], form)
        yield module.vstack([row[0] for row in grid], form, "complex128")
        yield module.block_diag(grid[0], form)

    for result, expected in zip(results(gossamer, 0), results(sp, 1), strict=True):
        check(place, result, expected, form)


@given(RANDOMS, st.tuples(SMALL, SMALL), st.tuples(SMALL, SMALL), ALL_DTYPES, ALL_DTYPES, FORMATS, FORMATS)
def test_kron_and_kronsum(place, random, left, right, left_dtype, right_dtype, left_form, right_form):
    dtype = np.result_type(left_dtype, right_dtype)  # SciPy forgets it where an operand has no entries.
    (a, x), (b, y) = (
        both(place, random, left, left_dtype, left_form),
        both(place, random, right, right_dtype, right_form),
    )
    check(place, gossamer.kron(a, b), sp.kron(x, y, "csr").astype(dtype))
    m, n = min(left), min(right)
    expected = sp.kronsum(x.tocsr()[:m, :m], y.tocsr()[:n, :n]).toarray()
    result = gossamer.kronsum(a[:m, :m], b[:n, :n])
    assert result.dtype == dtype
    np.testing.assert_array_equal(on_host(place, result), expected)


@given(RANDOMS, SIZES, SIZES, ALL_DTYPES, FORMATS, st.integers(-15, 15), WANTED_FORMATS)
def test_triangles_and_find(place, random, rows, columns, dtype, form, k, wanted):
    a, x = both(place, random, (rows, columns), dtype, form)
    check(place, gossamer.tril(a, k, wanted), sp.tril(x, k), wanted)
    check(place, gossamer.triu(a, k, wanted), sp.triu(x, k), wanted)
    for result, expected in zip(gossamer.find(a), sp.find(x), strict=True):
        np.testing.assert_array_equal(place.host(result), expected)


@given(RANDOMS, SIZES, SIZES, ALL_DTYPES, WANTED_FORMATS)
def test_diagonals(place, random, rows, columns, dtype, form):
    offsets = random.permutation(np.arange(-rows, columns + 1))[:3].tolist()
    lengths = [min(rows + min(k, 0), columns - max(k, 0)) for k in offsets]
    diagonals = [whole_numbers(random, random.choice([1, length, length + 2]), dtype) for length in lengths]
    options = {"offsets": offsets, "shape": (rows, columns), "dtype": dtype}
    result, expected = (
        gossamer.diags_array(list(map(place.dense, diagonals)), format=form, **options),
        sp.diags_array(diagonals, **options),
    )
    check(place, result, expected, form)
    assert result.nnz == expected.count_nonzero()
    options = {"k": offsets[0], "dtype": dtype}
    eye = gossamer.eye_array(rows, columns, device=place.device, **options)
    check(place, eye, sp.coo_array(np.eye(rows, columns, **options)))


def test_defaults_and_dense_operands():
    assert gossamer.diags_array([1, 2], offsets=-1).toarray().tolist() == [[0, 0, 0], [1, 0, 0], [0, 2, 0]]
    assert gossamer.diags_array([1, 2], format="dia").dtype == "float64"
    assert gossamer.diags_array([1, 2], dtype=None).dtype == "int64"
    assert gossamer.block_diag([2, [3, 4], sp.eye_array(1)]).toarray().tolist() == [
        [2, 0, 0, 0],
        [0, 3, 4, 0],
        [0, 0, 0, 1],
    ]
    assert gossamer.block_array([[None, None]]).shape == (0, 0)
    assert gossamer.kron([1, 2], [0, 3]).toarray().tolist() == [0, 3, 0, 6]
    eye = gossamer.eye_array(2)
    assert gossamer.vstack([eye[1], np.array([5, 6]), eye]).toarray().tolist() == [[0, 1], [5, 6], [1, 0], [0, 1]]
    assert list(map(gossamer.issparse, (eye, eye[0], sp.eye_array(1), np.eye(1)))) == [True, True, True, False]


def test_results_widen_their_indices_and_tall_ones_go_by_columns():
    wide = gossamer.eye_array(1, 2**30, k=2**30 - 1)
    assert gossamer.hstack([wide] * 3).indices.tolist() == [2**30 - 1, 2**31 - 1, 3 * 2**30 - 1]
    assert gossamer.kron(wide, wide).indices.tolist() == [2**60 - 1]
    tall = gossamer.vstack([gossamer.eye_array(10**12, 2), gossamer.random_array((10**12, 2), density=1e-11)])
    assert (tall.format, tall.nnz) == ("csc", 22)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: gossamer.hstack([a, a.T]), "incompatible row dimensions"),
        (lambda a: gossamer.vstack([a, a.T]), "incompatible column dimensions"),
        (lambda a: gossamer.hstack([]), "at least one block"),
        (lambda a: gossamer.block_array([a, a]), "2-D"),
        (lambda a: gossamer.block_array([[a, a], [a]]), "2-D"),
        (lambda a: gossamer.kronsum(a, a), "not square"),
        (lambda a: gossamer.tril(a, format="xyz"), "format must be"),
        (lambda a: gossamer.diags_array([[1], [2]], offsets=0), "Different number"),
        (lambda a: gossamer.diags_array([1, 2], offsets=[1, 1], shape=(3, 3)), "twice"),
        (lambda a: gossamer.diags_array([1, 2], shape=(3, 3)), "has 2 values"),
        (lambda a: gossamer.eye_array(2, k=3), "out of bounds"),
        (lambda a: gossamer.random_array((2, 2), density=2), "density"),
        (lambda a: gossamer.random_array((2, 2), density=1, data_sampler=lambda size: [1]), "asked for 4"),
        (lambda a: gossamer.load_npz(io.BytesIO(b"text")), "cannot read it"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(gossamer.eye_array(2, 3))


@given(SIZES, SIZES, st.floats(0, 1), ALL_DTYPES, st.integers(0, 99))
def test_random_arrays_have_scipys_count_on_every_device(place, rows, columns, density, dtype, seed):
    options = {"density": density, "dtype": dtype, "rng": seed}
    a = gossamer.random_array((rows, columns), device=place.device, **options)
    assert a.nnz == sp.random_array((rows, columns), **options).nnz
    check(place, a, gossamer.random_array((rows, columns), **options).to_scipy())


def test_random_values_and_cells_are_uniform():
    random = np.random.default_rng(0)
    a, b = (gossamer.random_array((300, 200), density=0.25, rng=random).to_scipy() for _ in range(2))
    assert abs(a.multiply(b).nnz / a.nnz - 0.25) < 0.02
    assert abs(np.histogram(a.data, 10, (0, 1))[0] / 1500 - 1).max() < 0.1
    for axis in (0, 1):
        assert abs(a.count_nonzero(axis).var() / (a.shape[axis] * 0.25 * 0.75) - 1) < 0.3


@given(RANDOMS, SIZES, SIZES, ALL_DTYPES, FORMATS, st.booleans())
def test_npz_files_go_both_ways(place, random, rows, columns, dtype, form, compressed):
    a, theirs, ours = random_sparse(random, (rows, columns), dtype, form), io.BytesIO(), io.BytesIO()
    sp.save_npz(theirs, a, compressed)
    theirs.seek(0)
    matrix = gossamer.load_npz(theirs, device=place.device)
    check(place, matrix, a, a.format)
    gossamer.save_npz(ours, matrix, compressed)
    ours.seek(0)
    back = sp.load_npz(ours)
    assert type(back) is type(a)
    check(place, matrix, back)


def test_npz_paths_get_their_ending_and_vectors_stay_flat(tmp_path):
    gossamer.save_npz(tmp_path / "v", gossamer.eye_array(3)[1])
    for load in (gossamer.load_npz, sp.load_npz):
        assert load(tmp_path / "v.npz").toarray().tolist() == [0, 1, 0]


@pytest.mark.parametrize("place", ["numpy", "cupy_gpu"], indirect=True)
@pytest.mark.parametrize("name", ["assembly", "single_cell"])
def test_examples(place, name):
    """Each checks its own answer."""
    if place.device == "cpu" and "cuda:0" in gossamer.devices():
        pytest.skip("the example takes the GPU")
    matrix = runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{name}.py"))[
        "A" if name == "assembly" else "X"
    ]
    assert matrix.device == place.device


def test_integers_on_a_diagonal_are_exact_or_refused():
    assert gossamer.diags_array([2**63 + 1, 1], dtype="uint64")[0, 0] == 2**63 + 1
    with pytest.raises(ValueError, match="exact"):
        gossamer.diags_array([2**53 + 1, 1])


def test_npz_files_change_no_integer_and_may_be_very_tall(tmp_path):
    path = tmp_path / "a.npz"
    for value, dtype in ((1.5, "int8"), (-1, "uint64"), (2**53 + 1, "float64"), (1j, "float64")):
        gossamer.save_npz(path, gossamer.csr_array([[value]]))
        with pytest.raises(gossamer.FileError, match=dtype):
            gossamer.read(path, dtype=dtype)
    gossamer.save_npz(path, gossamer.coo_array(([3.0], ([2**39], [1])), shape=(2**40, 2)))
    assert gossamer.load_npz(path)[2**39, 1] == gossamer.read(path, dtype="int8")[2**39, 1] == 3
    path.write_text("no archive")
    with pytest.raises(gossamer.FileError, match="not a zip"):
        gossamer.load_npz(path)
