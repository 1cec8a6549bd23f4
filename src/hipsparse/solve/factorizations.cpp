// csrilu02, bsrilu02, csric02 and bsric02.
#include <any>

#include "hipsparse/solve/square.hpp"
#include "ops/solve/factorization.hpp"

namespace gossamer::hipsparse {
namespace {

using detail::Factorization;

struct Analysis {
  Square matrix;
  detail::AnalysedFactors<int> factors;
};

struct FactorInfo {
  std::shared_ptr<const Analysis> analysis;
  PivotReport pivots;
  /// The PivotRules of a value type, while boosting is on.
  std::any boost;
};

template <class T>
void set_boost(const Handle& handle, FactorInfo& info, int enabled, const double* tolerance, const T* value) {
  if (enabled == 0) return info.boost.reset();
  required(value, "boost_val");  // A call that is refused reads neither scalar.
  info.boost = portable::PivotRules<T>{.boosts = true,
                                       .tolerance = handle.scalar(tolerance, "tol"),
                                       .boost = handle.scalar(value, "boost_val")};
}

/// A matrix to be factored, with the checks that every phase makes.
class Job {
 public:
  Job(hipsparseHandle_t handle, const Square& a, const void* info)
      : handle_(Handle::of(handle)), a_(a.checked()), info_(described<FactorInfo>(info, "info")) {}

  Job& using_workspace(hipsparseSolvePolicy_t policy, const void* buffer) {
    check_workspace(a_, policy, buffer);
    return *this;
  }

  void analyse() {
    const detail::Pattern<int> pattern = a_.validated_pattern(handle_);
    info_.analysis = handle_.keep([&](const Context& context) {
      return Analysis{a_, detail::analyse_factors(context, pattern, a_.dimension)};
    });
    info_.pivots.start(handle_, info_.analysis->factors.missing_diagonal, 1, pattern.base);
  }

  template <class T>
  void factor_entries(Factorization kind, T* values) const {
    submit<T>([=](const Context& context, const auto& factors, const auto& rules) {
      detail::factor_entries(context, kind, factors, values, rules);
    });
  }

  template <class T>
  void factor_blocks(Factorization kind, T* values) const {
    submit<T>([=, block = a_.block()](const Context& context, const auto& factors, const auto& rules) {
      detail::factor_blocks(context, kind, factors, block, values, rules);
    });
  }

 private:
  template <class T, class Factor>
  void submit(const Factor& factor) const {
    if (a_.rows == 0) return;
    require(info_.analysis != nullptr, "info", "holds no analysis");
    a_.require_like(info_.analysis->matrix);
    const auto* boost = std::any_cast<portable::PivotRules<T>>(&info_.boost);
    require(boost != nullptr || !info_.boost.has_value(), "the boost", "was set for another value type");
    portable::PivotRules<T> rules = boost != nullptr ? *boost : portable::PivotRules<T>{};
    rules.zero_pivot = info_.pivots.word();
    rules.roots_modulus = true;
    handle_.submit([=, analysis = info_.analysis, kept_alive = info_.pivots](const Context& context) {
      factor(context, analysis->factors, rules);
    });
  }

  const Handle& handle_;
  Square a_;
  FactorInfo& info_;
};

}  // namespace
}  // namespace gossamer::hipsparse

using namespace gossamer::hipsparse;

GOSSAMER_INSTANTIATE_INFO(Csrilu02, csrilu02, FactorInfo)
GOSSAMER_INSTANTIATE_INFO(Bsrilu02, bsrilu02, FactorInfo)
GOSSAMER_INSTANTIATE_INFO(Csric02, csric02, FactorInfo)
GOSSAMER_INSTANTIATE_INFO(Bsric02, bsric02, FactorInfo)

#define CSR Job(handle, GOSSAMER_CSR_SQUARE, info)
#define BSR Job(handle, GOSSAMER_BSR_SQUARE, info)
#define BOOST \
  set_boost(Handle::of(handle), described<FactorInfo>(info, "info"), enable_boost, tol, native(boost_val))

// clang-format off
#define INSTANTIATE(X, T) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRILU02_NUMERICBOOST(X, T), BOOST) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRILU02_BUFFERSIZE(X, T), CSR; report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRILU02_BUFFERSIZEEXT(X, T), CSR; report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRILU02_ANALYSIS(X, T), CSR.using_workspace(policy, pBuffer).analyse()) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRILU02(X, T), \
                  CSR.using_workspace(policy, pBuffer).factor_entries(Factorization::lu, native(csrValA))) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRILU02_NUMERICBOOST(X, T), BOOST) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRILU02_BUFFERSIZE(X, T), BSR; report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRILU02_ANALYSIS(X, T), BSR.using_workspace(policy, pBuffer).analyse()) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRILU02(X, T), \
                  BSR.using_workspace(policy, pBuffer).factor_blocks(Factorization::lu, native(bsrValA))) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRIC02_BUFFERSIZE(X, T), CSR; report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRIC02_BUFFERSIZEEXT(X, T), CSR; report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRIC02_ANALYSIS(X, T), CSR.using_workspace(policy, pBuffer).analyse()) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRIC02(X, T), \
                  CSR.using_workspace(policy, pBuffer).factor_entries(Factorization::cholesky, native(csrValA))) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRIC02_BUFFERSIZE(X, T), BSR; report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRIC02_ANALYSIS(X, T), BSR.using_workspace(policy, pBuffer).analyse()) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRIC02(X, T), \
                  BSR.using_workspace(policy, pBuffer).factor_blocks(Factorization::cholesky, native(bsrValA)))
// clang-format on
GOSSAMER_HIPSPARSE_FOR_EACH_TYPE(INSTANTIATE)
