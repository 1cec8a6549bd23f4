#include "cpu/common/row_product.hpp"

#include <mutex>

namespace gossamer::cpu {
namespace {

constexpr std::int64_t kSegmentLength = 2048;

/// Vector instructions make a wide row of B cheaper than its elements one by one.
std::int64_t work_of(std::int64_t entries, std::int64_t width) {
  return entries * ceil_div(width, 4);
}

}  // namespace

template <class T, class I>
void multiply_long_rows(const Executor& executor, const RowProduct<T, I>& product, RowKernel kernel,
                        const std::vector<std::int64_t>& rows) {
  if (rows.empty()) return;
  std::vector<I> begins;
  std::vector<I> ends;
  std::vector<std::int64_t> first_segments{0};
  for (const std::int64_t row : rows) {
    for (std::int64_t k = product.begins[row]; k < product.ends[row]; k += kSegmentLength) {
      begins.push_back(static_cast<I>(k));
      ends.push_back(static_cast<I>(std::min<std::int64_t>(k + kSegmentLength, product.ends[row])));
    }
    first_segments.push_back(std::ssize(begins));
  }
  const std::int64_t count = std::ssize(begins);
  const std::int64_t width = product.c.cols;
  const detail::Scratch<T> sums(executor, count * width);
  RowProduct<T, I> segments = product;
  segments.begins = begins.data();
  segments.ends = ends.data();
  segments.c = row_major_view(sums.data(), count, width);
  segments.bypasses_cache = false;
  segments.epilogue = Epilogue<T>(T(1), T(0));

  // Segments that start in nearby columns find the same rows of a wide B in cache.
  std::vector<std::int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (width > 1) {
    std::sort(order.begin(), order.end(), [&](std::int64_t left, std::int64_t right) {
      return product.columns[begins[left]] < product.columns[begins[right]];
    });
  }
  parallel_ranges(executor, count, work_of(kSegmentLength, width), [&](Range range) {
    for (std::int64_t k = range.begin; k < range.end; ++k) kernel(&segments, {order[k], order[k] + 1});
  });

  const DenseView<T>& c = product.c;
  for (std::size_t r = 0; r < rows.size(); ++r) {
    T* total = sums.data() + first_segments[r] * width;
    for (std::int64_t segment = first_segments[r] + 1; segment < first_segments[r + 1]; ++segment) {
      std::transform(total, total + width, sums.data() + segment * width, total, std::plus());
    }
    for (std::int64_t j = 0; j < width; ++j) {
      product.epilogue.apply(total[j], &c.data[rows[r] * c.row_stride + j * c.column_stride]);
    }
  }
}

template <class T, class I>
void multiply_rows(const Executor& executor, const RowProduct<T, I>& product, RowKernel kernel) {
  const std::int64_t work = work_of(product.entries_end + product.c.rows, product.c.cols);
  const int threads = threads_for(executor, work);
  const std::int64_t tasks = tasks_for(threads, work);
  std::mutex mutex;
  std::vector<std::int64_t> long_rows;
  parallel_tasks(threads, tasks, [&](std::int64_t task, int) {
    Range rows = balanced_rows(product.begins, product.c.rows, tasks, task);
    while ((rows.begin = kernel(&product, rows)) < rows.end) {
      const std::lock_guard lock(mutex);
      long_rows.push_back(rows.begin++);
    }
  });

  std::sort(long_rows.begin(), long_rows.end());
  multiply_long_rows(executor, product, kernel, long_rows);
}

#define INSTANTIATE(T, I)                                                               \
  template void multiply_rows(const Executor&, const RowProduct<T, I>&, RowKernel);     \
  template void multiply_long_rows(const Executor&, const RowProduct<T, I>&, RowKernel, \
                                   const std::vector<std::int64_t>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
