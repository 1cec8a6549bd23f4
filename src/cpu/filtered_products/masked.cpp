// The masked product, in two ways that give the same bits.
#include <array>

#include "cpu/filtered_products/terms.hpp"
#include "kernels/filtered_products.hpp"

namespace gossamer::cpu {
namespace {

/// A row of B's transpose that is this many times longer than A's is searched, not read.
constexpr std::int64_t kMinRatioToSearch = 16;
constexpr std::int64_t kMatchesPerBatch = 256;

template <class T, class I>
T dot_by_search(const CsrView<T, I>& a, Range left, const CsrView<T, I>& b, Range right) {
  T sum = portable::no_terms<T>();
  const I* next = b.column_indices + right.begin;
  const I* const end = b.column_indices + right.end;
  for (std::int64_t k = left.begin; k < left.end && next != end; ++k) {
    next = std::lower_bound(next, end, a.column_indices[k]);
    if (next != end && *next == a.column_indices[k])
      sum += portable::term_of(a.values[k], b.values[next - b.column_indices]);
  }
  return sum;
}

/// `places` has one more than the number of each entry in A's row, at its column, and is 0 elsewhere. The
/// matches are listed first, since a branch on each would be mispredicted.
template <class T, class I>
T dot_by_lookup(const T* a_values, const I* places, const CsrView<T, I>& b, Range right) {
  T sum = portable::no_terms<T>();
  std::array<I, kMatchesPerBatch>
      matches;  // NOLINT(cppcoreguidelines-pro-type-member-init): written before use
  for (std::int64_t k = right.begin; k < right.end;) {
    std::size_t count = 0;
    for (const std::int64_t stop = std::min(k + kMatchesPerBatch, right.end); k < stop; ++k) {
      matches[count] = static_cast<I>(k);
      count += places[b.column_indices[k]] != 0 ? 1 : 0;
    }
    for (std::size_t match = 0; match < count; ++match) {
      const I entry = matches[match];
      sum += portable::term_of(a_values[places[b.column_indices[entry]] - 1], b.values[entry]);
    }
  }
  return sum;
}

}  // namespace

/// Every term goes into a dense row, without a test. Only the mask's columns are cleared first and read
/// afterwards.
template <class T, class I>
void masked_by_rows(const Executor& executor, const CsrView<T, I>& a, const CsrView<T, I>& b,
                    const Pattern<I>& mask, double /*expected_terms*/, T* sums) {
  const RowTasks<I> tasks(executor, pattern_of(a), pattern_of(b), b.cols * std::int64_t{sizeof(T)});
  ThreadArrays<T> dense_rows(executor, tasks.threads, b.cols);
  parallel_tasks(tasks.threads, tasks.count, [&](std::int64_t task, int thread) {
    T* const dense = dense_rows.of(thread);
    const Range rows = tasks.rows(task);
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      const Range cells = entries_of(mask, row);
      if (cells.size() == 0) continue;
      for (std::int64_t k = cells.begin; k < cells.end; ++k)
        dense[mask.column_indices[k]] = portable::no_terms<T>();
      add_row(a, b, row, dense);
      for (std::int64_t k = cells.begin; k < cells.end; ++k) sums[k] = dense[mask.column_indices[k]];
    }
  });
}

template <class T, class I>
void masked_by_dots(const Executor& executor, const CsrView<T, I>& a, const CsrView<T, I>& b_transposed,
                    const Pattern<I>& mask, T* sums) {
  const RowTasks<I> tasks(executor, mask, pattern_of(b_transposed), a.cols * std::int64_t{sizeof(I)});
  ThreadArrays<I> all_places(executor, tasks.threads, a.cols);
  parallel_tasks(tasks.threads, tasks.count, [&](std::int64_t task, int thread) {
    constexpr std::int64_t kAhead = 4;
    const CsrView<T, I> b = b_transposed;
    I* const places = all_places.of(thread);
    const Range rows = tasks.rows(task);
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      const Range cells = entries_of(mask, row);
      if (cells.size() == 0) continue;
      const Range left = entries_of(a, row);
      for (std::int64_t k = left.begin; k < left.end; ++k)
        places[a.column_indices[k]] = static_cast<I>(k + 1);
      for (std::int64_t k = cells.begin; k < cells.end; ++k) {
        if (k + kAhead < mask.nnz) fetch(b.column_indices + b.row_offsets[mask.column_indices[k + kAhead]]);
        const Range right = entries_of(b, mask.column_indices[k]);
        sums[k] = right.size() > kMinRatioToSearch * left.size() ? dot_by_search(a, left, b, right)
                                                                 : dot_by_lookup(a.values, places, b, right);
      }
      for (std::int64_t k = left.begin; k < left.end; ++k) places[a.column_indices[k]] = 0;
    }
  });
}

double cost_of_dot_term(const Executor& /*executor*/) {
  return 1;
}

#define INSTANTIATE(T, I)                                                                   \
  template void masked_by_rows(const Executor&, const CsrView<T, I>&, const CsrView<T, I>&, \
                               const Pattern<I>&, double, T*);                              \
  template void masked_by_dots(const Executor&, const CsrView<T, I>&, const CsrView<T, I>&, \
                               const Pattern<I>&, T*);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
