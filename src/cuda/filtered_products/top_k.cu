// The top-k product. It gives each row to the right kernel for its terms, joins the lists of the rows that
// were split, and writes the result.
#include <bit>

#include "cuda/filtered_products/top_k_tasks.cuh"
#include "cuda/primitives/scan.hpp"
#include "kernels/filtered_products.hpp"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace filtered {
namespace {

constexpr int kLanesPerRow = 8;

/// Counts the terms of each row, and of all.
template <class I>
__global__ void __launch_bounds__(kBlockThreads)
    count_terms(Pattern<I> a, Pattern<I> b, std::int64_t* terms, Counter* total) {
  const auto count = [&](Range<I> input_rows, int member, int lanes) {
    std::int64_t own = 0;
#pragma unroll 4
    for (std::int64_t k = std::int64_t{input_rows.begin} + member; k < input_rows.end; k += lanes)
      own += row_range(b, load_constant(a.column_indices + k)).size();
    return sum_over_lanes(own, lanes);
  };
  await_previous_kernel();
  const int member = lane_id() % kLanesPerRow;
  Counter own_total = 0;
  for (std::int64_t row = thread_in_grid() / kLanesPerRow; __any_sync(kAllLanes, row < a.rows);
       row += threads_in_grid() / kLanesPerRow) {
    const Range<I> input_rows = row < a.rows ? row_range(a, static_cast<I>(row)) : Range<I>{0, 0};
    const bool is_long = input_rows.size() > kMaxEntriesOfSubWarp;
    std::int64_t own = count(is_long ? Range<I>{0, 0} : input_rows, member, kLanesPerRow);
    for (unsigned pending = __ballot_sync(kAllLanes, is_long && member == 0); pending != 0;) {
      const int lane = take_lowest(pending);
      const std::int64_t its =
          count({from_lane(input_rows.begin, lane), from_lane(input_rows.end, lane)}, lane_id(), kWarpSize);
      if (lane == lane_id()) own = its;
    }
    if (member > 0 || row >= a.rows) continue;
    terms[row] = own;
    own_total += own;
  }
  own_total = sum_over_lanes(own_total);
  if (lane_id() == 0) atomicAdd(total, own_total);
}

struct Choice {
  RowClass row_class;
  /// 0 for a row that is listed whole. Parts start first, so a long row of windows has at least one.
  std::int64_t parts;
};

/// For a row with this many terms and entries in A, in a product with `all_terms`.
template <class I>
__device__ Choice choose_class(const Pattern<I>& b, const Tasks<I>& tasks, std::int64_t all_terms,
                               std::int64_t terms, std::int64_t entries) {
  const auto part_terms = [&](RowClass row_class, std::int64_t fewest) {
    return max(fewest, ceil_div(all_terms, tasks.parts[row_class].capacity));
  };
  // A hash table takes equal rows of B together. They come from meshes, whose other terms meet often too.
  float keys = static_cast<float>(terms);
  if (tasks.analysis.has_runs(b.nnz))
    keys *= 0.5F *
            fmaxf(1 - static_cast<float>(tasks.analysis.totals->repeated_entries) / static_cast<float>(b.nnz),
                  1.0F / kMaxRun);
  const bool prefers_hash = tasks.windows > 1 || terms < kMinTermsPerWindow;
  if (prefers_hash && keys <= static_cast<float>(tasks.sizes[kSmallHash].hash_slots)) return {kSmallHash, 0};
  if (prefers_hash && keys <= static_cast<float>(tasks.sizes[kLargeHash].hash_slots)) return {kLargeHash, 0};
  // Each table takes a pass over the row's entries in A, and no more than one warp.
  const std::int64_t block_terms = part_terms(kLargeBlock, kMinBlockPartTerms);
  const std::int64_t tables = tasks.window_starts != nullptr
                                  ? min(tasks.windows, ceil_div(terms, tasks.sizes[kWindows].hash_slots / 2) +
                                                           tasks.windows / kWarpSize)
                                  : tasks.windows;
  if (terms / tables >= max(kMinTermsPerWindow, entries / kMaxVisitsPerTerm) &&
      terms / tasks.windows + kTermsPerVisit * entries <= block_terms / kWarpsPerLargeBlock)
    return {kWindows,
            min(terms / part_terms(kWindows, kMinWindowPartTerms), min(tasks.windows, kMaxPartsOfRow))};
  if (terms <=
      (b.cols <= tasks.sizes[kSmallBlock].window ? kMinBlockPartTerms : tasks.sizes[kSmallBlock].hash_slots))
    return {kSmallBlock, 0};
  // Each part goes over all the row's entries in A, as would each range of a whole row.
  const std::int64_t worth_searching = max(terms / (entries * kMinTermsPerSearch),
                                           ceil_div(min(terms, b.cols), tasks.sizes[kLargeBlock].window));
  const std::int64_t parts =
      min(min(terms / block_terms, worth_searching), min(ceil_div(b.cols, kMinPartColumns), kMaxPartsOfRow));
  return {kLargeBlock, parts > 1 ? parts : 0};
}

/// Also writes the most space that each row's lists can need, in place of its offset.
template <class T, class I>
__global__ void __launch_bounds__(kBlockThreads)
    list_tasks(Pattern<I> a, Pattern<I> b, const Counter* all_terms, const __grid_constant__ Tasks<I> tasks,
               Lists<T, I> lists) {
  await_previous_kernel();
  const bool exists = thread_in_grid() < a.rows;
  const auto row = static_cast<I>(thread_in_grid());
  const std::int64_t terms = exists ? tasks.terms[row] : 0;
  const auto [row_class, parts] = terms > 0 ? choose_class(b, tasks, static_cast<std::int64_t>(*all_terms),
                                                           terms, row_range(a, row).size())
                                            : Choice{kRowClasses, 0};
  if (parts > 0) {
    const Parts<I>& list = tasks.parts[row_class];
    const Counter first = atomicAdd(list.size, static_cast<Counter>(parts));
    for (int part = 0; part < parts; ++part)
      list.parts[first + part] = {row, part, static_cast<int>(parts), 0};
  }
  if (exists) {
    const std::int64_t shares = max(parts, std::int64_t{1});
    const std::int64_t width = row_class == kWindows
                                   ? ceil_div(tasks.windows, shares) * tasks.sizes[kWindows].window
                                   : ceil_div(b.cols, shares);
    lists.offsets[row] = shares * min(min(terms, min(width, b.cols)), longest_stored_list(lists.k));
    lists.lengths[row] = 0;
  }
#pragma unroll
  for (int c = 0; c < kRowClasses; ++c) tasks.rows[c].append_if(parts == 0 && row_class == c, row);
}

/// Does nothing unless some task needs them.
template <class I>
__global__ void __launch_bounds__(kBlockThreads)
    find_window_starts(Pattern<I> b, const __grid_constant__ Tasks<I> tasks) {
  await_previous_kernel();
  if (*tasks.rows[kWindows].size + *tasks.parts[kWindows].size == 0) return;
  const std::int64_t per_row = tasks.windows + 1;
  for (std::int64_t k = thread_in_grid(); k < b.rows * per_row; k += threads_in_grid()) {
    const Range<I> entries = row_range(b, static_cast<I>(k / per_row));
    tasks.window_starts[k] =
        lower_bound(b.column_indices, entries.begin, entries.end, k % per_row * tasks.sizes[kWindows].window);
  }
}

/// A warp joins the lists of a row's parts, at the place of the first.
template <class T, class I>
__global__ void __launch_bounds__(kBlockThreads)
    join_lists(const __grid_constant__ Tasks<I> tasks, Lists<T, I> lists) {
  await_previous_kernel();
  for (const Parts<I>& all : tasks.parts) {
    for (auto number = static_cast<Counter>(warp_in_grid()); number < *all.size; number += warps_in_grid()) {
      const Part<I>* const parts = all.parts + number;
      if (parts->part > 0) continue;
      const std::int64_t first = lists.offsets[parts->row];
      const std::int64_t share = (lists.offsets[parts->row + 1] - first) / parts->parts;
      Leaders<T, I> leaders{lists.columns + first, lists.values + first, lists.k, parts->count};
      for (int part = 1; part < parts->parts; ++part) {
        const std::int64_t end = first + part * share + parts[part].count;
        for (std::int64_t at = first + part * share + lane_id(); at - lane_id() < end; at += kWarpSize)
          leaders.append(at < end, at < end ? lists.values[at] : T(0), at < end ? lists.columns[at] : I{0});
      }
      leaders.trim();
      if (lane_id() == 0) lists.lengths[parts->row] = static_cast<I>(leaders.count);
    }
  }
}

/// 2^lane_bits threads write each row.
template <class T, class I>
__global__ void __launch_bounds__(kBlockThreads)
    write_rows(std::int64_t rows, int lane_bits, Lists<T, I> lists, EntriesOutput<T, I> c) {
  const std::int64_t row = thread_in_grid() >> lane_bits;
  if (row >= rows) return;
  const I begin = c.row_offsets[row];
  const std::int64_t count = c.row_offsets[row + 1] - begin;
  const std::int64_t first = lists.offsets[row];
  for (std::int64_t at = thread_in_grid() - (row << lane_bits); at < count; at += 1 << lane_bits) {
    const I column = lists.columns[first + at];
    std::int64_t place = at;
    if (lists.k <= kMaxRankedEntries) {
      int smaller = 0;
      for (int other = 0; other < static_cast<int>(count); ++other)
        smaller += load_constant(lists.columns + first + other) < column ? 1 : 0;
      place = smaller;
    }
    c.column_indices[begin + place] = column;
    c.values[begin + place] = lists.values[first + at];
  }
}

}  // namespace
}  // namespace filtered

template <class T, class I>
bool top_k_product(const Executor& executor, const CsrView<T, I>& a, const CsrView<T, I>& b, std::int64_t k,
                   I* row_offsets, const detail::AllocateEntries<T, I>& allocate) {
  using namespace filtered;
  const Factors<T, I> factors = factors_of(a, b);
  const std::int64_t listed_rows = std::min(a.rows, a.nnz);
  // The lists after the classes' lend only their counters.
  std::array<std::int64_t, kRowClasses + kSplitClasses + 1> capacities{};
  std::fill_n(capacities.begin(), kRowClasses, listed_rows);
  const RowListBuffer<I, kRowClasses + kSplitClasses + 1> rows(executor, capacities);
  Counter* const all_terms = rows[kRowClasses + kSplitClasses].size;
  const std::int64_t affordable = 4 * (a.nnz + b.nnz);
  const std::int64_t window_parts =
      std::clamp(affordable / 4 / longest_stored_list(k), kMaxBlockParts, kMaxWindowParts);
  const Scratch<Part<I>> parts(executor, kMaxBlockParts + window_parts);
  const InputAnalyzer<I> analyzer(executor, factors.rows, false);
  const Scratch<std::int64_t> terms(executor, a.rows);
  const Scratch<std::int64_t> offsets(executor, a.rows + 2);
  Tasks<I> tasks{terms.data()};
  for (int c = 0; c < kRowClasses; ++c) {
    tasks.rows[c] = rows[c];
    tasks.sizes[c] = table_sizes<T, I>(executor, static_cast<RowClass>(c), k);
  }
  tasks.parts[kLargeBlock] = {parts.data(), rows[kRowClasses + kLargeBlock].size, kMaxBlockParts};
  tasks.parts[kWindows] = {parts.data() + kMaxBlockParts, rows[kRowClasses + kWindows].size, window_parts};
  tasks.analysis = analyzer.analysis();
  tasks.windows = ceil_div(b.cols, tasks.sizes[kWindows].window);
  // They must not outgrow the operands, nor be found for many rows of B that A never names.
  const bool finds_starts =
      tasks.windows > 1 && tasks.windows < affordable / 2 / b.rows && a.nnz >= b.rows / 2;
  const Scratch<I> window_starts(executor, finds_starts ? b.rows * (tasks.windows + 1) : 0);
  tasks.window_starts = window_starts.size() > 0 ? window_starts.data() : nullptr;
  Lists<T, I> lists{k, offsets.data(), row_offsets, nullptr, nullptr};

  const auto looping_grid = [&](std::int64_t threads) {
    return Grid{.blocks = std::min<std::int64_t>(ceil_div(threads, kBlockThreads),
                                                 16 * executor.properties().sm_count),
                .dependent_launch = true};
  };
  launch(executor, count_terms<I>, looping_grid(a.rows * kLanesPerRow), factors.a(), factors.b(),
         terms.data(), all_terms);
  analyzer.run(executor, factors.b(), rows.spare_counter());
  launch(executor, list_tasks<T, I>, {.blocks = ceil_div(a.rows, kBlockThreads), .dependent_launch = true},
         factors.a(), factors.b(), all_terms, tasks, lists);
  if (window_starts.size() > 0)
    launch(executor, find_window_starts<I>, looping_grid(window_starts.size()), factors.b(), tasks);

  // Where space for a full list in every task is no burden, there is no need to wait for the true size.
  const std::int64_t max_tasks = listed_rows + parts.size();
  std::int64_t space = 0;
  if (longest_stored_list(k) <= affordable / max_tasks) {
    space = longest_stored_list(k) * max_tasks;
    counts_to_offsets(executor, offsets.data(), a.rows, 0, offsets.data() + a.rows + 1);
  } else {
    space = counts_to_offsets(executor, offsets.data(), a.rows, 0);
  }
  // A row may have far fewer entries than terms. With a large k, space for the terms would dwarf the result.
  if (k > kMaxSharedLeaders && space > affordable) {
    executor.set_bytes(offsets.data(), 0, a.rows * sizeof(std::int64_t));
    run_tasks(executor, factors, tasks, lists, 1);
    space = counts_to_offsets(executor, offsets.data(), a.rows, 0);
  }
  const Scratch<I> columns(executor, space);
  const Scratch<T> values(executor, space);
  lists.columns = columns.data();
  lists.values = values.data();
  if (space > 0) {
    run_tasks(executor, factors, tasks, lists, 0);
    launch(executor, join_lists<T, I>, looping_grid(parts.size() * kWarpSize), tasks, lists);
  }
  const EntriesOutput<T, I> c = allocate(counts_to_offsets(executor, row_offsets, a.rows, 0));
  const int lane_bits =
      std::min<int>(std::bit_width(static_cast<std::uint64_t>(c.nnz / a.rows / 2)), kWarpSizeLog2);
  launch(executor, write_rows<T, I>, {ceil_div(a.rows << lane_bits, kBlockThreads)}, a.rows, lane_bits, lists,
         c);
  return k <= kMaxRankedEntries;
}

#define INSTANTIATE(T, I)                                                                                    \
  template bool top_k_product(const Executor&, const CsrView<T, I>&, const CsrView<T, I>&, std::int64_t, I*, \
                              const detail::AllocateEntries<T, I>&);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
