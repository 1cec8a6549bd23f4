// Adds a chunk of products to their sums in stored order, without atomics. Products get serial steps, and
// those of one step have different sums.
#pragma once

#include "cuda/spgemm/thread_groups.cuh"

namespace gossamer::cuda {

/// A warp's products, of kCount iterations. Each lane has those of up to kRun input rows for one sum.
template <class V, class Place, int kCount, int kRun>
class Additions {
 public:
  static constexpr unsigned kNoStep = ~0U;

  Place places[kCount];
  /// At first, an input row's products have a step of their own, which rises with the stored order.
  unsigned steps[kCount];
  V products[kCount][kRun];

  /// Called by the whole warp, once the places are known.
  __device__ __forceinline__ void find_steps(const bool (&wanted)[kCount]) {
    unsigned first = kNoStep;
    unsigned end = 0;
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      if (!wanted[u]) steps[u] = kNoStep;
      first = min(first, steps[u]);
      end = max(end, steps[u] + 1);
    }
    whole_ = {__reduce_min_sync(kAllLanes, first), __reduce_max_sync(kAllLanes, end)};
  }

  /// Where no input row repeats a column, adds the products of one.
  __device__ __forceinline__ void add_input_row(unsigned step, V* sums) const {
    if (step >= whole_.begin && step < whole_.end) add_step(step, sums);
  }

  /// Readies add_all(). With few input rows, each step covers the whole chunk. Otherwise each iteration has
  /// its own, and among many input rows it pays to find out which lanes clash.
  __device__ __forceinline__ void schedule(bool distinct) {
    by_iteration_ = !distinct || static_cast<int>(whole_.size()) > kMaxStepsOfChunk;
    if (!by_iteration_) return;
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      of_iteration_[u] = {__reduce_min_sync(kAllLanes, steps[u]), __reduce_max_sync(kAllLanes, steps[u] + 1)};
      if (distinct && static_cast<int>(of_iteration_[u].size()) <= kMaxUnmatchedRows) continue;
      const unsigned earlier = rank_among(__match_any_sync(kAllLanes, steps[u] != kNoStep ? places[u] : -1));
      if (steps[u] != kNoStep) steps[u] = earlier;
      of_iteration_[u] = {0, __reduce_max_sync(kAllLanes, steps[u] + 1)};
    }
  }

  __device__ __forceinline__ void add_all(V* sums) const {
    if (!by_iteration_) {
#pragma unroll 1
      for (unsigned step = whole_.begin; step < whole_.end; ++step) {
        add_step(step, sums);
        __syncwarp();
      }
      return;
    }
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      if (of_iteration_[u].end == 0) continue;
      unsigned step = of_iteration_[u].begin;
#pragma unroll 1
      do {
        if (steps[u] == step) sums[places[u]] = added(u, sums[places[u]]);
        __syncwarp();
      } while (++step != of_iteration_[u].end);
    }
  }

  /// In place of all the above, where no iteration has two products for one sum.
  __device__ __forceinline__ void add_each_iteration(const bool (&wanted)[kCount], V* sums) const {
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      if (wanted[u]) sums[places[u]] = added(u, sums[places[u]]);
      __syncwarp();
    }
  }

 private:
  __device__ __forceinline__ V added(int u, V sum) const {
#pragma unroll
    for (int r = 0; r < kRun; ++r) sum = sum + products[u][r];
    return sum;
  }

  __device__ __forceinline__ void add_step(unsigned step, V* sums) const {
    V before[kCount]{};
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      if (steps[u] == step) before[u] = sums[places[u]];
    }
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      if (steps[u] == step) sums[places[u]] = added(u, before[u]);
    }
  }

  /// Without products, they begin at kNoStep and end at 0.
  Range<unsigned> whole_;
  Range<unsigned> of_iteration_[kCount];
  bool by_iteration_;
};

}  // namespace gossamer::cuda
