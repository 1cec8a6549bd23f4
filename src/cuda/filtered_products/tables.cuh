// The table in which a thread group sums some columns of a row of A B, and the search in it for entries that
// may lead.
#pragma once

#include "cuda/filtered_products/leaders.cuh"
#include "cuda/spgemm/key_table.cuh"

namespace gossamer::cuda::filtered {

/// Tables are cleared and scanned in whole vectors, so their sizes are multiples of this.
constexpr int kSlotsPerIteration = 128;

template <class Element>
struct alignas(16) Vector {
  static constexpr int kSize = 16 / sizeof(Element);

  Element at[kSize];
};

/// A dense window or a hash table, at the start of the dynamic shared memory.
template <class T, class I>
struct Table {
  using Place = int;
  static constexpr bool kMarksSums = true;

  bool is_window;
  int slots;
  I first_column;
  /// An insertion that takes this many probes gives the table up as too full.
  int max_probes = kMaxProbes;

  __device__ static Table window(I begin, std::int64_t width) {
    return {true, ceil_div(static_cast<int>(width), kSlotsPerIteration) * kSlotsPerIteration, begin};
  }

  /// A hash table for this many terms, of at most `max_slots`. If it has a slot for each, it never gives up.
  __device__ static Table hash(std::int64_t terms, int max_slots) {
    const auto wanted = static_cast<int>(min(kSlotsPerTerm * terms, std::int64_t{max_slots}));
    const int slots = 1 << (kWordBits - __clz(max(wanted, kSlotsPerIteration) - 1));
    return {false, slots, 0, terms <= slots / 4 * 3 ? slots : kMaxProbes};
  }

  __device__ int min_busy_lanes() const {
    return is_window ? kMinBusyLanesOfIndexing : kMinBusyLanesOfHashing;
  }
  __device__ T* sums() const { return reinterpret_cast<T*>(shared_memory<I>() + (is_window ? 0 : slots)); }
  __device__ I column_at(int slot) const {
    return is_window ? first_column + slot : shared_memory<I>()[slot];
  }

  __device__ void clear() const {
    Vector<T> empty;
#pragma unroll
    for (T& sum : empty.at) sum = portable::no_terms<T>();
#pragma unroll 4
    for (int k = threadIdx.x; k < slots / Vector<T>::kSize; k += blockDim.x)
      reinterpret_cast<Vector<T>*>(sums())[k] = empty;
    if (!is_window)
      fill_shared(shared_memory(), slots * static_cast<int>(sizeof(I)), -1, threadIdx.x, blockDim.x);
  }

  template <int kCount>
  __device__ __forceinline__ bool find(bool (&wanted)[kCount], const I (&columns)[kCount],
                                       const int (&)[kCount], int (&places)[kCount]) const {
    if (is_window) {
#pragma unroll
      for (int u = 0; u < kCount; ++u) places[u] = static_cast<int>(columns[u] - first_column);
      return true;
    }
    typename KeyTable<I>::Probe probes[kCount];
    const int first_slots[kCount]{};
    insert_keys(wanted, columns, first_slots, slots, max_probes, probes);
    bool placed = true;
#pragma unroll
    for (int u = 0; u < kCount; ++u) {
      places[u] = probes[u].slot;
      placed &= KeyTable<I>::has_placed(columns[u], probes[u]);
    }
    return __all_sync(kAllLanes, placed);
  }
};

/// What a thread group does with its shared memory after a table is summed. `words` is the space of its
/// batch.
template <class T, class I, class Group>
struct TableScan {
  static constexpr int kSize = Vector<T>::kSize;
  static constexpr int kVectorsPerWord = kWordBits / kSize;

  const Table<T, I>& table;
  const Group& group;
  int* words;

  __device__ int vectors() const { return table.slots / kSize; }
  __device__ Vector<T> vector_at(int k) const { return reinterpret_cast<const Vector<T>*>(table.sums())[k]; }

  /// A value that at least k entries reach, or NaN. Each thread offers its largest entry. The warps form
  /// groups, each of which vouches for a share of the k.
  __device__ __forceinline__ T find_floor(std::int64_t k) const {
    __shared__ int floors[kMaxGroupThreads / kWarpSize];
    if (k > group.members()) return std::numeric_limits<T>::quiet_NaN();
    T largest = -std::numeric_limits<T>::infinity();
#pragma unroll 2
    for (int at = group.member(); at < vectors(); at += group.members()) {
      const Vector<T> vector = vector_at(at);
#pragma unroll
      for (const T sum : vector.at) largest = portable::has_terms(sum) ? fmax(sum, largest) : largest;
    }
    if (!Group::kIsBlock) return value_below<T>(kth_of_lanes(coarse_key(largest), static_cast<int>(k)));
    const int groups = min(ceil_div(static_cast<int>(k), kWarpSize / 2), group.warps());
    words[group.member()] = coarse_key(largest);
    group.sync();
    if (group.warp() < groups) {
      int key = INT32_MIN;
      for (int at = group.member(); at < group.members(); at += groups * kWarpSize) key = max(key, words[at]);
      key = kth_of_lanes(key, ceil_div(static_cast<int>(k), groups));
      if (lane_id() == 0) floors[group.warp()] = key;
    }
    group.sync();
    return value_below<T>(__reduce_min_sync(kAllLanes, floors[min(lane_id(), groups - 1)]));
  }

  /// Syncs the group.
  __device__ __forceinline__ int count_entries() const {
    int entries = 0;
#pragma unroll 2
    for (int at = group.member(); at < vectors(); at += group.members()) {
      const Vector<T> vector = vector_at(at);
#pragma unroll
      for (const T sum : vector.at) entries += portable::has_terms(sum) ? 1 : 0;
    }
    entries = __reduce_add_sync(kAllLanes, entries);
    return Group::kIsBlock ? __reduce_add_sync(kAllLanes, share_among_warps(entries, 0)) : entries;
  }

  /// Sets a bit for each entry that reaches a floor, in as many words as it returns. A slot without terms
  /// holds -0, which no positive floor lets pass.
  template <bool kIsPositive>
  __device__ __forceinline__ int flag_entries(T floor) const {
    constexpr int kUnrolled = 4;
    int word = group.member();
#pragma unroll 1
    for (int first = 0; first < vectors();
         first += kVectorsPerWord * group.members(), word += group.members()) {
      unsigned flags = 0;
#pragma unroll 1
      for (int k = 0; k < kVectorsPerWord && first + k * group.members() < vectors(); k += kUnrolled) {
        unsigned some = 0;
#pragma unroll
        for (int u = 0; u < kUnrolled; ++u) {
          const int at = first + (k + u) * group.members() + group.member();
          if (at >= vectors()) continue;
          const Vector<T> vector = vector_at(at);
#pragma unroll
          for (int j = 0; j < kSize; ++j) {
            if (!(vector.at[j] < floor) && (kIsPositive || portable::has_terms(vector.at[j])))
              some |= 1U << (u * kSize + j);
          }
        }
        flags |= some << k * kSize;
      }
      words[word] = static_cast<int>(flags);
    }
    return word - group.member();
  }

  /// Called by one warp. The thread group has a power of two of threads.
  __device__ __forceinline__ void offer_flagged(int word_count, Leaders<T, I>& leaders) const {
    int word = lane_id() - kWarpSize;
    for (unsigned flags = 0;;) {
      while (flags == 0 && word + kWarpSize < word_count) flags = words[word += kWarpSize];
      const bool is_entry = flags != 0;
      if (!__any_sync(kAllLanes, is_entry)) return;
      const int bit = take_lowest(flags);
      const int member = word & (group.members() - 1);
      const int at = (word - member) * kVectorsPerWord + bit / kSize * group.members() + member;
      const int slot = is_entry ? at * kSize + bit % kSize : 0;
      leaders.offer(is_entry, table.sums()[slot], table.column_at(slot));
    }
  }

  /// Offers the entries that reach a floor to the first warp's `leaders`, and syncs the group.
  __device__ __forceinline__ void offer(T floor, Leaders<T, I>& leaders) const {
    const int word_count = floor > 0 ? flag_entries<true>(floor) : flag_entries<false>(floor);
    group.sync();
    if (group.warp() == 0) offer_flagged(word_count, leaders);
    group.sync();
  }
};

}  // namespace gossamer::cuda::filtered
