// Which entries of a CSR matrix a slice holds.
#pragma once

#include "cpu/common/sell.hpp"

namespace gossamer::cpu {

/// Lane k has `counts[k]` entries, `stride` apart, from `firsts[k]` on. No lane has more than the one before.
struct Lanes {
  template <class I>
  Lanes(const Pattern<I>& a, std::int64_t first_row, const Slice& slice)
      : stride(slice.row_count == 1 ? Slice::kLanes : 1) {
    for (int lane = 0; lane < Slice::kLanes; ++lane) {
      const Range entries = entries_of(a, first_row + slice.rows[lane]);
      if (slice.row_count == 1) {
        firsts[lane] = entries.begin + lane;
        counts[lane] = (entries.size() + Slice::kLanes - 1 - lane) / Slice::kLanes;
      } else if (lane < slice.row_count) {
        firsts[lane] = entries.begin;
        counts[lane] = entries.size();
      }
    }
  }

  std::int64_t entry(int lane, std::int64_t slot) const { return firsts[lane] + slot * stride; }

  /// Calls `visit(slot, used)` with the number of lanes that have an entry. It is a constant for full slots.
  template <class Visit>
  void for_each_slot(const Visit& visit) const {
    std::int64_t slot = 0;
    for (; slot < counts.back(); ++slot) visit(slot, std::integral_constant<int, Slice::kLanes>());
    for (int used = Slice::kLanes - 1; used > 0; --used) {
      for (; slot < counts[used - 1]; ++slot) visit(slot, used);
    }
  }

  std::int64_t stride;
  std::array<std::int64_t, Slice::kLanes> firsts{};
  std::array<std::int64_t, Slice::kLanes> counts{};
};

/// Moves the origin up to the lowest column of each slot, or as near as 16 bits go, and calls `visit(slot,
/// used, origin, step)`. Returns whether every entry was in reach. Sorted rows never need a step back.
template <class I, class Visit>
bool slide_through(const Pattern<I>& a, const Slice& slice, const Lanes& lanes, const Visit& visit) {
  std::int64_t origin = std::int64_t{slice.origin} + a.base;
  bool is_in_reach = true;
  lanes.for_each_slot([&](std::int64_t slot, auto used) {
    if (!is_in_reach) return;
    I lowest = a.column_indices[lanes.entry(0, slot)];
    I highest = lowest;
    for (int lane = 1; lane < used; ++lane) {
      lowest = std::min(lowest, a.column_indices[lanes.entry(lane, slot)]);
      highest = std::max(highest, a.column_indices[lanes.entry(lane, slot)]);
    }
    const std::int64_t step = std::min<std::int64_t>(lowest - origin, UINT16_MAX);
    origin += step;
    is_in_reach = step >= 0 && highest - origin <= UINT16_MAX;
    visit(slot, used, origin, step);
  });
  return is_in_reach;
}

}  // namespace gossamer::cpu
