// Prefetching into L2, which can wait for more lines at once than L1 can.
#pragma once

#include <array>
#include <cstdint>

#include "cpu/common/row_partition.hpp"

namespace gossamer::cpu {

inline constexpr std::int64_t kLineBytes = 64;

/// As fetch(), but only as far as L2.
[[gnu::always_inline]] inline void fetch_to_l2(const void* address, std::int64_t bytes = 0) {
  __builtin_prefetch(static_cast<const char*>(address) + bytes, 0, 2);
}

/// For arrays that are read from end to end. One page at a time leaves a core well short of its bandwidth, so
/// while a block of pages is read in order, the next block is fetched across all of its pages at once.
class StreamPrefetcher {
 public:
  /// `bytes` is the size of one thread's share of all the arrays. With few, which may well be in cache, it
  /// fetches in order and into L1.
  explicit StreamPrefetcher(std::int64_t bytes) : crosses_pages_(bytes >= kMinCrossingBytes) {}

  /// To be called for every cache line that is read. `lead` is how far ahead to fetch in order.
  [[gnu::always_inline]] void advance(const void* address, std::int64_t lead = kStreamLead) const {
    if (!crosses_pages_) return fetch(address, lead);
    fetch_to_l2(address, kLeads[reinterpret_cast<std::uintptr_t>(address) / kLineBytes % kBlockLines]);
  }

 private:
  static constexpr std::int64_t kMinCrossingBytes = std::int64_t{8} << 20;
  static constexpr int kPageLines = 64;
  static constexpr int kBlockPages = 8;
  static constexpr int kBlockLines = kBlockPages * kPageLines;

  /// For each line of a block, the distance in bytes to the line that it fetches.
  static constexpr std::array<std::int32_t, kBlockLines> kLeads = [] {
    std::array<std::int32_t, kBlockLines> leads{};
    for (int line = 0; line < kBlockLines; ++line)
      leads[line] =
          (kBlockLines + line % kBlockPages * kPageLines + line / kBlockPages - line) * int{kLineBytes};
    return leads;
  }();

  bool crosses_pages_;
};

}  // namespace gossamer::cpu
