// Walks the products of output rows, and adds them to their sums in A's stored order.
#pragma once

#include "cuda/spgemm/additions.cuh"
#include "cuda/spgemm/column_ranges.cuh"
#include "cuda/spgemm/input_analysis.cuh"
#include "portable/filtered_products.hpp"

namespace gossamer::cuda {

/// A run of up to kRun consecutive input rows of a batch that have the same columns.
template <class V, class I, int kRun>
struct alignas(16) LaidRun {
  /// From a position in the batch to an entry of the first row. It may wrap.
  std::make_unsigned_t<I> shift;
  /// Where the table of the output row begins, and in the upper half the run's serial step. If the rows are
  /// taken one at a time, it is their length, and each row's positions start at 0.
  unsigned detail;
  V coefficients[kRun];
  /// From an entry to the same one of the next row.
  I stride;
  int rows;
};

template <class V, class I>
struct alignas(16) LaidRun<V, I, 1> {
  static constexpr I stride = 0;
  static constexpr int rows = 1;

  std::make_unsigned_t<I> shift;
  unsigned detail;
  V coefficients[1];
};

/// What a lane has loaded for kCount iterations.
template <class V, class I, int kRun, int kCount>
struct Products {
  /// Every lane loads, since a load under a condition may be waited for before the next one starts.
  __device__ __forceinline__ void load(int u, const Pattern<I>& matrix, const V* matrix_values,
                                       const LaidRun<V, I, kRun>& run, int position, int end) {
    const std::make_unsigned_t<I> entry = run.shift + min(position, end - 1);
    runs[u] = run;
    wanted[u] = position < end;
    columns[u] = load_constant(matrix.column_indices + entry);
#pragma unroll
    for (int r = 0; r < kRun; ++r)
      values[u][r] = load_constant(matrix_values + (entry + (r < run.rows ? r * run.stride : 0)));
  }

  /// Multiplies, and finds the sums. Returns false if the table gives up.
  template <class Table>
  __device__ __forceinline__ bool prepare(int base, const Table& table,
                                          Additions<V, typename Table::Place, kCount, kRun>& additions) {
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      columns[u] -= base;
      additions.products[u][0] = Table::kMarksSums ? portable::term_of(runs[u].coefficients[0], values[u][0])
                                                   : scaled(runs[u].coefficients[0], values[u][0]);
#pragma unroll
      for (int r = 1; r < kRun; ++r) {
        // Adding -0 changes no sum.
        additions.products[u][r] =
            r < runs[u].rows ? scaled(runs[u].coefficients[r], values[u][r]) : portable::no_terms<V>();
      }
    }
    return table.find(wanted, columns, first_slots, additions.places);
  }

  LaidRun<V, I, kRun> runs[kCount];
  bool wanted[kCount];
  I columns[kCount];
  int first_slots[kCount];
  V values[kCount][kRun];
};

/// Only a WholeWarp takes runs, and only of AllColumns and distinct input rows. A Table has
///  - Place, the type of a position among the sums;
///  - find(wanted, columns, first_slots, places), which the whole warp calls. It may clear `wanted` to drop a
///    product. It returns false, in all lanes, if the table is too full to go on. In a block, even an
///    unwanted column is one of the row's;
///  - for a warp, min_busy_lanes(). If its input rows fill as many on average, it takes them one at a time;
///  - kMarksSums, which says that the sums begin as portable::no_terms().
template <class V, class I, int kRun, class Group, class Table>
struct StoredOrderWalk {
  using Run = LaidRun<V, I, kRun>;
  using Unsigned = std::make_unsigned_t<I>;
  template <int kCount>
  using Chunk = Additions<V, typename Table::Place, kCount, kRun>;
  static constexpr int kIterations = kRun > 1 ? kChunkIterations / 2 : kChunkIterations;
  static constexpr int kStepShift = 16;

  const OutputRows<I>& job;
  const InputValues<V>& inputs;
  /// Of the first term, and needed only for runs.
  const RowSummary<I>* summaries;
  /// Whether no input row repeats a column.
  bool distinct;
  Group group;
  /// In shared memory, one for each thread of the group.
  Run* batch;
  const Table& table;
  V* sums;
  /// Where the table of this thread's output row begins.
  int first_slot = 0;

  /// The group syncs before the first look-up, and after the last addition. Returns false if the table gave
  /// up.
  template <class Columns = AllColumns>
  __device__ __forceinline__ bool add_products(bool active, I row, const Columns& columns = {}) const {
#pragma unroll 1
    for (int t = 0; t < job.term_count; ++t) {
      if (!add_input_rows(t, active ? input_rows_of(job.terms[t], row) : Range<I>{0, 0}, columns))
        return false;
    }
    return true;
  }

  /// The same for some input rows of one term.
  template <class Columns = AllColumns>
  __device__ __forceinline__ bool add_input_rows(int t, Range<I> input_rows,
                                                 const Columns& columns = {}) const {
    const Term<I>& term = job.terms[t];
    // Whole runs of two or three rows fill a batch.
    const int members = group.members();
    InputRowCursor<I> cursor(term, input_rows, group.member(),
                             kRun > 1 && members > 2 * kRun ? members - members % (2 * kRun) : members);
    while (group.any(cursor.left() > 0)) {
      Run run;
      const I matrix_row = cursor.matrix_row();
      run.coefficients[0] = matrix_row >= 0 ? inputs.terms[t].coefficient(cursor.input_row()) : V{};
      Range<I> entries = matrix_row >= 0 ? columns.entries_of(term.matrix, matrix_row) : Range<I>{0, 0};
      cursor.advance();
      if constexpr (kRun > 1)
        join_equal_rows(matrix_row, t == 0 && matrix_row >= 0 ? summaries[matrix_row] : RowSummary<I>{},
                        entries, run);
      if (!add_batch(term.matrix, inputs.terms[t].matrix, entries, run)) return false;
    }
    return true;
  }

  /// The first row of each run takes the others' coefficients, and they give up their entries.
  __device__ __forceinline__ void join_equal_rows(I matrix_row, RowSummary<I> summary, Range<I>& entries,
                                                  Run& run) const {
    const unsigned followers = __ballot_sync(kAllLanes, follows_equal_row(group.rows(), matrix_row, summary));
    const int place = __clz(static_cast<int>((~followers & group.own_lanes) << (kWarpSize - 1 - lane_id())));
    run.stride = entries.size();
    run.rows = 1;
#pragma unroll
    for (int r = 1; r < kRun; ++r) {
      run.coefficients[r] = from_lane(run.coefficients[0], lane_id() + r * group.rows());
      if (run.rows == r && (std::uint64_t{followers} >> (lane_id() + r * group.rows()) & 1) != 0) ++run.rows;
    }
    if ((place >> group.row_bits) % kRun != 0) entries.end = entries.begin;
  }

  __device__ __forceinline__ bool add_batch(const Pattern<I>& matrix, const V* values, Range<I> entries,
                                            Run run) const {
    run.shift = entries.begin;
    if constexpr (!Group::kIsBlock) {
      const I longest = greatest_in_warp(entries.size());
      if (kRun == 1 && longest <= 1) return add_single_entries(matrix, values, entries, run);
      if (table.min_busy_lanes() <= kWarpSize && distinct && group.rows() == 1 && longest <= kMaxLaidLength) {
        const auto length = static_cast<int>(entries.size());
        const int spare = length - table.min_busy_lanes() * ceil_div(length, kWarpSize);
        if (__reduce_add_sync(kAllLanes, spare) >= 0) return add_row_by_row(matrix, values, length, run);
      }
    }
    Laid laid;
    do {
      laid = group.lay(entries.size());
      run.shift = static_cast<Unsigned>(entries.begin) - laid.start;
      run.detail = first_slot | group.step_of(laid) << kStepShift;
      if (laid.length > 0) batch[laid.number] = run;
      entries.begin += laid.length;
      group.sync();
      if (!add_end_to_end(matrix, values, laid)) return false;
    } while (!laid.is_complete);
    return true;
  }

  /// Each lane keeps its own input row.
  __device__ __forceinline__ bool add_single_entries(const Pattern<I>& matrix, const V* values,
                                                     Range<I> entries, const Run& run) const {
    Products<V, I, kRun, 1> loaded{{run}, {false}, {}, {first_slot}};
    if (entries.size() > 0) loaded.load(0, matrix, values, run, 0, 1);
    group.sync();
    Chunk<1> chunk;
    if (!loaded.prepare(matrix.base, table, chunk)) return false;
    chunk.steps[0] = group.member();
    chunk.find_steps(loaded.wanted);
    chunk.schedule(true);
    chunk.add_all(sums);
    return true;
  }

  /// For rows that fill most of the lanes. An iteration takes entries of one run, so it is one serial step.
  __device__ __forceinline__ bool add_row_by_row(const Pattern<I>& matrix, const V* values, int length,
                                                 Run run) const {
    const unsigned filled = __ballot_sync(kAllLanes, length > 0);
    run.detail = length;
    group.sync();
    if (length > 0) batch[rank_among(filled)] = run;
    group.sync();
    const Run* next = batch;
    const Run* const end = batch + __popc(filled);
    run.detail = 0;
    for (int first = 0; group.any(first < static_cast<int>(run.detail) || next != end);) {
      Products<V, I, kRun, kIterations> loaded;
#pragma unroll
      for (int u = 0; u < kIterations; ++u, first += kWarpSize) {
        if (first >= static_cast<int>(run.detail) && next != end) {
          run = *next++;
          first = 0;
        }
        loaded.load(u, matrix, values, run, first + lane_id(), static_cast<int>(run.detail));
        loaded.first_slots[u] = first_slot;
      }
      Chunk<kIterations> chunk;
      if (!loaded.prepare(matrix.base, table, chunk)) return false;
      chunk.add_each_iteration(loaded.wanted, sums);
    }
    return true;
  }

  __device__ __forceinline__ bool add_end_to_end(const Pattern<I>& matrix, const V* values,
                                                 const Laid& laid) const {
    if constexpr (Group::kIsBlock) {
      int first_row = 0;
#pragma unroll 1
      for (int first = 0; first < laid.total; first += group.warps() * kChunk) {
        if (!add_round(matrix, values, laid, first, first_row)) return false;
      }
    } else {
#pragma unroll 1
      for (int first = 0; first < laid.total; first += kIterations * kWarpSize) {
        const bool fits = kRun > 1 || laid.total - first > kChunk / 2
                              ? add_chunk<kIterations>(matrix, values, laid, first)
                              : add_chunk<kChunkIterations / 2>(matrix, values, laid, first);
        if (!fits) return false;
      }
    }
    return true;
  }

  template <int kCount>
  __device__ __forceinline__ bool add_chunk(const Pattern<I>& matrix, const V* values, const Laid& laid,
                                            int first) const {
    Chunk<kCount> chunk;
    if (!load_chunk(matrix, values, laid, first, chunk)) return false;
    chunk.schedule(distinct);
    chunk.add_all(sums);
    return true;
  }

  /// Each warp of a block loads a chunk. Then they add one input row at a time, or if those are many, one
  /// warp at a time. `first_row` is the first input row that may have products left.
  __device__ __forceinline__ bool add_round(const Pattern<I>& matrix, const V* values, const Laid& laid,
                                            int first, int& first_row) const {
    const int warps = min(ceil_div(laid.total - first, kChunk), group.warps());
    const bool has_chunk = group.warp() < warps;
    Chunk<kChunkIterations> chunk;
    const bool fits = !has_chunk || load_chunk(matrix, values, laid, first + group.warp() * kChunk, chunk);
    const bool adds = has_chunk && fits;
    const int last_row = group.row_at(laid, first + warps * kChunk - 1);
    if (distinct && last_row - first_row < warps * kMaxRowsPerWarpOfRound) {
#pragma unroll 1
      for (int number = first_row; number <= last_row; ++number) {
        if (number > first_row) __syncthreads();
        if (adds) chunk.add_input_row(number, sums);
      }
    } else {
      if (adds) chunk.schedule(distinct);
#pragma unroll 1
      for (int warp = 0; warp < warps; ++warp) {
        if (warp > 0) __syncthreads();
        if (adds && warp == group.warp()) chunk.add_all(sums);
      }
    }
    first_row = last_row;
    return __syncthreads_and(fits) != 0;
  }

  template <int kCount>
  __device__ __forceinline__ bool load_chunk(const Pattern<I>& matrix, const V* values, const Laid& laid,
                                             int first, Chunk<kCount>& chunk) const {
    int numbers[kCount];
    group.locate(laid, first, numbers);
    Products<V, I, kRun, kCount> loaded;
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      loaded.load(u, matrix, values, batch[numbers[u]], first + u * kWarpSize + lane_id(), laid.total);
      loaded.first_slots[u] = loaded.runs[u].detail % (1U << kStepShift);
      chunk.steps[u] = loaded.runs[u].detail >> kStepShift;
    }
    if (!loaded.prepare(matrix.base, table, chunk)) return false;
    chunk.find_steps(loaded.wanted);
    return true;
  }
};

}  // namespace gossamer::cuda
