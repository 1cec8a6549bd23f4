// The operands of a filtered product, as SpGEMM's walk takes them.
#pragma once

#include "cuda/filtered_products/tuning.hpp"
#include "cuda/spgemm/stored_order.cuh"

namespace gossamer::cuda::filtered {

using Counter = unsigned long long;

template <class V, class I>
struct Factors {
  __host__ __device__ const Pattern<I>& a() const { return rows.terms[0].selector; }
  __host__ __device__ const Pattern<I>& b() const { return rows.terms[0].matrix; }

  /// `batch` is shared memory for a run in each thread of the group.
  template <int kRun, class Group, class Columns, class Table>
  __device__ __forceinline__ bool add_terms(const Group& group, void* batch, const RowSummary<I>* summaries,
                                            Range<I> entries_of_a, const Columns& columns, const Table& table,
                                            V* sums) const {
    const StoredOrderWalk<V, I, kRun, Group, Table> walk{
        rows, inputs, summaries, true, group, static_cast<LaidRun<V, I, kRun>*>(batch), table, sums};
    return walk.add_input_rows(0, entries_of_a, columns);
  }

  OutputRows<I> rows;
  InputValues<V> inputs;
};

template <class T, class I>
Factors<OnDevice<T>, I> factors_of(const CsrView<T, I>& a, const CsrView<T, I>& b) {
  const TermValues<T> values{b.values, a.values};
  return {{a.rows, b.cols, {{detail::pattern_of(b), detail::pattern_of(a)}}, 1}, input_values(&values, 1)};
}

}  // namespace gossamer::cuda::filtered
