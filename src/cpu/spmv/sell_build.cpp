#include "cpu/spmv/sell_build.hpp"

#include "cpu/spmv/tuning.hpp"
#include "kernels/primitives.hpp"

namespace gossamer::cpu {
namespace {

template <class I>
std::vector<SliceWindow> find_windows(const Pattern<I>& a) {
  const std::int64_t enough = std::clamp(a.nnz / kEnoughWindows, kMinWindowEntries, kEnoughWindowEntries);
  std::vector<SliceWindow> windows{{}};
  for (Range rows; rows.end < a.rows; rows.begin = rows.end) {
    do {
      rows.end = std::min(rows.end + Slice::kLanes, a.rows);
    } while (rows.end < a.rows && rows.size() < kMaxWindowRows && entries_of(a, rows).size() < enough);
    windows.push_back({.row = rows.end});
  }
  return windows;
}

/// In the shortest form that loses nothing.
template <class T>
void allocate_values(const Executor& executor, const Context& context, std::span<const T> values,
                     SellMatrix<T>& sell) {
  if constexpr (std::is_same_v<T, double>) {
    if (should_use_floats(executor, values)) {
      sell.floats.emplace(context, sell.streams.size());
    } else if (should_use_packing(values)) {
      sell.packed.emplace(context, sell.streams, sell.pattern.windows.size());
    }
  }
  if (!sell.holds_values()) sell.values.emplace(context, sell.streams.size());
}

template <class T, class I>
std::shared_ptr<SellMatrix<T>> build_windows(const Executor& executor, const Context& context,
                                             const SellSource<T, I>& source, std::vector<SliceWindow> windows,
                                             bool with_values) {
  const Pattern<I>& a = source.pattern;
  const int threads = threads_for(executor, 8 * a.nnz);
  std::vector<WindowPlan> plans(windows.size() - 1);
  parallel_tasks(threads, std::ssize(plans), [&](std::int64_t k, int) {
    plans[k] = plan_window(a, {windows[k].row, windows[k + 1].row}, with_values);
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
  if (with_values) allocate_values<T>(executor, context, {source.values, source.values + a.nnz}, *sell);
  parallel_tasks(threads, std::ssize(plans),
                 [&](std::int64_t k, int) { fill_window(source, k, plans[k].slices, *sell); });
  if (with_values && !sell->packed) encode_values(executor, context, *sell);
  return sell;
}

}  // namespace

template <class T, class I>
std::shared_ptr<const SellMatrix<T>> build_sell(const Executor& executor, const Context& context,
                                                const CsrView<T, I>& a, bool with_values) {
  return build_windows<T, I>(executor, context, {pattern_of(a), a.values, a.row_offsets},
                             find_windows(pattern_of(a)), with_values);
}

template <class T, class I>
std::shared_ptr<const SellMatrix<T>> build_local_sell(const Executor& executor, const Context& context,
                                                      const CsrView<T, I>& a, const I* order) {
  const auto row_at = [&](std::int64_t place) {
    return order != nullptr ? std::int64_t{order[place]} : place;
  };
  const Scratch<std::int32_t> offsets(executor, a.rows + 1);
  const Scratch<std::int32_t> columns(executor, a.nnz);
  const Scratch<std::int32_t> first_values(executor, a.rows);
  parallel_ranges(executor, a.rows, kWorkPerPermutedElement, [&](Range places) {
    for (std::int64_t k = places.begin; k < places.end; ++k) {
      const Range entries = entries_of(a, row_at(k));
      first_values.data()[k] = static_cast<std::int32_t>(entries.begin);
      offsets.data()[k] = static_cast<std::int32_t>(entries.size());
    }
  });
  counts_to_offsets(executor, offsets.data(), a.rows, 0);
  const Pattern<std::int32_t> copy{a.rows, a.cols, a.nnz, offsets.data(), columns.data()};
  parallel_ranges(executor, a.rows, ceil_div(a.nnz, a.rows), [&](Range places) {
    constexpr std::int64_t kRowsAhead = 8;
    for (std::int64_t k = places.begin; k < places.end; ++k) {
      fetch(a.column_indices + first_values.data()[std::min(k + kRowsAhead, a.rows - 1)]);
      const I* const row = a.column_indices + first_values.data()[k];
      std::transform(row, row + entries_of(copy, k).size(), columns.data() + offsets.data()[k],
                     [base = a.base](I column) { return static_cast<std::int32_t>(column - base); });
    }
  });
  std::vector<SliceWindow> windows = find_windows(copy);
  LocalColumns local =
      number_locally(executor, context, windows, offsets.data(), columns.data(), a.cols, order != nullptr);
  const auto sell = build_windows<T, std::int32_t>(executor, context, {copy, a.values, first_values.data()},
                                                   std::move(windows), true);
  sell->local_columns = std::move(local);
  if (order == nullptr) return sell;
  std::int32_t* const places = sell->places.emplace(context, a.rows).data();
  parallel_ranges(executor, a.rows, kWorkPerPermutedElement, [&](Range own) {
    for (std::int64_t place = own.begin; place < own.end; ++place)
      places[order[place]] = static_cast<std::int32_t>(place);
  });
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
