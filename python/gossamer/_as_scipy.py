"""gossamer.as_scipy()."""

from typing import Any

from gossamer._array_libraries import NUMPY
from gossamer._matrix import Matrix
from gossamer._tracking import uncompiled


@uncompiled
def as_scipy(source: Any) -> Any:
    """A ``scipy.sparse.csr_array`` whose products run on Gossamer, for libraries that insist on SciPy's class.

    `source` is a SciPy sparse matrix, a Matrix on the CPU, or anything else that Matrix takes. The result shares the
    arrays of a CSR source. Each product reads them afresh, so they may be changed in any way that SciPy allows.
    """
    import scipy.sparse

    from gossamer._scipy_arrays import CsrArray

    if scipy.sparse.issparse(source):
        if source.ndim != 2:
            raise ValueError(f"as_scipy takes a matrix of 2 dimensions, not one of shape {source.shape}")
        result = CsrArray(source.tocsr())
        result.check_format(full_check=True)
        return result
    matrix = source if isinstance(source, Matrix) else Matrix(source)
    if matrix.device != "cpu":
        raise ValueError(
            f"SciPy's arrays are in host memory, but this matrix is on {matrix.device}; pass its to('cpu')"
        )
    if matrix.format != "csr" or matrix._view.conjugated:
        return CsrArray(matrix.tocsr().to_scipy())
    if not matrix._view.storage.foreign:
        # A sorted matrix gives SciPy no cause to move its values. It gets index arrays that no copy of it shares.
        matrix.sum_duplicates()
        arrays = matrix.data, matrix.indices.copy(), matrix.indptr.copy()
        matrix._rebind(Matrix(arrays, shape=matrix.shape, copy=False)._view)
    storage = matrix._view.storage
    return CsrArray((NUMPY.adopt(storage.native.values), *storage.lend_pattern()), shape=matrix.shape)


as_scipy.__module__ = "gossamer"  # Pickles name it.
