#pragma once

#include "cusparse_legacy/composite.hpp"

/// hipSPARSE's matrix, and the sizes that it does not tell.
struct cusparseHybMat {
  std::shared_ptr<void> parts;
  int rows = 0;
  int cols = 0;
  int nnz = 0;
};

namespace gossamer::legacy {

template <class T>
Compressed<T> to_csr(const Calls& calls, cusparseMatDescr_t descriptor, cusparseHybMat_t hybrid) {
  const cusparseHybMat& a = required(hybrid);
  Compressed<T> csr(calls, a.rows, a.nnz);
  calls(Typed<T>::hyb2csr, DescriptorCopy(descriptor).as_general(), a.parts.get(), csr.values.data(),
        csr.offsets.data(), csr.indices.data());
  return csr;
}

}  // namespace gossamer::legacy
