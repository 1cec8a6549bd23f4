"""The library's own conversions between types, which spare a GPU the need for an array library."""

import itertools
import warnings

import numpy as np
import pytest

import gossamer
from gossamer import _core
from gossamer._array_libraries import CPU, NUMPY
from gossamer._device import DeviceContext
from gossamer._dtypes import NAMES


@pytest.fixture(params=[CPU, pytest.param(0, id="without_cupy_gpu")])
def device(request):
    if request.param != CPU and "cuda:0" not in gossamer.devices():
        pytest.skip("this needs a GPU")
    return request.param


def cast(values, dtype, device):
    host, there = DeviceContext(CPU).queue, DeviceContext(device).queue
    result = _core.cast(there, NUMPY.borrow(values).copy(host, there), np.dtype(dtype).name)
    return NUMPY.adopt(result.copy(there, host))


def samples(dtype):
    random = np.random.default_rng(1)
    if dtype.kind == "b":
        return random.random(1000) < 0.5
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        edges = np.array([0, 1, info.min, info.max, min(info.max, 2**60 + 2**36 + 1)], dtype)  # rounded once
        return np.concatenate([edges, random.integers(info.min, info.max, 995, dtype)])
    reals = random.standard_normal(1000) * 2.0 ** random.integers(-3, 60, 1000) * (random.random(1000) < 0.8)
    return (reals + 1j * reals[::-1] if dtype.kind == "c" else reals).astype(dtype)


def test_every_pair_of_types_converts_as_in_numpy(device):
    for source, target in itertools.product(NAMES, NAMES):
        values = samples(source).reshape(250, 4)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of imaginary parts
            through = values.astype("int64") if source.kind in "fc" and target.kind in "iu" else values
            expected = through.astype(target)
        np.testing.assert_array_equal(cast(values, target, device), expected, f"{source} to {target}", strict=True)


def test_floats_that_no_integer_holds(device):
    values = np.array([np.nan, np.inf, -1e30, 1.5 * 2**63, -0.0, 1e-300])
    assert cast(values, "int64", device).tolist() == [-(2**63)] * 4 + [0, 0]
    assert cast(values, "uint64", device).tolist() == [2**63] * 3 + [3 * 2**62, 0, 0]
    assert cast(values, "bool", device).tolist() == [True] * 4 + [False, True]
    assert cast(values[:0], "int8", device).shape == (0,)


def test_halves_are_refused():
    with pytest.raises(ValueError, match="cannot cast values of 8 bytes to 2 bytes"):
        cast(np.ones(2), "float16", CPU)
