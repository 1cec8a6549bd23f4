// csrsv2, bsrsv2, csrsm2 and bsrsm2.
#include "hipsparse/solve/square.hpp"
#include "ops/for_each.hpp"
#include "ops/solve/triangle.hpp"

namespace gossamer::hipsparse {
namespace {

struct Analysis {
  Square matrix;
  detail::AnalysedTriangle<int> triangle;
};

/// Upstream lets one info serve both triangles and their transposes.
struct SolveInfo {
  std::shared_ptr<const Analysis> analyses[2][2];
  PivotReport pivots;
};

/// op(A), with the checks that every phase makes.
class System {
 public:
  System(hipsparseHandle_t handle, const Square& a, hipsparseOperation_t operation, const void* info)
      : handle_(Handle::of(handle)),
        a_(a.checked()),
        operation_(checked(operation, "transA")),
        info_(described<SolveInfo>(info, "info")) {}

  /// For the calls with several right-hand sides.
  System& with_sides(int count, hipsparseOperation_t operation) {
    require_sizes("nrhs", count);
    sides_ = count;
    sides_operation_ = checked(operation, "the operation on the right-hand sides");
    return *this;
  }

  /// For csrsm2's first two phases, which are shown the right-hand sides too.
  template <class T>
  System& shown(int algorithm, const T* alpha, const T* b, int leading_dimension) {
    in_range(algorithm, 1, "algo");
    if (sides(b, leading_dimension, "B").data != nullptr) required(alpha, "alpha");
    return *this;
  }

  System& using_workspace(hipsparseSolvePolicy_t policy, const void* buffer) {
    check_workspace(a_, policy, sides_ > 0 ? buffer : this);
    return *this;
  }

  void analyse() {
    const detail::Pattern<int> pattern = a_.validated_pattern(handle_);
    stored_analysis() = handle_.keep([&](const Context& context) {
      return Analysis{a_, detail::analyse_block_triangle(context, pattern, a_.block(), transposed(),
                                                         stores_upper() != transposed())};
    });
    info_.pivots.start(handle_,
                       has_unit_diagonal() ? detail::kNotFound : stored_analysis()->triangle.missing_diagonal,
                       a_.dimension, pattern.base);
  }

  template <class T>
  void solve(const T* alpha, const T* b, T* x) {
    const std::int64_t rows = std::max<std::int64_t>(a_.element_rows(), 1);
    solve(alpha, b, rows, x, rows);
  }

  /// op(A) op(X) = alpha op(B)
  template <class T>
  void solve(const T* alpha, const T* b, std::int64_t ldb, T* x, std::int64_t ldx) {
    const DenseView<const T> given = sides(b, ldb, "the right-hand side");
    const DenseView<T> solution = sides(x, ldx, "the solution");
    if (solution.data == nullptr) return;
    const detail::RightSides<T> job{handle_.scalar(alpha, "alpha"), given, solution};
    require(b != x || ldb == ldx || sides_ == 1, "B and X", "are one array with two leading dimensions");
    const std::shared_ptr<const Analysis> analysis = stored_analysis();
    require(analysis != nullptr, "info", "holds no analysis for this fill mode and operation");
    a_.require_like(analysis->matrix);
    const portable::TriangleValues<T> values{static_cast<const T*>(a_.values),
                                             operation_ == HIPSPARSE_OPERATION_CONJUGATE_TRANSPOSE,
                                             has_unit_diagonal()};
    handle_.submit([=, pivots = info_.pivots](const Context& context) {
      detail::solve_analysed(context, analysis->triangle, values, job, pivots.word());
      if (job.x.conjugated && is_complex<T>) detail::copy_dense<T>(context, job.x, conjugated(job.x));
    });
  }

 private:
  bool transposed() const { return operation_ != HIPSPARSE_OPERATION_NON_TRANSPOSE; }
  bool stores_upper() const { return a_.properties().fill_mode == HIPSPARSE_FILL_MODE_UPPER; }
  bool has_unit_diagonal() const { return a_.properties().diagonal == HIPSPARSE_DIAG_TYPE_UNIT; }
  std::shared_ptr<const Analysis>& stored_analysis() { return info_.analyses[stores_upper()][transposed()]; }

  /// op() of a column-major matrix. Its address is null where it has no elements.
  template <class T>
  DenseView<T> sides(T* data, std::int64_t leading_dimension, const char* name) const {
    const std::int64_t rows = a_.element_rows();
    if (rows == 0 || sides_ == 0) return {};
    const bool as_stored = sides_operation_ == HIPSPARSE_OPERATION_NON_TRANSPOSE;
    const DenseView<T> stored = column_major_view(required(data, name), as_stored ? rows : sides_,
                                                  as_stored ? sides_ : rows, leading_dimension);
    require(leading_dimension >= stored.rows, name, "has a leading dimension below its count of rows");
    return with_operation(sides_operation_, stored);
  }

  const Handle& handle_;
  Square a_;
  hipsparseOperation_t operation_;
  SolveInfo& info_;
  std::int64_t sides_ = 1;
  hipsparseOperation_t sides_operation_ = HIPSPARSE_OPERATION_NON_TRANSPOSE;
};

}  // namespace
}  // namespace gossamer::hipsparse

using namespace gossamer::hipsparse;

GOSSAMER_INSTANTIATE_INFO(Csrsv2, csrsv2, SolveInfo)
GOSSAMER_INSTANTIATE_INFO(Bsrsv2, bsrsv2, SolveInfo)
GOSSAMER_INSTANTIATE_INFO(Csrsm2, csrsm2, SolveInfo)
GOSSAMER_INSTANTIATE_INFO(Bsrsm2, bsrsm2, SolveInfo)

#define CSRSV System(handle, GOSSAMER_CSR_SQUARE, transA, info)
#define BSRSV System(handle, GOSSAMER_BSR_SQUARE, transA, info)
#define CSRSM CSRSV.with_sides(nrhs, transB).shown(algo, native(alpha), native(B), ldb)
#define BSRSM BSRSV.with_sides(nrhs, transX)

// clang-format off
#define INSTANTIATE(X, T) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRSV2_BUFFERSIZE(X, T), CSRSV; report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRSV2_BUFFERSIZEEXT(X, T), CSRSV; report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRSV2_ANALYSIS(X, T), CSRSV.using_workspace(policy, pBuffer).analyse()) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRSV2_SOLVE(X, T), \
                  CSRSV.using_workspace(policy, pBuffer).solve(native(alpha), native(f), native(x))) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRSV2_BUFFERSIZE(X, T), BSRSV; report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRSV2_BUFFERSIZEEXT(X, T), BSRSV; report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRSV2_ANALYSIS(X, T), BSRSV.using_workspace(policy, pBuffer).analyse()) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRSV2_SOLVE(X, T), \
                  BSRSV.using_workspace(policy, pBuffer).solve(native(alpha), native(f), native(x))) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRSM2_BUFFERSIZEEXT(X, T), \
                  CSRSM.using_workspace(policy, pBufferSizeInBytes); report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRSM2_ANALYSIS(X, T), CSRSM.using_workspace(policy, pBuffer).analyse()) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_CSRSM2_SOLVE(X, T), \
                  CSRSM.using_workspace(policy, pBuffer).solve(native(alpha), native(B), ldb, native(B), ldb)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRSM2_BUFFERSIZE(X, T), BSRSM; report_token_buffer(pBufferSizeInBytes)) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRSM2_ANALYSIS(X, T), BSRSM.using_workspace(policy, pBuffer).analyse()) \
  GOSSAMER_DEFINE(GOSSAMER_HIPSPARSE_BSRSM2_SOLVE(X, T), \
                  BSRSM.using_workspace(policy, pBuffer).solve(native(alpha), native(B), ldb, native(solution), ldx))
// clang-format on
GOSSAMER_HIPSPARSE_FOR_EACH_TYPE(INSTANTIATE)
