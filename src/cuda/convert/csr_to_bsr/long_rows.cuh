// The block rows that no run can hold. A bitmap finds their columns, and their values are built in segments.
#pragma once

#include "cuda/convert/csr_to_bsr/conversion.cuh"
#include "cuda/spgemm/row_lists.cuh"

namespace gossamer::cuda {

template <class I>
struct LongRows {
  RowList<I> rows;
  /// Two numbers for each: its block row and its first block.
  RowList<I> segments;
  int blocks_per_segment;
  /// Not 0 once a segment has found a column below the one before it.
  unsigned long long* disorder;

  /// Called by one whole warp.
  __device__ void append(I block_row, Range<I> blocks) const {
    rows.append_if(lane_id() == 0, block_row);
    const I count = (blocks.size() - 1) / blocks_per_segment + 1;
    unsigned long long first = 0;
    if (lane_id() == 0) first = atomicAdd(segments.size, 2ULL * count);
    I* const numbers = segments.rows + from_lane(first, 0);
    for (std::int64_t segment = lane_id(); segment < count; segment += kWarpSize) {
      numbers[2 * segment] = block_row;
      numbers[2 * segment + 1] = static_cast<I>(blocks.begin + segment * blocks_per_segment);
    }
  }
};

template <class V, class I>
class LongRowBuilder {
 public:
  LongRowBuilder(const Executor& executor, const Conversion<V, I>& job);

  LongRows<I> list() const { return {lists_[0], lists_[1], blocks_per_segment_, lists_.spare_counter()}; }
  /// Writes the columns and values of what has been listed.
  void build() const;

 private:
  const Executor& executor_;
  Conversion<V, I> job_;
  int blocks_per_segment_;
  RowListBuffer<I, 2> lists_;
};

}  // namespace gossamer::cuda
