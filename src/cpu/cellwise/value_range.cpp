// What the evaluator needs to know of its operands' contents.
#include <mutex>

#include "cpu/cellwise/kernels.hpp"
#include "cpu/cellwise/loops.hpp"
#include "cpu/runtime/executor.hpp"
#include "kernels/validate.hpp"

namespace gossamer::cpu {
namespace {

template <class T>
Extremes find_extremes(const Executor& executor, const DenseView<const T>& matrix) {
  const bool is_flat = matrix.cols == 1 || (matrix.column_stride == 1 && matrix.row_stride == matrix.cols);
  const std::int64_t count = matrix.rows * matrix.cols;
  const std::int64_t length = is_flat ? count : matrix.cols;
  const std::int64_t stride = matrix.cols == 1 ? matrix.row_stride : matrix.column_stride;
  Extremes all;
  std::mutex mutex;
  parallel_ranges(executor, count, 1, [&](Range range) {
    Extremes part;
    for (std::int64_t at = range.begin; at < range.end;) {
      const std::int64_t run = stride == 1 ? std::min(range.end - at, length - at % length) : 1;
      loops<T>().extend(part, matrix.data + at / length * matrix.row_stride + at % length * stride, run);
      at += run;
    }
    const std::lock_guard lock(mutex);
    all.include(part);
  });
  return all;
}

}  // namespace

template <class T, class I>
expr::RangeAnalysis analyze_ranges(const Executor& executor, const expr::RangeQuery<T, I>& operands) {
  expr::RangeAnalysis found;
  for (const DenseView<const T>& matrix : operands.matrices)
    found.extremes.push_back(find_extremes(executor, matrix));
  for (const Pattern<I>& pattern : operands.patterns)
    found.canonical.push_back(pattern.nnz == 0 ||
                              classify(executor, pattern) == detail::PatternKind::canonical);
  return found;
}

#define INSTANTIATE(T, I) \
  template expr::RangeAnalysis analyze_ranges(const Executor&, const expr::RangeQuery<T, I>&);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
