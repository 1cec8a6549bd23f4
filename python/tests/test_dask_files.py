"""Files in parts, against the reader and the writer of whole files."""

import gzip
import io
import re
import resource
import zipfile
from pathlib import Path

import dask
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import gossamer
import gossamer.dask as gd
from support import DTYPES, FORMATS, RANDOMS, SIZES, poisson, random_sparse

FORMAT_SAMPLES = Path(__file__).parents[3] / "shared" / "matrices" / "format"
FIELDS = st.sampled_from(["real", "complex", "integer", "pattern"])
SYMMETRIES = st.sampled_from(["general", "symmetric", "skew-symmetric", "hermitian"])
BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def outcome(read):
    """Every bit of the result, or the refusal."""
    try:
        result = read()
    except gossamer.FileError as error:
        return str(error)
    if isinstance(result, np.ndarray):
        return result.shape, result.dtype, result.tobytes()
    a = result.to_scipy()
    return a.shape, a.dtype, a.indptr.tolist(), a.indices.tolist(), a.data.tobytes()


def check_same_outcome(path, blocks, **options):
    expected = outcome(lambda: gossamer.read(path, **options))
    assert outcome(lambda: gd.read(path, blocks=blocks, **options).compute()) == expected
    return expected


def file_lines(random, form, field, symmetry):
    """Unsorted, with duplicates whose sums depend on their order, and with entries in either triangle."""
    m = int(random.integers(1, 9))
    n = m if symmetry != "general" else int(random.integers(1, 9))
    skew = symmetry == "skew-symmetric"
    if form == "array":
        positions = [()] * (m * n if symmetry == "general" else m * (m + 1) // 2 - m * skew)
    else:
        positions = [
            (i, j) for i, j in random.integers(1, (m + 1, n + 1), (random.integers(40), 2)) if i != j or not skew
        ]
        if symmetry != "general":
            positions = [sorted(pair, reverse=bool(sum(pair) % 3)) for pair in positions]
    numbers = ["-0", "7", "-3"] if field == "integer" else ["-0.0", "0.1", "1e16", "-1D16", "3", ".7", "inf"]
    width = {"pattern": 0, "complex": 2}.get(field, 1)
    return [
        f"%%MatrixMarket matrix {form} {field} {symmetry}",
        f"{m} {n}" + (f" {len(positions)}" if form == "coordinate" else ""),
        *(" ".join([*map(str, pair), *random.choice(numbers, width)]) for pair in positions),
    ]


def save(random, path, lines):
    """As people and their programs do."""
    lines = [line + random.choice(["", "", " ", "\t% a note"]) for line in lines]
    for _ in range(random.integers(6)):
        lines.insert(random.integers(1, len(lines) + 1), random.choice(["", "% 1 1 1", "  "]))
    end = random.choice(["\n", "\r\n"])
    path.write_bytes((random.choice(["", "\ufeff"]) + end.join(lines) + random.choice(["", end])).encode())


@settings(max_examples=150)
@given(
    RANDOMS, st.sampled_from(["coordinate"] * 3 + ["array"]), FIELDS, SYMMETRIES, st.none() | DTYPES, st.integers(1, 9)
)
def test_every_form_reads_to_the_same_bits(tmp_path, random, form, field, symmetry, dtype, blocks):
    save(random, tmp_path / "a.mtx", file_lines(random, form, field, symmetry))
    expected = check_same_outcome(tmp_path / "a.mtx", blocks, dtype=dtype)
    refused = (form, field) == ("array", "pattern") or (field == "complex" and dtype in ("float32", "float64"))
    assert isinstance(expected, str) == refused


@settings(max_examples=200)
@given(RANDOMS, st.sampled_from(["coordinate"] * 3 + ["array"]), FIELDS, SYMMETRIES, st.integers(1, 9))
def test_the_first_fault_has_the_same_place_and_words(tmp_path, random, form, field, symmetry, blocks):
    lines = file_lines(random, form, field, symmetry)
    for _ in range(random.integers(1, 4)):
        k = random.integers(min(2, len(lines) - 1), len(lines))
        words = lines[k].split()
        transposed = " ".join(words[1::-1] + words[2:])
        choices = [[], [lines[k]] * 2, ["x"], [f"{lines[k]} 1"], [" ".join(["99", *words[1:]])], *[[transposed]] * 3]
        lines[k : k + 1] = choices[random.integers(len(choices))]
        lines = lines or [""]
    save(random, tmp_path / "a.mtx", lines)
    check_same_outcome(tmp_path / "a.mtx", blocks)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BANNER + "3 3 4\n1 1 1\n% note\n\n2 2 2\n3 0 3\n4 1 1\n", ":7: the column index 0"),
        (BANNER + "3 3 2\n1 1 1\n2 2 2\n\n3 3 3\nx\n", ":6: there are more entries than the 2"),
        (BANNER + f"3 3 {10**18}\n1 1 1\n2 2 2\n% note\n", ":5: the file ends after 2 of"),
        (BANNER + "3 3 1", ":2: the file ends after 0 of"),
        (BANNER + f"{10**12} 3 1\n1 1 1\n", ":2: .* raise max_unfilled"),
        (BANNER + "3 3 2\n1 1 1\n%" + "x" * 5_000_000 + "\n2 2 2\n", ":4: the line is longer than"),
        (BANNER.replace("general", "symmetric") + "3 3 4\n3 1 1\n\n2 3 1\n1 3 1\n3 2 1\n", r":5: both \(2, 3\) and"),
        ("", ":1: the file is empty"),
    ],
    ids=lambda value: value[:30],
)
def test_each_kind_of_fault_names_its_line(tmp_path, text, words):
    (tmp_path / "a.mtx").write_text(text)
    for blocks in (None, 2, 5, 50):
        assert re.search(words, check_same_outcome(tmp_path / "a.mtx", blocks))


@pytest.mark.skipif(not FORMAT_SAMPLES.is_dir(), reason="../shared/matrices is absent")
def test_other_readers_samples():
    outcomes = [check_same_outcome(path, 3) for path in FORMAT_SAMPLES.resolve().glob("*.mtx")]
    assert {type(each) for each in outcomes} == {str, tuple}


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_a_long_file_gives_blocks_of_about_equally_many_entries(tmp_path, symmetry):
    half = sp.coo_array(np.tri(400)[::-1] * np.arange(400) / 7)
    gossamer.write(tmp_path / "a.mtx", half + half.T, symmetry=symmetry)
    check_same_outcome(tmp_path / "a.mtx", 4)
    counts = [block.nnz for block in dask.compute(*gd.read(tmp_path / "a.mtx", blocks=4).to_delayed())]
    assert len(counts) == 4
    assert max(counts) < 1.03 * min(counts)


def test_sizes_beyond_32_bits(tmp_path):
    (tmp_path / "a.mtx").write_text(BANNER + f"2 {2**40} 2\n2 {2**40} 5\n1 1 4\n")
    assert check_same_outcome(tmp_path / "a.mtx", 2)[3] == [0, 2**40 - 1]
    gd.write(tmp_path / "t.mtx", gd.read(tmp_path / "a.mtx", blocks=2).T)
    assert (tmp_path / "t.mtx").read_text() == BANNER + f"{2**40} 2 2\n1 1 4\n{2**40} 2 5\n"


@pytest.mark.parametrize("name", ["a.mtx.gz", "a.mtx.bz2", "a.zst", "a.lz4", "a.tar.zst", "a.zip", "a.tar.gz"])
def test_a_packed_file_is_written_and_read_in_parts(tmp_path, name):
    source = sp.vstack([poisson(60), sp.csr_array((3600, 3600)), poisson(60)]).tocsr()
    gd.write(tmp_path / name, gd.partition(source).repartition([0, 3600, 7200, 10800]))
    assert (gossamer.read(tmp_path / name).to_scipy() != source).nnz == 0
    check_same_outcome(tmp_path / name, 5)
    assert len(gd.read(tmp_path / name, blocks=5).to_delayed()) == 5
    assert list(tmp_path.iterdir()) == [tmp_path / name]


def test_a_packed_files_faults_and_members_are_those_of_the_whole_reader(tmp_path):
    symmetric = BANNER.replace("general", "symmetric")
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("empty.mtx", BANNER + "2 2 0")
        archive.writestr("wide.mtx", (BANNER + "2 2 9000\n" + "1 2 0.1\r\n" * 9000).encode("utf-16"))
        archive.writestr("short.mtx", BANNER + "2 2 2\n1 1 1\n")
        archive.writestr("doubled.mtx", symmetric + "2 2 9001\n" + "2 1 1\n" * 9000 + "1 2 1\n")
    for member, words in [(None, "unclear"), ("short.mtx", "ends after 1"), ("doubled.mtx", ":9003: both")]:
        assert words in check_same_outcome(tmp_path / "a.zip", 3, member=member)
    for member in ("empty.mtx", "wide.mtx"):
        assert check_same_outcome(tmp_path / "a.zip", 3, member=member)[0] == (2, 2)


def test_what_has_no_parts_is_read_whole_and_cut(tmp_path):
    sp.save_npz(tmp_path / "a.npz", poisson(3))
    check_same_outcome(tmp_path / "a.npz", 2)
    file = io.BytesIO(b"%%MatrixMarket matrix array real general\n2 1\n3\n4\n")
    assert gd.read(file, blocks=2).compute().tolist() == [[3], [4]]
    with pytest.raises(FileNotFoundError):
        gd.read(tmp_path / "absent.mtx")


def test_integers_are_exact_or_refused(tmp_path):
    path, integer = tmp_path / "a.mtx", BANNER.replace("real", "integer")
    path.write_text(integer + f"2 2 2\n1 1 1\n2 2 {2**53 + 1}\n")
    assert ":4: the value" in check_same_outcome(path, 2)
    path.write_text(integer + f"2 2 2\n1 1 1\n1 1 {2**53}\n")
    with pytest.raises(gossamer.FileError, match="a.mtx: duplicate entries"):
        gd.read(path, blocks=2).compute()
    path.write_text(integer + "1 1 1\n1 1 94906267\n")
    assert (gd.read(path) @ gd.read(path)).compute().toarray().item() == 94906267**2


def test_a_zero_stored_on_one_side_is_symmetric(tmp_path):
    source = sp.csr_array(([1.0, 0.0, 0.0], [0, 2, 1], [0, 2, 2, 3]), shape=(3, 3))
    gd.write(tmp_path / "a.mtx", gd.partition(source, blocks=2), symmetry="symmetric")
    np.testing.assert_array_equal(gossamer.read(tmp_path / "a.mtx").toarray(), source.toarray())


def test_a_file_may_be_written_over_by_its_own_result_but_not_then_read_again(tmp_path):
    path = tmp_path / "a.mtx"
    gossamer.write(path, poisson(3))
    a = gd.read(path, blocks=3)
    gd.write(path, gd.evaluate("A * 2", A=a))
    np.testing.assert_array_equal(gossamer.read(path).toarray(), 2 * poisson(3).toarray())
    with pytest.raises(gossamer.FileError, match="has changed"):
        a.compute()


@given(RANDOMS, SIZES, DTYPES, FORMATS, st.none() | st.sampled_from(["pattern", "complex"]), SYMMETRIES, st.booleans())
def test_the_text_is_that_of_the_whole_writer(tmp_path, random, n, dtype, form, field, symmetry, zipped):
    source = random_sparse(random, (n, n + (symmetry == "general")), dtype, form)
    if symmetry == "skew-symmetric":
        source, field = source.tocsr() - source.T, None
    elif symmetry != "general":
        source = source.tocsr() + (source.conj().T if symmetry == "hermitian" else source.T)
    path, unpack = (tmp_path / "a.mtx.gz", gzip.decompress) if zipped else (tmp_path / "a.mtx", bytes)
    texts = []
    for write, matrix in [(gossamer.write, gossamer.Matrix(source)), (gd.write, gd.partition(source, blocks=4))]:
        write(path, matrix.T, field=field, symmetry=symmetry, comment="größe")
        texts.append(unpack(path.read_bytes()))
        path.unlink()
    assert texts[0] == texts[1]
    assert not list(tmp_path.iterdir())


def test_a_failed_write_loses_nothing_and_leaves_nothing(tmp_path):
    path = tmp_path / "a.mtx"
    path.write_text("the old file")
    source = poisson(3).tolil()
    source[8, 7] = 0.5
    a = gd.partition(source, blocks=3)
    failing = gd.from_delayed([dask.delayed(np.eye)(2), dask.delayed(int)("x")], heights=[2, 2], columns=2)
    for words, matrix, options in [
        ('row 8, column 7 does not fit the field "integer"', a, {"field": "integer"}),
        ("not symmetric: see row [78], column [78]", a, {"symmetry": "symmetric"}),
        ("symmetry is 'upper'", a, {"symmetry": "upper"}),
        ("4 x 2 matrix cannot be symmetric", failing, {"symmetry": "symmetric"}),
        ("invalid literal", failing, {}),
    ]:
        with pytest.raises(ValueError, match=words):
            gd.write(path, matrix, **options)
        assert list(tmp_path.iterdir()) == [path]
        assert path.read_text() == "the old file"
    with pytest.raises(gossamer.FileError, match="absent.*cannot create"):
        gd.write(tmp_path / "absent" / "a.mtx", a)


def test_a_disk_that_fills_while_the_parts_are_joined_loses_nothing(tmp_path):
    path = tmp_path / "a.mtx"
    path.write_text("the old file")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))  # Each part fits, but not the whole.
    try:
        with pytest.raises(gossamer.FileError, match="a.mtx: cannot write the file"):
            gd.write(path, gd.partition(poisson(10), blocks=5))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "the old file"
