#include "cpu/spmv/sell_build.hpp"

#include <cstring>
#include <limits>
#include <span>

#include "cpu/spmv/tuning.hpp"

namespace gossamer::cpu {
namespace {

constexpr int kLanes = Slice::kLanes;

template <class I>
std::vector<SliceWindow> find_windows(const Pattern<I>& a) {
  const std::int64_t enough = std::clamp(a.nnz / kEnoughWindows, kMinWindowEntries, kEnoughWindowEntries);
  std::vector<SliceWindow> windows{{}};
  for (Range rows; rows.end < a.rows; rows.begin = rows.end) {
    do {
      rows.end = std::min(rows.end + kLanes, a.rows);
    } while (rows.end < a.rows && rows.size() < kMaxWindowRows && entries_of(a, rows).size() < enough);
    windows.push_back({.row = rows.end});
  }
  return windows;
}

/// The entries that the lanes of a slice hold: lane k has `counts[k]`, `stride` apart, from `firsts[k]` on.
struct Lanes {
  template <class I>
  Lanes(const Pattern<I>& a, std::int64_t first_row, const Slice& slice)
      : stride(slice.row_count == 1 ? kLanes : 1) {
    for (int lane = 0; lane < kLanes; ++lane) {
      const Range entries = entries_of(a, first_row + slice.rows[lane]);
      if (slice.row_count == 1) {
        firsts[lane] = entries.begin + lane;
        counts[lane] = (entries.size() + kLanes - 1 - lane) / kLanes;
      } else if (lane < slice.row_count) {
        firsts[lane] = entries.begin;
        counts[lane] = entries.size();
      }
    }
  }

  std::int64_t entry(int lane, std::int64_t slot) const { return firsts[lane] + slot * stride; }

  std::int64_t stride;
  std::array<std::int64_t, kLanes> firsts{};
  std::array<std::int64_t, kLanes> counts{};
};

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

template <class I>
void choose_indices(const Pattern<I>& a, std::int64_t first_row, bool with_values, Slice& slice) {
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
  slice.columns = are_consecutive(a.column_indices, lanes) ? Slice::Columns::consecutive
                  : highest - lowest <= UINT16_MAX         ? Slice::Columns::near
                                                           : Slice::Columns::far;
  if (!with_values || slice.columns == Slice::Columns::consecutive || slice.row_count == 1 ||
      slice.slots > Slice::kMaxGatheredSlots)
    return;
  for (const std::uint8_t run : kRunLengths) {
    if (!come_in_runs(a.column_indices, lanes, run)) continue;
    slice.columns = Slice::Columns::gathered;
    slice.run = run;
    return;
  }
}

struct WindowPlan {
  void add(const Slice& slice) {
    slices.push_back(slice);
    slots += slice.slots;
    indices += slice.index_count();
  }

  std::vector<Slice> slices;
  std::vector<std::int64_t> long_rows;
  std::int64_t slots = 0;
  std::int64_t indices = 0;
};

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
    choose_indices(a, first_row, with_values, slice);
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

/// Writes an `Index` for the first `lane_count` lanes of a slice. Where a lane has no entry, it is 0.
template <class Index, class I>
void fill_indices(const Pattern<I>& a, const Slice& slice, const Lanes& lanes, int lane_count,
                  std::uint16_t* indices) {
  constexpr std::int64_t kUnits = std::numeric_limits<Index>::digits / 16;
  std::fill_n(indices, slice.index_count(), 0);
  for (int lane = 0; lane < lane_count; ++lane) {
    std::uint16_t* to = indices + lane * kUnits;
    for (std::int64_t slot = 0; slot < lanes.counts[lane]; slot += slice.run, to += lane_count * kUnits) {
      const auto index =
          static_cast<Index>(a.column_indices[lanes.entry(lane, slot)] - a.base - slice.origin);
      std::memcpy(to, &index, sizeof(index));
    }
  }
}

template <class T, class I>
void fill_window(const CsrView<T, I>& a, const SliceWindow& window, const std::vector<Slice>& slices,
                 SellMatrix<T>& sell) {
  std::copy(slices.begin(), slices.end(), sell.pattern.slices.data() + window.slice);
  std::int64_t next_slot = window.slot;
  std::uint16_t* indices = sell.pattern.indices.data() + window.index;
  for (const Slice& slice : slices) {
    const Lanes lanes(pattern_of(a), window.row, slice);
    if (slice.columns == Slice::Columns::near) {
      fill_indices<std::uint16_t>(pattern_of(a), slice, lanes, kLanes, indices);
    } else if (slice.columns != Slice::Columns::repeated) {
      const int lane_count = slice.columns == Slice::Columns::consecutive ? 1 : kLanes;
      fill_indices<std::uint32_t>(pattern_of(a), slice, lanes, lane_count, indices);
    }
    indices += slice.index_count();
    for (std::int64_t slot = 0; sell.values && slot < slice.slots; ++slot) {
      T* const values = sell.values->data() + sell.streams.place_of(next_slot++);
      for (int lane = 0; lane < kLanes; ++lane)
        values[lane] = slot < lanes.counts[lane] ? a.values[lanes.entry(lane, slot)] + T(0) : -T(0);
    }
  }
}

template <class T, class I>
std::shared_ptr<SellMatrix<T>> build_windows(const Executor& executor, const Context& context,
                                             const CsrView<T, I>& a, std::vector<SliceWindow> windows,
                                             bool with_values) {
  const int threads = threads_for(executor, 8 * a.nnz);
  std::vector<WindowPlan> plans(windows.size() - 1);
  parallel_tasks(threads, std::ssize(plans), [&](std::int64_t k, int) {
    plans[k] = plan_window(pattern_of(a), {windows[k].row, windows[k + 1].row}, with_values);
  });
  std::vector<std::int64_t> long_rows;
  for (std::size_t k = 0; k < plans.size(); ++k) {
    windows[k + 1].slice = windows[k].slice + std::ssize(plans[k].slices);
    windows[k + 1].slot = windows[k].slot + plans[k].slots;
    windows[k + 1].index = windows[k].index + plans[k].indices;
    long_rows.insert(long_rows.end(), plans[k].long_rows.begin(), plans[k].long_rows.end());
  }
  const SliceWindow ends = windows.back();
  auto sell = std::make_shared<SellMatrix<T>>(SellPattern{
      std::move(windows), {context, ends.slice}, {context, ends.index}, std::move(long_rows), a.base});
  if (with_values) sell->values.emplace(context, sell->streams.size());
  parallel_tasks(threads, std::ssize(plans), [&](std::int64_t k, int) {
    fill_window(a, sell->pattern.windows[k], plans[k].slices, *sell);
  });
  if (with_values) encode_values(executor, context, *sell);
  return sell;
}

}  // namespace

template <class T, class I>
std::shared_ptr<const SellMatrix<T>> build_sell(const Executor& executor, const Context& context,
                                                const CsrView<T, I>& a, bool with_values) {
  return build_windows(executor, context, a, find_windows(pattern_of(a)), with_values);
}

template <class T, class I>
std::shared_ptr<const SellMatrix<T>> build_local_sell(const Executor& executor, const Context& context,
                                                      const CsrView<T, I>& a, const I* order) {
  const auto row_at = [&](std::int64_t place) {
    return order != nullptr ? std::int64_t{order[place]} : place;
  };
  const Scratch<std::int32_t> offsets(executor, a.rows + 1);
  const Scratch<std::int32_t> columns(executor, a.nnz);
  const Scratch<T> values(executor, order != nullptr ? a.nnz : 0);
  offsets.data()[0] = 0;
  for (std::int64_t k = 0; k < a.rows; ++k)
    offsets.data()[k + 1] = offsets.data()[k] + static_cast<std::int32_t>(entries_of(a, row_at(k)).size());
  parallel_ranges(executor, a.rows, ceil_div(a.nnz, a.rows), [&](Range places) {
    for (std::int64_t k = places.begin; k < places.end; ++k) {
      const Range entries = entries_of(a, row_at(k));
      std::transform(a.column_indices + entries.begin, a.column_indices + entries.end,
                     columns.data() + offsets.data()[k],
                     [base = a.base](I column) { return static_cast<std::int32_t>(column - base); });
      if (order != nullptr)
        std::copy_n(a.values + entries.begin, entries.size(), values.data() + offsets.data()[k]);
    }
  });
  const CsrView<T, std::int32_t> copy{
      a.rows, a.cols, a.nnz, offsets.data(), columns.data(), order != nullptr ? values.data() : a.values};
  std::vector<SliceWindow> windows = find_windows(pattern_of(copy));
  LocalColumns local =
      number_locally(executor, context, windows, offsets.data(), columns.data(), a.cols, order != nullptr);
  const auto sell = build_windows(executor, context, copy, std::move(windows), true);
  sell->local_columns = std::move(local);
  if (order == nullptr) return sell;
  std::int32_t* const places = sell->places.emplace(context, a.rows).data();
  for (std::int32_t place = 0; place < a.rows; ++place) places[order[place]] = place;
  for (std::int64_t& row : sell->pattern.long_rows) {
    row = order[row];
    places[row] = kNoPlace;
  }
  return sell;
}

#define INSTANTIATE(T, I)                                                                         \
  template std::shared_ptr<const SellMatrix<T>> build_sell(const Executor&, const Context&,       \
                                                           const CsrView<T, I>&, bool);           \
  template std::shared_ptr<const SellMatrix<T>> build_local_sell(const Executor&, const Context&, \
                                                                 const CsrView<T, I>&, const I*);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
