// Divides a window's rows into slices, and chooses the form of their indices.
#include "cpu/spmv/sell_build.hpp"
#include "cpu/spmv/sell_lanes.hpp"
#include "cpu/spmv/tuning.hpp"

namespace gossamer::cpu {
namespace {

constexpr int kLanes = Slice::kLanes;

template <class I>
bool are_consecutive(const I* columns, const Lanes& lanes) {
  for (int lane = 1; lane < kLanes; ++lane) {
    if (lanes.counts[lane] != lanes.counts[0]) return false;
    for (std::int64_t slot = 0; slot < lanes.counts[0]; ++slot) {
      if (columns[lanes.entry(lane, slot)] - lane != columns[lanes.entry(0, slot)]) return false;
    }
  }
  return true;
}

/// True of a mesh with `run` unknowns at each node.
template <class I>
bool come_in_runs(const I* columns, const Lanes& lanes, int run) {
  for (int lane = 0; lane < kLanes; ++lane) {
    for (std::int64_t slot = 0; slot < lanes.counts[lane]; slot += run) {
      if (slot + run > lanes.counts[lane]) return false;
      for (int k = 1; k < run; ++k) {
        if (columns[lanes.entry(lane, slot + k)] - k != columns[lanes.entry(lane, slot)]) return false;
      }
    }
  }
  return true;
}

/// Also sets the slice's origin and run.
template <class I>
Slice::Columns choose_indices(const Pattern<I>& a, std::int64_t first_row, bool with_values, Slice& slice) {
  auto lowest = static_cast<I>(a.cols - 1 + a.base);
  I highest = a.base;
  for (int lane = 0; lane < slice.row_count; ++lane) {
    const Range entries = entries_of(a, first_row + slice.rows[lane]);
    for (std::int64_t k = entries.begin; k < entries.end; ++k) {
      lowest = std::min(lowest, a.column_indices[k]);
      highest = std::max(highest, a.column_indices[k]);
    }
  }
  slice.origin = static_cast<std::int32_t>(lowest - a.base);
  const Lanes lanes(a, first_row, slice);
  if (are_consecutive(a.column_indices, lanes)) return Slice::Columns::consecutive;
  if (with_values && slice.row_count > 1 && slice.slots <= Slice::kMaxGatheredSlots) {
    for (const std::uint8_t run : kRunLengths) {
      if (!come_in_runs(a.column_indices, lanes, run)) continue;
      slice.run = run;
      return Slice::Columns::gathered;
    }
  }
  if (highest - lowest <= UINT16_MAX) return Slice::Columns::near;
  return slide_through(a, slice, lanes, [](auto...) {}) ? Slice::Columns::sliding : Slice::Columns::far;
}

/// A slice of the first of `rows`. With values, those descend by length.
template <class I>
Slice take_slice(const Pattern<I>& a, std::int64_t first_row, std::span<const std::uint16_t> rows,
                 bool with_values) {
  const auto length = [&](std::uint16_t row) { return entries_of(a, first_row + row).size(); };
  const std::int64_t longest = length(rows.front());
  const auto make = [&](std::size_t count) {
    Slice slice{.slots = static_cast<std::uint16_t>(count == 1 ? ceil_div(longest, kLanes) : longest),
                .run = 1,
                .row_count = static_cast<std::uint8_t>(count)};
    for (std::size_t lane = 0; lane < kLanes; ++lane) slice.rows[lane] = rows[std::min(lane, count - 1)];
    slice.has_adjacent_rows = std::ranges::is_sorted(slice.rows) && count == kLanes &&
                              slice.rows.back() - slice.rows.front() == kLanes - 1;
    slice.columns = choose_indices(a, first_row, with_values, slice);
    return slice;
  };
  const std::size_t available = std::min<std::size_t>(rows.size(), kLanes);
  std::size_t count = 1;
  // The CSR kernel sums whole runs of kLanes entries in lanes and the rest one by one, so the rows must
  // have equally many runs.
  const std::int64_t unit = with_values ? kLanes : 1;
  while (count < available && length(rows[count]) / unit == longest / unit) ++count;
  std::int64_t empty_lanes = longest * kLanes;
  for (const std::uint16_t row : rows.first(count)) empty_lanes -= length(row);
  // From kLanes entries on, a row by itself loads values that stay in place as vectors.
  return make(empty_lanes > kMaxEmptyLanes || (!with_values && longest >= kLanes) ? 1 : count);
}

/// The longest first, by a stable counting sort. Rows that threads have to share go to `long_rows` instead.
template <class I>
std::vector<std::uint16_t> sort_by_length(const Pattern<I>& a, Range rows, bool with_values,
                                          std::vector<std::int64_t>& long_rows) {
  // Long rows keep their order where their values stay in place, so that those are read as one stream.
  const std::int64_t cap = with_values ? kLongestWholeRow : kLanes;
  const auto is_whole = [&](std::int64_t row) { return entries_of(a, row).size() <= kLongestWholeRow; };
  const auto key = [&](std::int64_t row) { return std::min(entries_of(a, row).size(), cap); };
  std::int64_t largest = 0;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) largest = std::max(largest, key(row));
  std::vector<int> starts(largest + 2);
  for (std::int64_t row = rows.begin; row < rows.end; ++row)
    starts[largest - key(row) + 1] += is_whole(row) ? 1 : 0;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint16_t> order(starts.back());
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    if (is_whole(row)) {
      order[starts[largest - key(row)]++] = static_cast<std::uint16_t>(row - rows.begin);
    } else {
      long_rows.push_back(row);
    }
  }
  return order;
}

/// How many rows from this one on have the same columns, as the unknowns of a mesh's node do.
template <class I>
int supernode_size(const Pattern<I>& a, std::int64_t row, std::int64_t end) {
  const Range first = entries_of(a, row);
  if (first.size() < kLanes || first.size() > Slice::kMaxGatheredSlots) return 1;
  int size = 1;
  while (size < kMaxSupernodeRows && row + size < end &&
         have_equal_columns(a, first, entries_of(a, row + size)))
    ++size;
  return size;
}

/// Gives a lane to each of kLanes supernodes of one size. The slice of their first rows gathers x for those
/// of their other rows. What does not fill such slices stays in `order`.
template <class I>
void take_supernodes(const Pattern<I>& a, Range rows, std::vector<std::uint16_t>& order, WindowPlan& plan) {
  std::array<std::vector<std::uint16_t>, kMaxSupernodeRows + 1> firsts_by_size;
  // The sort is stable, so a supernode's rows follow each other.
  for (std::size_t k = 0; k < order.size();) {
    const int size = supernode_size(a, rows.begin + order[k], rows.end);
    if (size > 1) firsts_by_size[size].push_back(order[k]);
    k += size;
  }
  std::vector<bool> is_taken(rows.size());
  for (int size = 2; size <= kMaxSupernodeRows; ++size) {
    for (std::span<const std::uint16_t> left = firsts_by_size[size]; left.size() >= kLanes;) {
      Slice slice = take_slice(a, rows.begin, left, true);
      left = left.subspan(slice.row_count);
      if (slice.row_count < kLanes || slice.columns == Slice::Columns::consecutive) continue;
      slice.columns = Slice::Columns::gathered;
      for (int k = 0; k < size; ++k, slice.columns = Slice::Columns::repeated) {
        plan.add(slice);
        for (std::uint16_t& row : slice.rows) is_taken[row++] = true;
      }
    }
  }
  std::erase_if(order, [&](std::uint16_t row) { return is_taken[row]; });
}

}  // namespace

template <class I>
WindowPlan plan_window(const Pattern<I>& a, Range rows, bool with_values) {
  WindowPlan plan;
  std::vector<std::uint16_t> order = sort_by_length(a, rows, with_values, plan.long_rows);
  if (with_values) take_supernodes(a, rows, order, plan);
  for (std::span<const std::uint16_t> left = order; !left.empty();) {
    plan.add(take_slice(a, rows.begin, left, with_values));
    left = left.subspan(plan.slices.back().row_count);
  }
  return plan;
}

#define INSTANTIATE(I) template WindowPlan plan_window(const Pattern<I>&, Range, bool);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
