// One round of a thread group: each lane fetches an entry of A, and all of them add those entries' rows of B.
#pragma once

#include "cuda/common/entries.cuh"
#include "cuda/spmm/fragment.cuh"
#include "cuda/spmm/group_panel.cuh"

namespace gossamer::cuda {

template <class V, GroupPanel kPanel>
using GroupFragment = Fragment<V, fragment_bytes(kPanel), kPanel != GroupPanel::elements>;

/// Complex values and 64-bit indices need more registers.
template <class V, class I>
inline constexpr bool kIsLean = RealValue<V> && sizeof(I) == 4;

/// The entry that a lane has fetched, in each row of a supernode.
template <class V, class I, int kRows = 1>
struct HeldEntry {
  /// The supernode has `rows` rows of `length` entries.
  __device__ void load(const Entries<V, I>& a, I entry, int rows = 1, int length = 0) {
    // The next round reads the rest of these sectors, so they must stay in L1.
    column = load_constant(a.columns + entry);
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (row == 0 || row < rows) values[row] = load_constant(a.values + entry + row * length);
    }
  }

  I column;
  V values[kRows];
};

/// A column or a value for each load of a batch.
template <class Element>
struct alignas(kVectorBytes) Batch {
  Element elements[kGroupLoads];
};

/// The lanes pass their entries to each other through shared memory. L1 is the busiest unit, and a batch read
/// as vectors takes half as much of its time as shuffles would.
template <class V, class I, int kThreads, int kRows = 1>
class SharedEntries {
 public:
  /// The whole warp takes part.
  __device__ void put(const HeldEntry<V, I, kRows>& held, bool conjugated) {
    __syncwarp();
    reinterpret_cast<I*>(columns_)[threadIdx.x] = held.column;
#pragma unroll
    for (int row = 0; row < kRows; ++row)
      reinterpret_cast<V*>(values_[row])[threadIdx.x] = conjugate_if(conjugated, held.values[row]);
    __syncwarp();
  }

  /// Batch k has the entries of the threads from k * kGroupLoads on.
  __device__ Batch<I> columns(int batch) const {
    return columns_[batch];
  }
  __device__ Batch<V> values(int batch, int row = 0) const {
    return values_[row][batch];
  }

 private:
  Batch<I> columns_[kThreads / kGroupLoads];
  Batch<V> values_[kRows][kThreads / kGroupLoads];
};

/// The first batch of this thread's group of `lanes`.
__device__ inline int first_batch(int lanes) {
  return static_cast<int>((threadIdx.x & -lanes) / kGroupLoads);
}

/// kBatches is the number of batches whose loads are in flight together.
template <class Lane, int kRows = 1, int kBatches = 1>
struct GroupSums {
  using Values = typename Lane::Values;

  /// Adds the first `length` entries of a group of kLanes, and calls `meanwhile` while the first loads are in
  /// flight. The whole warp takes part. `zero` is a 0 that the compiler cannot see.
  template <int kLanes, class Shared, class Meanwhile>
  __device__ void add(const Lane& fragment, const Shared& shared, int length, int zero,
                      const Meanwhile& meanwhile) {
    const int batch = first_batch(kLanes);
#pragma unroll
    for (int k = 0; k < kBatches; ++k) load(fragment, shared.columns(batch + k), length - k * kGroupLoads, k);
    meanwhile();
    add_batch(shared, batch, length, loaded[0]);
    if (kLanes == kGroupLoads || !__any_sync(kAllLanes, length > kGroupLoads)) return;
    static_assert(kLanes <= 2 * kGroupLoads);
    length -= kGroupLoads;
    if constexpr (kBatches == 1) {
      load(fragment, shared.columns(batch + 1), length);
      length ^= mixed_bits() & zero;
    }
    add_batch(shared, batch + 1, length, loaded[kBatches - 1]);
  }

  /// The rows of B that the first `count` columns name.
  template <class I>
  __device__ void load(const Lane& fragment, const Batch<I>& columns, int count, int place = 0) {
#pragma unroll
    for (int k = 0; k < kGroupLoads; ++k) fragment.load_if(k < count, columns.elements[k], loaded[place][k]);
  }

  template <class Shared>
  __device__ void add_batch(const Shared& shared, int batch, int count,
                            const Values (&rows_of_b)[kGroupLoads]) {
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const auto values = shared.values(batch, row);
#pragma unroll
      for (int k = 0; k < kGroupLoads; ++k) {
        if (k < count) sums[row].add(values.elements[k], rows_of_b[k]);
      }
    }
  }

  /// It makes every addition seem to need every load. Otherwise the assembler saves registers by waiting for
  /// one load after another.
  __device__ int mixed_bits() const {
    int mixed = 0;
    for (const Values& values : loaded[0]) {
      for (const auto& packet : values.packets) {
        int word;
        memcpy(&word, &packet, sizeof(word));
        mixed |= word;
      }
    }
    return mixed;
  }

  Values sums[kRows];
  /// Kept from round to round, so that a skipped load needs no value in its place.
  Values loaded[kBatches][kGroupLoads];
};

}  // namespace gossamer::cuda
