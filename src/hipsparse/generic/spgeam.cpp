// SpGEAM: the sum of two sparse matrices.
#include "base/executor.hpp"
#include "hipsparse/sparse_result.hpp"

/// What SpGEAM_nnz counted.
struct hipsparseSpGEAMDescr {
  const void* offsets = nullptr;
  std::int64_t a_nnz = 0;
  std::int64_t b_nnz = 0;
  std::int64_t nnz = 0;

  bool operator==(const hipsparseSpGEAMDescr&) const = default;
};

namespace gossamer::hipsparse {
namespace {

/// One call of a sum, with the checks that all share.
class Sum {
 public:
  Sum(hipsparseHandle_t handle, SparseFactor a, SparseFactor b, Scalars scalars, void* c,
      hipDataType compute_type, hipsparseSpGEAMAlg_t algorithm, hipsparseSpGEAMDescr* state)
      : handle_(Handle::of(handle)),
        a_(std::move(a)),
        b_(std::move(b)),
        scalars_(scalars),
        c_(described<SparseMatrix>(c, "matC")),
        state_(*required(state, "spgeamDescr")) {
    scalars.require_both();
    in_range(algorithm, HIPSPARSE_SPGEAM_ALG1, "alg");
    c_.values.require_type(compute_type);
    for (const SparseFactor* term : {&a_, &b_}) {
      checked(term->operation, "an operation");
      require_supported(!term->transposed() && term->matrix.format == HIPSPARSE_FORMAT_CSR,
                        "a term that is transposed or not CSR");
    }
    result();
  }

  void count() {
    drop_zero_terms();
    c_.nnz = c_.outer.data != nullptr ? result().symbolic(c_.outer) : count_aside().second;
    c_.plans[0] = c_.plans[1] = nullptr;
    state_ = present_state();
  }

  /// A caller who knows C's size may skip count(), or give C other offsets after it.
  void fill() {
    drop_zero_terms();
    require_array(c_.checked().outer.data, c_.rows, "the array of C's row offsets");
    if (state_ != present_state()) {
      const auto [offsets, nnz] = count_aside();
      require(nnz == c_.nnz, "matC", "does not have the size of the sum");
      if (c_.outer.data != nullptr)
        handle_.context().executor().copy(c_.outer.data, offsets.data(), c_.outer.bytes(c_.rows + 1));
    }
    result().numeric(c_, scalars_);
  }

 private:
  SparseResult result() const { return {handle_, SparseResult::Kind::sum, a_, b_, c_}; }

  hipsparseSpGEAMDescr present_state() const { return {c_.outer.data, a_.matrix.nnz, b_.matrix.nnz, c_.nnz}; }

  /// As upstream, and unlike csrgeam, a term whose alpha or beta is 0 adds nothing to the pattern.
  void drop_zero_terms() {
    handle_.forbid_capture();
    with_value_type(c_.values.type, [&]<class T>(T zero) {
      const auto is_zero = [&](const Scalar<T>& x) {
        return (x.address() != nullptr ? handle_.context().executor().read(x.address()) : x.value()) == zero;
      };
      const Scaling<T> scaling = scalars_.read<T>(handle_);
      if (is_zero(scaling.alpha)) a_.matrix.nnz = 0;
      if (is_zero(scaling.beta)) b_.matrix.nnz = 0;
    });
  }

  std::pair<Array<std::byte>, std::int64_t> count_aside() const {
    Array<std::byte> offsets(handle_.context(), static_cast<std::int64_t>(c_.outer.bytes(c_.rows + 1)));
    const std::int64_t nnz = result().symbolic({offsets.data(), c_.outer.type()});
    return {std::move(offsets), nnz};
  }

  const Handle& handle_;
  SparseFactor a_;
  SparseFactor b_;
  Scalars scalars_;
  SparseMatrix& c_;
  hipsparseSpGEAMDescr& state_;
};

}  // namespace
}  // namespace gossamer::hipsparse

using namespace gossamer::hipsparse;

// Every phase gives these arguments the same names.
#define SUMMANDS                                                                                           \
  Sum(handle, factor(matA, opA, "matA"), factor(matB, opB, "matB"), {alpha, beta}, matC, computeType, alg, \
      spgeamDescr)

hipsparseStatus_t hipsparseSpGEAM_createDescr(hipsparseSpGEAMDescr_t* descr) {
  return guarded(__func__, [&] { create<hipsparseSpGEAMDescr>(descr); });
}

hipsparseStatus_t hipsparseSpGEAM_destroyDescr(hipsparseSpGEAMDescr_t descr) {
  return guarded(__func__, [&] { delete descr; });
}

hipsparseStatus_t hipsparseSpGEAM_bufferSize(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                             hipsparseOperation_t opB, const void* alpha,
                                             hipsparseConstSpMatDescr_t matA, const void* beta,
                                             hipsparseConstSpMatDescr_t matB, hipsparseSpMatDescr_t matC,
                                             hipDataType computeType, hipsparseSpGEAMAlg_t alg,
                                             hipsparseSpGEAMDescr_t spgeamDescr, size_t* bufferSize) {
  return guarded(__func__, [&] {
    unused(SUMMANDS);
    report_token_buffer(bufferSize);
  });
}

hipsparseStatus_t hipsparseSpGEAM_nnz(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                      hipsparseOperation_t opB, const void* alpha,
                                      hipsparseConstSpMatDescr_t matA, const void* beta,
                                      hipsparseConstSpMatDescr_t matB, hipsparseSpMatDescr_t matC,
                                      hipDataType computeType, hipsparseSpGEAMAlg_t alg,
                                      hipsparseSpGEAMDescr_t spgeamDescr, void* /*externalBuffer*/) {
  return guarded(__func__, [&] { SUMMANDS.count(); });
}

hipsparseStatus_t hipsparseSpGEAM(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                  hipsparseOperation_t opB, const void* alpha,
                                  hipsparseConstSpMatDescr_t matA, const void* beta,
                                  hipsparseConstSpMatDescr_t matB, hipsparseSpMatDescr_t matC,
                                  hipDataType computeType, hipsparseSpGEAMAlg_t alg,
                                  hipsparseSpGEAMDescr_t spgeamDescr, void* /*externalBuffer*/) {
  return guarded(__func__, [&] { SUMMANDS.fill(); });
}
