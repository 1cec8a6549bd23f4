// Rows that one kernel leaves to the next. Their order depends on timing, but no result depends on it.
#pragma once

#include <array>
#include <numeric>

#include "base/pattern.hpp"
#include "cuda/common/launch.cuh"

namespace gossamer::cuda {

template <class I>
struct RowList {
  I* rows;
  unsigned long long* size;
  unsigned long long* tickets;  ///< for the one kernel that deals these rows out to its blocks
  std::int64_t capacity;
  /// The kernel before this list's took another list through the same stage.
  bool follows_sibling = false;

  /// The first call of a kernel over this list. Its last is deal_to_blocks.
  __device__ void await() const { follows_sibling ? run_beside_previous_kernel() : await_previous_kernel(); }

  /// Called by the whole warp.
  __device__ void append_if(bool wanted, I row) const {
    const unsigned lanes = __ballot_sync(kAllLanes, wanted);
    if (lanes == 0) return;
    unsigned long long first = 0;
    if (lane_id() == 0) first = atomicAdd(size, __popc(lanes));
    first = from_lane(first, 0);
    if (wanted) rows[first + rank_among(lanes)] = row;
  }

  /// These rows differ widely in cost, so each block takes the next when it is free. `round` tells apart
  /// the kernels that do so on one list.
  template <class Work>
  __device__ void deal_to_blocks(int round, Work work) const {
    __shared__ unsigned long long ticket;
    for (unsigned long long k = blockIdx.x; k < *size; k = gridDim.x + ticket) {
      work(rows[k]);
      __syncthreads();
      if (threadIdx.x == 0) ticket = atomicAdd(tickets + round, 1);
      __syncthreads();
    }
    end_after_previous_kernel();
  }
};

/// Empty lists of the given capacities, in one allocation.
template <class I, int kLists>
class RowListBuffer {
 public:
  RowListBuffer(const Executor& executor, const std::array<std::int64_t, kLists>& capacities)
      : words_(executor, kCounters + ceil_div(std::reduce(capacities.begin(), capacities.end()),
                                              sizeof(Word) / sizeof(I))) {
    executor.set_bytes(words_.data(), 0, kCounters * sizeof(Word));
    I* rows = reinterpret_cast<I*>(words_.data() + kCounters);
    for (int k = 0; k < kLists; ++k) {
      lists_[k] = {rows, words_.data() + k, words_.data() + kLists + kRounds * k, capacities[k]};
      rows += capacities[k];
    }
  }

  /// Their sizes lie side by side.
  const RowList<I>& operator[](int k) const { return lists_[k]; }
  unsigned long long* spare_counter() const { return words_.data() + kCounters - 1; }

 private:
  using Word = unsigned long long;
  static constexpr int kRounds = 2;
  static constexpr int kCounters = kLists + kRounds * kLists + 1;

  detail::Scratch<Word> words_;
  RowList<I> lists_[kLists];
};

}  // namespace gossamer::cuda
