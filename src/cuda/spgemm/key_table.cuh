#pragma once

#include "cuda/common/launch.cuh"

namespace gossamer::cuda {

/// A set of keys, none negative, in a part of the dynamic shared memory. The probing is quadratic: a warp
/// waits for its longest search, and linear probing has long ones. Which slot a key gets depends on timing.
template <class I>
class KeyTable {
 public:
  static constexpr I kEmpty = -1;

  /// A slot, counted from the start of that memory, and what it held. That is kEmpty if the key is new.
  struct Probe {
    int slot;
    I found;
  };

  /// `size` is a power of two, and `first_slot` a multiple of it.
  __device__ KeyTable(int first_slot, int size) : first_(first_slot), mask_(size - 1) {
    shift_ = __clz(size) + 1;
  }

  /// The first probe of an insertion, so that several can be in flight.
  __device__ Probe begin_insert(bool wanted, I key) const {
    const int slot = home(key);
    return {slot, wanted ? claim(slot, key) : key};
  }

  /// Called by the whole warp. Gives up after `max_probes`, and then the probe has found another key.
  __device__ void finish_insert(I key, Probe& probe, int max_probes) const {
#pragma unroll 1
    for (int probes = 1; __any_sync(kAllLanes, !has_placed(key, probe));) {
      if (!has_placed(key, probe)) {
        probe.slot = next(probe.slot, probes);
        probe.found = claim(probe.slot, key);
      }
      if (++probes == max_probes) return;
    }
  }

  /// Whether a finished insertion has its key in the table.
  __device__ static bool has_placed(I key, const Probe& probe) {
    return (probe.found == key) | (probe.found == kEmpty);
  }

  /// The slot of a key that is there.
  __device__ int find(I key) const {
    int slot = home(key);
#pragma unroll 1
    for (int probes = 1; (shared_memory<I>()[slot] != key) & (probes <= mask_); ++probes)
      slot = next(slot, probes);
    return slot;
  }

 private:
  /// Fibonacci hashing distributes the runs and strides of a mesh more evenly than chance would.
  __device__ int home(I key) const {
    if constexpr (sizeof(I) > sizeof(unsigned)) key ^= key >> 32;
    return first_ + static_cast<int>(static_cast<unsigned>(key) * 0x9e3779b1U >> shift_);
  }

  __device__ int next(int slot, int probes) const {
    return (slot & ~mask_) | ((slot + probes) & mask_);
  }

  __device__ static I claim(int slot, I key) {
    using Word = AtomicWord<I>;
    return static_cast<I>(
        atomicCAS(shared_memory<Word>() + slot, static_cast<Word>(kEmpty), static_cast<Word>(key)));
  }

  int first_;
  int mask_;
  int shift_;
};

/// Called by the whole warp. Inserts keys into tables of `size` slots, with the first probes in flight
/// together.
template <class I, int kCount>
__device__ __forceinline__ void insert_keys(const bool (&wanted)[kCount], const I (&keys)[kCount],
                                            const int (&first_slots)[kCount], int size, int max_probes,
                                            typename KeyTable<I>::Probe (&probes)[kCount]) {
#pragma unroll
  for (int u = 0; u < kCount; ++u)
    probes[u] = KeyTable<I>(first_slots[u], size).begin_insert(wanted[u], keys[u]);
#pragma unroll
  for (int u = 0; u < kCount; ++u)
    KeyTable<I>(first_slots[u], size).finish_insert(keys[u], probes[u], max_probes);
}

/// `threads` threads set every word of `bytes` bytes. Both the address and the size are multiples of 16.
__device__ inline void fill_shared(void* memory, int bytes, int word, int thread, int threads) {
#pragma unroll 2
  for (int k = thread; k < bytes / 16; k += threads) static_cast<int4*>(memory)[k] = {word, word, word, word};
}

}  // namespace gossamer::cuda
