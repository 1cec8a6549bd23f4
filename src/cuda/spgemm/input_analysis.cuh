// One pass over B's pattern finds what makes the walks over its rows shorter: columns that share a word of a
// bitmap (the masks of MH-SpGEMM), and rows that repeat the one before.
#pragma once

#include "cuda/spgemm/pipeline.hpp"
#include "cuda/spgemm/sub_warp.cuh"

namespace gossamer::cuda {

/// The columns 32 * word + k, for each set bit k.
struct alignas(8) ColumnMask {
  int word;
  unsigned bits;
};

/// Called by the whole warp. Neighbouring lanes whose columns share a word make one mask, which the first of
/// them gets. The others get no bits, as do those whose column is negative.
template <class I>
__device__ ColumnMask mask_of_neighbours(const SubWarp& group, I column) {
  ColumnMask mask{static_cast<int>(column >> kWarpSizeLog2), 1U << (column & (kWordBits - 1))};
  const bool leads =
      __shfl_up_sync(kAllLanes, column >> kWarpSizeLog2, 1) != column >> kWarpSizeLog2 || group.lane == 0;
  const int sharers = distance_to_next(__ballot_sync(kAllLanes, leads));
#pragma unroll 1
  for (int distance = 1; SubWarp::any(column >= 0 && distance < sharers); distance *= 2) {
    const unsigned later = __shfl_down_sync(kAllLanes, mask.bits, distance);
    if (distance < sharers) mask.bits |= later;
  }
  if (!leads || column < 0) mask.bits = 0;
  return mask;
}

template <class I>
class RowSummary {
 public:
  RowSummary() = default;
  __device__ RowSummary(I masks, bool repeats)
      : packed_(static_cast<Packed>(masks) << 1 | (repeats ? 1 : 0)) {}

  __device__ I masks() const { return static_cast<I>(packed_ >> 1); }
  /// Whether it has the same columns as the row before.
  __device__ bool repeats() const { return (packed_ & 1) != 0; }

 private:
  using Packed = std::make_unsigned_t<I>;

  Packed packed_;
};

/// Called by the whole warp. Whether the lane `stride` before has an input row with the same columns.
template <class I>
__device__ bool follows_equal_row(int stride, I matrix_row, RowSummary<I> summary) {
  return __shfl_up_sync(kAllLanes, matrix_row, stride) == matrix_row - 1 && lane_id() >= stride &&
         summary.repeats();
}

struct InputTotals {
  unsigned long long masks;
  /// Those of the rows that repeat.
  unsigned long long repeated_entries;

  __host__ __device__ bool has_runs(std::int64_t nnz) const {
    return 3 * static_cast<std::int64_t>(repeated_entries) >= nnz;
  }
  /// A hash table of masks takes two atomics for each, where one of columns takes one.
  __device__ bool masks_pay(std::int64_t nnz) const {
    return 3 * static_cast<std::int64_t>(masks) <= 2 * nnz;
  }
};

/// All is null where B has not been analysed.
template <class I>
struct InputAnalysis {
  __device__ bool has_runs(std::int64_t nnz) const { return rows != nullptr && totals->has_runs(nnz); }

  RowSummary<I>* rows;
  InputTotals* totals;
  /// May be null by itself. A row's masks begin at the row's own offset.
  ColumnMask* masks;
};

template <class I>
class InputAnalyzer {
 public:
  /// Has space only if B's rows are long enough, and used often enough, to repay an analysis.
  InputAnalyzer(const Executor& executor, const OutputRows<I>& job, bool wants_masks);

  /// Does nothing without space. Otherwise it also makes *order_faults positive, unless each row of B
  /// ascends.
  void run(const Executor& executor, const Pattern<I>& b, unsigned long long* order_faults) const;
  const InputAnalysis<I>& analysis() const { return analysis_; }

 private:
  std::int64_t mask_count_;
  detail::Scratch<ColumnMask> memory_;
  InputAnalysis<I> analysis_{};
};

}  // namespace gossamer::cuda
