#include "cpu/spmm/analysis.hpp"

namespace gossamer::cpu {

template <class I>
ClusteredRows<I>::ClusteredRows(const Executor& executor, const Context& context, const Pattern<I>& a,
                                const I* order)
    : offsets(context, a.rows + 1),
      columns(context, a.nnz),
      rows(context, a.rows),
      first_values(context, a.rows) {
  std::int64_t count = 0;
  offsets.data()[0] = 0;
  for (std::int64_t k = 0; k < a.rows; ++k) {
    const std::int64_t length = entries_of(a, order[k]).size();
    if (length > kLongestWholeRow) {
      long_rows.push_back(order[k]);
      continue;
    }
    rows.data()[count] = order[k];
    first_values.data()[count] = a.row_offsets[order[k]];
    offsets.data()[count + 1] = offsets.data()[count] + static_cast<I>(length);
    ++count;
  }
  parallel_ranges(executor, count, ceil_div(a.nnz, a.rows), [&](Range places) {
    for (std::int64_t k = places.begin; k < places.end; ++k) {
      const Range entries = entries_of(a, rows.data()[k]);
      std::copy_n(a.column_indices + entries.begin, entries.size(), columns.data() + offsets.data()[k]);
    }
  });
}

template <class T, class I>
void multiply_clustered(const Executor& executor, const ClusteredRows<I>& clusters,
                        const RowProduct<T, I>& product) {
  RowProduct<T, I> reordered = product;
  reordered.c.rows -= std::ssize(clusters.long_rows);
  reordered.begins = clusters.offsets.data();
  reordered.ends = reordered.begins + 1;
  reordered.columns = clusters.columns.data();
  reordered.entries_end = reordered.begins[reordered.c.rows];
  reordered.outputs = clusters.rows.data();
  reordered.first_values = clusters.first_values.data();
  const std::int64_t work = reordered.entries_end * ceil_div(product.c.cols, 4);
  const int threads = threads_for(executor, work);
  const std::int64_t tasks = tasks_for(threads, work);
  parallel_tasks(threads, tasks, [&](std::int64_t task, int) {
    spmm_microkernel()(&reordered, balanced_rows(reordered.begins, reordered.c.rows, tasks, task));
  });
  multiply_long_rows(executor, product, spmm_microkernel(), clusters.long_rows);
}

#define INSTANTIATE(I) template struct ClusteredRows<I>;
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I) \
  template void multiply_clustered(const Executor&, const ClusteredRows<I>&, const RowProduct<T, I>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
