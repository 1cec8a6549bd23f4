// Walks the columns of output rows' input rows, for work whose result does not depend on their order.
#pragma once

#include "cuda/spgemm/input_analysis.cuh"
#include "cuda/spgemm/thread_groups.cuh"

namespace gossamer::cuda {

/// What a lane has loaded. A key is a column, or with kMasks the word of `bits`.
template <class I, int kCount>
struct Columns {
  bool exist[kCount];
  I keys[kCount];
  unsigned bits[kCount];
  /// Where the table of the key's output row begins.
  int first_slots[kCount];
};

/// An input row of a batch.
template <class I>
struct alignas(2 * sizeof(I)) LaidColumns {
  /// From a position in the batch to an entry. It may wrap.
  std::make_unsigned_t<I> shift;
  int first_slot;
};

/// The most columns or masks that a term of an output row may have, and that one of its input rows may have.
/// Zeros mean no limit, and a block can have none.
struct Budget {
  int total;
  int longest;
};

template <class I, bool kMasks, class Group>
struct AnyOrderWalk {
  const OutputRows<I>& job;
  /// Of the first term. Null rows turn off the skipping of equal rows, and then the masks must be null too.
  InputAnalysis<I> analysis;
  Group group;
  /// In shared memory, one for each thread of the thread group.
  LaidColumns<I>* batch;

  /// Calls visit(columns) with the whole warp. A warp leaves an output row once `active` is false in its
  /// lanes, which `visit` may bring about. It does so itself once a term exceeds the budget.
  template <class Visit>
  __device__ __forceinline__ void operator()(bool& active, I row, int first_slot, Budget budget,
                                             Visit visit) const {
#pragma unroll 1
    for (int t = 0; t < job.term_count; ++t)
      visit_input_rows(t, active ? input_rows_of(job.terms[t], row) : Range<I>{0, 0}, active, first_slot,
                       budget, visit);
  }

  /// The same for some input rows of one term.
  template <class Visit>
  __device__ __forceinline__ void visit_input_rows(int t, Range<I> input_rows, bool& active, int first_slot,
                                                   Budget budget, Visit visit) const {
    const Term<I>& term = job.terms[t];
    const ColumnMask* const masks = kMasks && t == 0 ? analysis.masks : nullptr;
    InputRowCursor<I> cursor(term, input_rows, group.member(), group.members());
    active = active && (budget.total == 0 || cursor.left() <= budget.total);
    for (int seen = 0; group.any(active && cursor.left() > 0);) {
      const I matrix_row = active ? cursor.matrix_row() : -1;
      cursor.advance();
      Range<I> entries = matrix_row >= 0 ? row_range(term.matrix, matrix_row) : Range<I>{0, 0};
      if (t == 0 && analysis.rows != nullptr) {
        const RowSummary<I> summary = matrix_row >= 0 ? analysis.rows[matrix_row] : RowSummary<I>{};
        if (masks != nullptr) entries.end = entries.begin + summary.masks();
        if (follows_equal_row(group.rows(), matrix_row, summary)) entries.end = entries.begin;
      }
      if (budget.total > 0) {
        seen += entries.size() > budget.longest ? budget.total + 1 : static_cast<int>(entries.size());
        if (group.any(active && seen * group.members() > budget.total))
          active = sum_over_lanes(seen, kWarpSize, group.rows()) <= budget.total && active;
        if (!active) entries.end = entries.begin;
      }
      if (!Group::kIsBlock && !kMasks && !group.any(entries.size() > 1)) {
        const bool exists = entries.size() > 0;
        const I column = exists ? load_constant(term.matrix.column_indices + entries.begin) : 0;
        group.sync();
        visit(Columns<I, 1>{{exists}, {column - term.matrix.base}, {}, {first_slot}});
        continue;
      }
      Laid laid;
      do {
        laid = group.lay(entries.size());
        if (laid.length > 0)
          batch[laid.number] = {static_cast<std::make_unsigned_t<I>>(entries.begin) - laid.start, first_slot};
        entries.begin += laid.length;
        group.sync();
        for (int first = group.warp() * kChunk; first < laid.total && group.any(active);
             first += group.warps() * kChunk) {
          if (laid.total - first > kChunk / 2) {
            visit(load_chunk<kChunkIterations>(term.matrix, masks, laid, first));
          } else {
            visit(load_chunk<kChunkIterations / 2>(term.matrix, masks, laid, first));
          }
        }
      } while (!laid.is_complete);
    }
  }

  template <int kCount>
  __device__ __forceinline__ Columns<I, kCount> load_chunk(const Pattern<I>& matrix, const ColumnMask* masks,
                                                           const Laid& laid, int first) const {
    int numbers[kCount];
    group.locate(laid, first, numbers);
    Columns<I, kCount> loaded;
    std::make_unsigned_t<I> entries[kCount];
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      const LaidColumns<I> input_row = batch[numbers[u]];
      const int position = first + u * kWarpSize + lane_id();
      entries[u] = input_row.shift + min(position, laid.total - 1);
      loaded.exist[u] = position < laid.total;
      loaded.first_slots[u] = input_row.first_slot;
    }
    if (masks != nullptr) {
#pragma unroll
      for (int u = 0; u < kCount; ++u) {
        const int2 mask = __ldg(reinterpret_cast<const int2*>(masks) + entries[u]);
        loaded.keys[u] = mask.x;
        loaded.bits[u] = mask.y;
      }
      return loaded;
    }
#pragma unroll
    for (int u = 0; u < kCount; ++u) loaded.keys[u] = load_constant(matrix.column_indices + entries[u]);
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      const I column = loaded.keys[u] - matrix.base;
      loaded.keys[u] = kMasks ? column >> kWarpSizeLog2 : column;
      loaded.bits[u] = 1U << (column & (kWordBits - 1));
    }
    return loaded;
  }
};

/// The whole block calls visit(word, bits) for the columns of a row's input rows, which may share words.
template <class I, class Visit>
__device__ __forceinline__ void for_each_mask(const OutputRows<I>& job, const InputAnalysis<I>& analysis,
                                              I row, LaidColumns<I>* batch, Visit visit) {
  const AnyOrderWalk<I, true, WholeBlock> walk{job, analysis, {}, batch};
  bool active = true;
  walk(active, row, 0, {}, [&]<int kCount>(const Columns<I, kCount>& columns) {
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      if (columns.exist[u]) visit(columns.keys[u], columns.bits[u]);
    }
  });
}

}  // namespace gossamer::cuda
