// Where a few columns of A hold many of its entries, as in text and ratings, L1 keeps losing their rows of B
// to rows that are read once. So a block of the row-groups kernel keeps them in shared memory.
#pragma once

#include <optional>

#include "cuda/spmm/group_sums.cuh"
#include "gossamer/array.hpp"

namespace gossamer::cuda {

/// A hash table without probing, in which the more popular of two columns takes the slot. A word has the
/// column's rank in its low bits, and in the others the part of its hash that the slot does not give.
struct RankTable {
  static constexpr int kBits = 12;
  static constexpr int kSlots = 1 << kBits;
  static constexpr unsigned kNoRank = kSlots - 1;

  /// A bijection.
  __device__ static unsigned hash(unsigned column) { return column * 0x9e3779b1U; }
  __device__ static int slot_of(unsigned column) {
    return static_cast<int>(hash(column) >> (kWordBits - kBits));
  }
  __device__ static unsigned word_of(unsigned column, unsigned rank) { return hash(column) << kBits | rank; }

  /// At least kNoRank for a column that is not there.
  __device__ unsigned rank_of(unsigned column) const { return words[slot_of(column)] ^ word_of(column, 0); }

  unsigned words[kSlots];
};

/// Columns are numbered from A's base.
struct PopularRowsView {
  const RankTable* ranks;
  /// The most popular first.
  const unsigned* listed;
  int count;
};

struct PopularRows {
  PopularRowsView view() const {
    return {reinterpret_cast<const RankTable*>(words.data()), words.data() + RankTable::kSlots,
            static_cast<int>(words.size() - RankTable::kSlots)};
  }

  Array<unsigned> words;
};

/// Empty unless `capacity` columns hold a share of the entries with which that pays. It waits.
template <class I>
std::optional<PopularRows> find_popular_rows(const Executor& executor, const Context& context,
                                             const Pattern<I>& a, int capacity);

/// For 4 or 8 bytes. L1 keeps them as usual, but they are the first to leave L2, which fetches 256.
template <class Element>
__device__ Element load_streamed(const Element* address) {
  std::uint64_t policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  std::conditional_t<sizeof(Element) == 4, std::uint32_t, std::uint64_t> bits;
  if constexpr (sizeof(Element) == 4) {
    asm("ld.global.nc.L2::cache_hint.L2::256B.b32 %0, [%1], %2;" : "=r"(bits) : "l"(address), "l"(policy));
  } else {
    asm("ld.global.nc.L2::cache_hint.L2::256B.b64 %0, [%1], %2;" : "=l"(bits) : "l"(address), "l"(policy));
  }
  Element element;
  memcpy(&element, &bits, sizeof(element));
  return element;
}

/// A narrow fragment that also reads the rows of B that lie in shared memory. Those have negative names. The
/// first holds zeros, and the popular ones follow.
template <class V>
class PopularFragment : public GroupFragment<V, GroupPanel::narrow> {
 public:
  using Plain = GroupFragment<V, GroupPanel::narrow>;
  using Values = typename Plain::Values;

  static constexpr int shared_bytes(int rows) { return sizeof(RankTable) + (rows + 1) * kLineBytes; }

  /// The whole block takes part. `shared` has shared_bytes(popular.count).
  __device__ PopularFragment(const Plain& plain, const PopularRowsView& popular, char* shared)
      : Plain(plain), ranks_(*reinterpret_cast<RankTable*>(shared)) {
    auto* const own = reinterpret_cast<Values*>(&ranks_ + 1) + lane_id() % kGroupLanes;
    zeros_ = static_cast<unsigned>(__cvta_generic_to_shared(own));
    if (threadIdx.x < kGroupLanes) *own = {};
    start_async_copy(popular.ranks->words, RankTable::kSlots, shared);
    constexpr int kAtOnce = 12;
    const int groups = blockDim.x / kGroupLanes;
#pragma unroll 1
    for (int first = threadIdx.x / kGroupLanes; first < popular.count; first += kAtOnce * groups) {
      unsigned rows[kAtOnce];
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k)
        rows[k] = load_constant(popular.listed + min(first + k * groups, popular.count - 1));
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k) {
        if (const int rank = first + k * groups; rank < popular.count)
          start_async_vector(this->address_of(rows[k]), zeros_ + (rank + 1) * kLineBytes);
      }
    }
    finish_async_copies();
  }

  /// A is read in its stored order, and so can leave L2 to B and come from memory in longer runs.
  template <class I>
  __device__ static HeldEntry<V, I> load_entry(const Entries<V, I>& a, I entry) {
    return {load_streamed(a.columns + entry), {load_streamed(a.values + entry)}};
  }

  /// A lane without an entry gets one that adds -0, which changes no sum. So every round is full.
  template <class I>
  __device__ HeldEntry<V, I> renamed(const HeldEntry<V, I>& entry, bool exists) const {
    const unsigned rank = ranks_.rank_of(static_cast<unsigned>(entry.column));
    const I name = rank < RankTable::kNoRank ? kFirstName + 1 + static_cast<I>(rank) : entry.column;
    return {exists ? name : kFirstName, {exists ? entry.values[0] : V{-0.0F}}};
  }

  /// Two loads under opposite conditions are quicker than one that may take either kind of address.
  template <class I>
  __device__ void load_if(bool /*is_wanted*/, I name, Values& values) const {
    const auto row = static_cast<int>(name);
    uint4 bits;
    asm volatile(
        "{ .reg .pred p; setp.lt.s32 p, %6, 0; @p ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
        "  @!p ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%5]; }"
        : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
        : "r"(zeros_ + static_cast<unsigned>(row) * kLineBytes), "l"(this->address_of(row)), "r"(row));
    memcpy(&values, &bits, sizeof(bits));
  }

 private:
  /// Its one bit is lost when a name is multiplied by the size of a row.
  static constexpr int kFirstName = INT32_MIN;

  RankTable& ranks_;
  /// The address in shared memory of this lane's part of the first row.
  unsigned zeros_;
};

}  // namespace gossamer::cuda
