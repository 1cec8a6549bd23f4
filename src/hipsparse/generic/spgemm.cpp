// SpGEMM, and its form for reuse.
#include <optional>

#include "base/executor.hpp"
#include "hipsparse/sparse_result.hpp"

struct hipsparseSpGEMMDescr {
  /// The result's offsets, in one of the caller's buffers, and its size. Null until it has been counted.
  const void* offsets = nullptr;
  std::int64_t rows = 0;
  std::int64_t nnz = 0;
  /// Of the form for reuse, once C has its columns.
  std::optional<gossamer::hipsparse::SparseResult::Analysis> analysis;
  /// alpha A B, in the second buffer, once it has been computed.
  std::optional<gossamer::hipsparse::SparseMatrix> product;
};

namespace gossamer::hipsparse {
namespace {

std::size_t aligned(std::size_t bytes) {
  constexpr std::size_t kAlignment = 256;
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

/// One call of a product, with the checks that all share.
class Phase {
 public:
  Phase(hipsparseHandle_t handle, SparseFactor a, SparseFactor b, void* c, hipsparseSpGEMMAlg_t algorithm,
        hipsparseSpGEMMDescr* state)
      : handle_(Handle::of(handle)),
        c_(described<SparseMatrix>(c, "matC")),
        state_(*required(state, "spgemmDescr")),
        result_(handle_, SparseResult::Kind::product, std::move(a), std::move(b), c_) {
    in_range(algorithm, HIPSPARSE_SPGEMM_ALG3, "alg");
  }

  const Phase& with(Scalars scalars, hipDataType compute_type) const {
    scalars.require_both();
    c_.values.require_type(compute_type);
    return *this;
  }

  /// Without a buffer, reports the size of one that holds the offsets. With it, counts.
  void count(std::size_t* bytes, void* buffer) const {
    required(bytes, "the pointer to the buffer size");
    if (buffer == nullptr) {
      *bytes = c_.outer.bytes(c_.rows + 1);
      return;
    }
    const std::int64_t nnz = result_.symbolic({buffer, c_.outer.type()});
    state_ = {buffer, c_.rows, nnz};
    report_count();
  }

  /// Without a buffer, reports the size of one that holds the whole product. With it, computes that, after
  /// which neither the operands nor the first buffer are read.
  void compute(Scalars scalars, std::size_t* bytes, void* buffer) const {
    required(bytes, "bufferSize2");
    require_counted();
    const std::size_t columns_at = aligned(c_.outer.bytes(c_.rows + 1));
    const std::size_t values_at = columns_at + aligned(c_.inner.bytes(state_.nnz));
    const std::size_t needed = values_at + state_.nnz * c_.values.element_size();
    if (buffer == nullptr) {
      *bytes = needed;
      return;
    }
    if (*bytes < needed) refuse(HIPSPARSE_STATUS_INSUFFICIENT_RESOURCES, "bufferSize2", "is too small");
    report_count();
    SparseMatrix product = c_;
    product.outer.data = buffer;
    product.inner.data = static_cast<char*>(buffer) + columns_at;
    product.values.data = static_cast<char*>(buffer) + values_at;
    copy_offsets(buffer);
    state_.product.reset();
    result_.numeric(product, scalars);
    state_.product = product;
  }

  void copy(Scalars scalars) const {
    if (!state_.product)
      refuse(HIPSPARSE_STATUS_INVALID_VALUE, "spgemmDescr", "has not been through SpGEMM_compute");
    const SparseMatrix& product = *state_.product;
    const auto types = [](const SparseMatrix& c) {
      return std::tuple(c.outer.wide, c.inner.wide, c.values.type, c.base);
    };
    require(types(product) == types(c_), "matC",
            "has other types or another index base than in SpGEMM_compute");
    require_capacity();
    handle_.forbid_capture();
    result_.add_product(product, c_, scalars);
  }

  void copy_pattern() const {
    require_capacity();
    copy_offsets(c_.outer.data);
    state_.analysis = result_.write_columns(c_);
  }

  void numeric_values(Scalars scalars) const {
    if (!state_.analysis || state_.nnz != c_.nnz)
      refuse(HIPSPARSE_STATUS_INVALID_VALUE, "spgemmDescr",
             "has not been through SpGEMMreuse_copy for this C");
    result_.numeric_values(c_, scalars, *state_.analysis);
  }

 private:
  void require_counted() const {
    require(state_.offsets != nullptr && state_.rows == c_.rows, "spgemmDescr",
            "has not been through the earlier phases");
  }

  void report_count() const {
    c_.nnz = state_.nnz;
    c_.plans[0] = c_.plans[1] = nullptr;
  }

  void require_capacity() const {
    require_counted();
    require(c_.nnz == state_.nnz, "matC", "does not have the size of the product");
    require_array(c_.checked().outer.data, c_.rows, "the array of C's row offsets");
  }

  void copy_offsets(void* to) const {
    handle_.forbid_capture();
    if (to != nullptr) handle_.context().executor().copy(to, state_.offsets, c_.outer.bytes(c_.rows + 1));
  }

  const Handle& handle_;
  SparseMatrix& c_;
  hipsparseSpGEMMDescr& state_;
  SparseResult result_;
};

void count_for_reuse(const Phase& phase, std::size_t* second_bytes, std::size_t* third_bytes,
                     std::size_t* fourth_bytes, bool has_others, void* fourth) {
  required(second_bytes, "bufferSize2");
  required(third_bytes, "bufferSize3");
  require(fourth != nullptr || !has_others, "externalBuffer4", "is NULL, but another buffer is not");
  phase.count(fourth_bytes, fourth);
  if (fourth == nullptr) *second_bytes = *third_bytes = kTokenBufferBytes;
}

/// For a phase that keeps nothing in its buffer. It says whether the work itself is wanted.
bool has_token_buffer(std::size_t* bytes, const void* buffer) {
  required(bytes, "the pointer to the buffer size");
  if (buffer == nullptr) report_token_buffer(bytes);
  return buffer != nullptr;
}

}  // namespace
}  // namespace gossamer::hipsparse

using namespace gossamer::hipsparse;

// Every phase gives these arguments the same names.
#define PHASE Phase(handle, factor(matA, opA, "matA"), factor(matB, opB, "matB"), matC, alg, spgemmDescr)

hipsparseStatus_t hipsparseSpGEMM_createDescr(hipsparseSpGEMMDescr_t* descr) {
  return guarded(__func__, [&] { create<hipsparseSpGEMMDescr>(descr); });
}

hipsparseStatus_t hipsparseSpGEMM_destroyDescr(hipsparseSpGEMMDescr_t descr) {
  return guarded(__func__, [&] { delete descr; });
}

hipsparseStatus_t hipsparseSpGEMM_workEstimation(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                                 hipsparseOperation_t opB, const void* alpha,
                                                 hipsparseConstSpMatDescr_t matA,
                                                 hipsparseConstSpMatDescr_t matB, const void* beta,
                                                 hipsparseSpMatDescr_t matC, hipDataType computeType,
                                                 hipsparseSpGEMMAlg_t alg, hipsparseSpGEMMDescr_t spgemmDescr,
                                                 size_t* bufferSize1, void* externalBuffer1) {
  return guarded(__func__, [&] {
    PHASE.with({alpha, beta}, computeType).count(bufferSize1, externalBuffer1);
  });
}

hipsparseStatus_t hipsparseSpGEMM_compute(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                          hipsparseOperation_t opB, const void* alpha,
                                          hipsparseConstSpMatDescr_t matA, hipsparseConstSpMatDescr_t matB,
                                          const void* beta, hipsparseSpMatDescr_t matC,
                                          hipDataType computeType, hipsparseSpGEMMAlg_t alg,
                                          hipsparseSpGEMMDescr_t spgemmDescr, size_t* bufferSize2,
                                          void* externalBuffer2) {
  return guarded(__func__, [&] {
    PHASE.with({alpha, beta}, computeType).compute({alpha, beta}, bufferSize2, externalBuffer2);
  });
}

hipsparseStatus_t hipsparseSpGEMM_copy(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                       hipsparseOperation_t opB, const void* alpha,
                                       hipsparseConstSpMatDescr_t matA, hipsparseConstSpMatDescr_t matB,
                                       const void* beta, hipsparseSpMatDescr_t matC, hipDataType computeType,
                                       hipsparseSpGEMMAlg_t alg, hipsparseSpGEMMDescr_t spgemmDescr) {
  return guarded(__func__, [&] { PHASE.with({alpha, beta}, computeType).copy({alpha, beta}); });
}

hipsparseStatus_t hipsparseSpGEMMreuse_workEstimation(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                                      hipsparseOperation_t opB,
                                                      hipsparseConstSpMatDescr_t matA,
                                                      hipsparseConstSpMatDescr_t matB,
                                                      hipsparseSpMatDescr_t matC, hipsparseSpGEMMAlg_t alg,
                                                      hipsparseSpGEMMDescr_t spgemmDescr, size_t* bufferSize1,
                                                      void* externalBuffer1) {
  return guarded(__func__, [&] {
    unused(PHASE);
    has_token_buffer(bufferSize1, externalBuffer1);
  });
}

hipsparseStatus_t hipsparseSpGEMMreuse_nnz(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                           hipsparseOperation_t opB, hipsparseConstSpMatDescr_t matA,
                                           hipsparseConstSpMatDescr_t matB, hipsparseSpMatDescr_t matC,
                                           hipsparseSpGEMMAlg_t alg, hipsparseSpGEMMDescr_t spgemmDescr,
                                           size_t* bufferSize2, void* externalBuffer2, size_t* bufferSize3,
                                           void* externalBuffer3, size_t* bufferSize4,
                                           void* externalBuffer4) {
  return guarded(__func__, [&] {
    count_for_reuse(PHASE, bufferSize2, bufferSize3, bufferSize4,
                    externalBuffer2 != nullptr || externalBuffer3 != nullptr, externalBuffer4);
  });
}

hipsparseStatus_t hipsparseSpGEMMreuse_copy(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                            hipsparseOperation_t opB, hipsparseConstSpMatDescr_t matA,
                                            hipsparseConstSpMatDescr_t matB, hipsparseSpMatDescr_t matC,
                                            hipsparseSpGEMMAlg_t alg, hipsparseSpGEMMDescr_t spgemmDescr,
                                            size_t* bufferSize5, void* externalBuffer5) {
  return guarded(__func__, [&] {
    const Phase phase = PHASE;
    if (has_token_buffer(bufferSize5, externalBuffer5)) phase.copy_pattern();
  });
}

hipsparseStatus_t hipsparseSpGEMMreuse_compute(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                               hipsparseOperation_t opB, const void* alpha,
                                               hipsparseConstSpMatDescr_t matA,
                                               hipsparseConstSpMatDescr_t matB, const void* beta,
                                               hipsparseSpMatDescr_t matC, hipDataType computeType,
                                               hipsparseSpGEMMAlg_t alg, hipsparseSpGEMMDescr_t spgemmDescr) {
  return guarded(__func__, [&] { PHASE.with({alpha, beta}, computeType).numeric_values({alpha, beta}); });
}
