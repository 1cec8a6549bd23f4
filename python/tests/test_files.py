import bz2
import contextlib
import gzip
import io
import lzma
import os
import signal
import tarfile
import threading
import time
import zipfile

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gossamer
from support import DTYPES, FORMATS, RANDOMS, cells, poisson, random_sparse

TEXT = b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1.5\n"
CELLS = [[0, 1.5], [0, 0]]


@given(RANDOMS, st.integers(1, 9), st.integers(1, 9), DTYPES, FORMATS, st.sampled_from(["a.mtx", "a.mtx.gz"]))
def test_scipy_and_gossamer_read_what_is_written(place, tmp_path, random, m, n, dtype, form, name):
    source, path = random_sparse(random, (m, n), dtype, form), tmp_path / name
    expected = source.toarray().conj().T
    gossamer.write(path, place.matrix(source).H)
    np.testing.assert_array_equal(cells(gossamer.read(path, dtype=dtype)), expected, strict=True)
    np.testing.assert_array_equal(scipy.io.mmread(path, spmatrix=False).toarray(), expected)
    gossamer.write(path, place.dense(expected.T).T)
    np.testing.assert_array_equal(gossamer.read(path), expected)


def test_options_reach_the_file(tmp_path):
    path = tmp_path / "a.mtx.gz"
    gossamer.write(str(path), poisson(2), field="integer", symmetry="symmetric", comment="größe")
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    assert lines[0] == "%%MatrixMarket matrix coordinate integer symmetric"
    assert "größe" in lines[1]
    np.testing.assert_array_equal(cells(gossamer.read(path)), poisson(2).toarray().astype("int64"), strict=True)


def test_faults_name_their_cause(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.mtx")
    with pytest.raises(FileNotFoundError):
        gossamer.read(path)
    path.write_text("%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1.0\n")
    with pytest.raises(gossamer.FileError, match=r"caf.*mtx.*3") as caught:
        gossamer.read(path)
    assert isinstance(caught.value, ValueError)
    with pytest.raises(gossamer.FileError, match="max_unfilled"):
        gossamer.read(path, max_unfilled=0)
    with pytest.raises(OSError, match="absent"):
        gossamer.write(tmp_path / "absent" / "a.mtx", np.eye(2))
    with pytest.raises(ValueError, match="symmetry is 'upper'.*'hermitian'"):
        gossamer.write(path, np.eye(2), symmetry="upper")
    with pytest.raises(ValueError, match="null byte"):
        gossamer.write(f"{path}\0.gz", np.eye(2))


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressions_agree_with_pythons(tmp_path, ending, module):
    path, long = tmp_path / f"a.mtx.{ending}", np.arange(70000.0)
    gossamer.write(path, long)
    np.testing.assert_array_equal(scipy.io.mmread(io.BytesIO(module.decompress(path.read_bytes()))).ravel(), long)
    path.write_bytes(module.compress(TEXT))
    assert gossamer.read(path).toarray().tolist() == CELLS
    with module.open(path) as file:
        assert gossamer.read(file).toarray().tolist() == CELLS


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst", "tar.zst", "lz4", "lz", "zip"])
def test_damage_to_a_compressed_file_never_reads_as_other_values(tmp_path, ending):
    path, values = tmp_path / f"a.mtx.{ending}", np.random.default_rng(0).integers(10**5, 10**6, (40, 1))
    gossamer.write(path, values)
    whole = path.read_bytes()
    for place in range(len(whole)):
        damaged = io.BytesIO(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with contextlib.suppress(gossamer.FileError):
            np.testing.assert_array_equal(gossamer.read(damaged), values)


def test_lzma_is_read_but_not_written_since_it_has_no_checksum(tmp_path):
    assert gossamer.read(io.BytesIO(lzma.compress(TEXT, lzma.FORMAT_ALONE))).toarray().tolist() == CELLS
    with pytest.raises(gossamer.FileError, match=r"\.xz"):
        gossamer.write(tmp_path / "a.mtx.lzma", np.eye(2))


def test_archives_agree_with_pythons(tmp_path):
    for name in ("größe.zip", "größe.tar.gz"):
        gossamer.write(tmp_path / name, sp.csr_array(CELLS))
    with zipfile.ZipFile(tmp_path / "größe.zip", "a") as archive:
        assert archive.read("größe.mtx") == TEXT
        archive.writestr("café.mtx", TEXT.replace(b"1.5", b"7"))
    assert gossamer.read(tmp_path / "größe.zip").toarray().tolist() == CELLS
    assert gossamer.read(tmp_path / "größe.zip", member="café.mtx").toarray().sum() == 7
    with pytest.raises(gossamer.FileError, match="<BytesIO>.*it holds größe.mtx, café.mtx"):
        gossamer.read(io.BytesIO((tmp_path / "größe.zip").read_bytes()))
    with tarfile.open(tmp_path / "größe.tar.gz") as archive:
        assert archive.extractfile("größe.mtx").read() == TEXT
        assert gossamer.read(archive.extractfile("größe.mtx")).toarray().tolist() == CELLS


def test_open_files_are_read_and_written_where_they_stand(tmp_path):
    with open(tmp_path / "a", "w+b") as buffered, open(tmp_path / "b", "w+b", buffering=0) as raw:
        for file, before in [(io.BytesIO(), b"-"), (buffered, b"-"), (raw, b"-"), (io.StringIO(), "-")]:
            file.write(before)
            gossamer.write(file, sp.csr_array(CELLS), comment="é" * 20000)
            file.seek(1)
            assert gossamer.read(file).toarray().tolist() == CELLS
            assert not file.closed
    with open(tmp_path / "a", "rb") as file, pytest.raises(io.UnsupportedOperation):
        gossamer.write(file, np.eye(2))
    with pytest.raises(TypeError, match="open file, not int"):
        gossamer.read(0)


def test_an_open_files_own_exception_comes_through():
    class Failing:
        pieces = [bz2.compress(TEXT)[:40]]

        def read(self, count):
            if not self.pieces:
                raise ConnectionResetError
            return self.pieces.pop()

    with pytest.raises(ConnectionResetError):
        gossamer.read(Failing())


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
@pytest.mark.parametrize("dtype", ["float32", "complex128", "int16", "bool"])
def test_npz_goes_both_ways(tmp_path, form, dtype):
    dense, path = np.array([[1, 0, 2, 0], [0, 3, 0, 0]], dtype), tmp_path / "a.npz"
    sp.save_npz(path, sp.coo_array(dense).asformat(form))
    np.testing.assert_array_equal(gossamer.read(io.BytesIO(path.read_bytes())).toarray(), dense)
    gossamer.write(path, gossamer.read(path))
    np.testing.assert_array_equal(sp.load_npz(path).toarray(), dense, strict=True)


def test_a_bad_npz_is_refused_and_never_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    good = {"format": "csr", "shape": (1, 1), "data": [1.0], "indices": [0], "indptr": [0, 1]}
    for words, arrays in [
        ("allow_pickle", good | {"data": np.array([Trap()])}),
        ("indices", good | {"indices": [5]}),
        ("max_unfilled", good | {"format": "coo", "shape": (10**12, 10**12), "row": [0], "col": [0]}),
        ("no array 'format'", {"x": [1.0]}),
    ]:
        np.savez(tmp_path / "a.npz", **arrays)
        with pytest.raises(gossamer.FileError, match=f"a.npz.*{words}"):
            gossamer.read(tmp_path / "a.npz")
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize("field", [None, "integer"])
@pytest.mark.parametrize("make", [np.array, sp.csr_array])
def test_integers_are_written_exactly_or_refused(tmp_path, field, make):
    for value, dtype in [(2**24 + 1, "int32"), (-(2**53) + 1, "int64"), (2**32 - 1, "uint32")]:
        gossamer.write(tmp_path / "a.mtx", make(np.array([[value]], dtype)), field=field)
        assert (tmp_path / "a.mtx").read_text().split()[-1] == str(value)
    for value, dtype in [(2**53 + 1, "int64"), (2**64 - 1, "uint64")]:
        with pytest.raises(ValueError, match=r"2\*\*53"):
            gossamer.write(tmp_path / "a.mtx", make(np.array([[value]], dtype)), field=field)


def test_an_integer_file_stays_exact():
    head = b"%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 "
    with pytest.raises(gossamer.FileError, match="9007199254740993.*exactly"):
        gossamer.read(io.BytesIO(head + b"9007199254740993"))
    a = gossamer.read(io.BytesIO(head + b"94906267"))
    assert cells(a @ a) == 94906267**2


def test_a_tall_matrix_is_written_by_columns():
    file = io.StringIO()
    gossamer.write(file, sp.csc_array(([1.0, 2.0], [10**12 - 1, 4], [0, 1, 2]), shape=(10**12, 2)))
    assert file.getvalue().splitlines()[1:] == [f"{10**12} 2 2", f"{10**12} 1 1", "5 2 2"]


@contextlib.contextmanager
def signals_to(handler):
    """One each millisecond."""
    earlier, done, main = signal.signal(signal.SIGUSR1, handler), threading.Event(), threading.get_ident()

    def send():
        while not done.wait(0.001):
            signal.pthread_kill(main, signal.SIGUSR1)

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield
    finally:
        done.set()
        sender.join()
        signal.signal(signal.SIGUSR1, earlier)


def test_a_read_from_a_pipe_goes_on_after_a_handled_signal(tmp_path):
    def trickle():
        with open(tmp_path / "pipe", "wb", buffering=0) as pipe:
            for byte in gzip.compress(TEXT):
                time.sleep(0.001)
                pipe.write(bytes([byte]))

    os.mkfifo(tmp_path / "pipe")
    threading.Timer(0.05, trickle).start()
    with signals_to(lambda *_: None):
        assert gossamer.read(tmp_path / "pipe").toarray().tolist() == CELLS


@pytest.mark.parametrize("has_peer", [False, True])
@pytest.mark.parametrize("call", [gossamer.read, lambda path: gossamer.write(path, np.arange(1e5))])
def test_ctrl_c_ends_a_wait_for_a_pipe(tmp_path, has_peer, call):
    os.mkfifo(tmp_path / "pipe")
    count = iter(range(10**9))

    def interrupt_once(*_):
        if next(count) == 50:
            raise KeyboardInterrupt

    with open(tmp_path / "pipe" if has_peer else os.devnull, "r+b", buffering=0):
        with pytest.raises(KeyboardInterrupt), signals_to(interrupt_once):
            call(tmp_path / "pipe")
