// DenseToSparse into blocked ELL. As in cuSPARSE, it copies the blocks that B lists. As upstream, it chooses
// the blocks itself if B has no ELL columns yet.
#pragma once

#include "hipsparse/operands.hpp"

namespace gossamer::hipsparse {

inline bool is_blocked_ell(const void* descriptor) {
  return described<SparseMatrix>(descriptor, "matB").format == HIPSPARSE_FORMAT_BLOCKED_ELL;
}

/// One phase, with the checks that all share.
class DenseToEll {
 public:
  DenseToEll(hipsparseHandle_t handle, const void* a, const void* b, hipsparseDenseToSparseAlg_t algorithm);

  void report_buffer(std::size_t* bytes) const { report_token_buffer(bytes); }
  void analyse() const;
  void convert() const;

 private:
  std::int64_t needed_width() const;

  const Handle& handle_;
  DenseOperand a_;
  SparseMatrix& b_;
};

}  // namespace gossamer::hipsparse
