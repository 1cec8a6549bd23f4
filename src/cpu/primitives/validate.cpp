// A pattern is canonical if its column array descends only where a row starts, so counting is enough.
#include "kernels/validate.hpp"

#include <atomic>

#include "cpu/common/row_partition.hpp"
#include "cpu/runtime/simd.hpp"
#include "kernels/primitives.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/primitives/validate.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

/// The offsets are valid. The compiler makes vector code of the loop over entries.
template <class I>
detail::PatternKind classify_rows(const Pattern<I>& a, Range rows) {
  using Unsigned = std::make_unsigned_t<I>;
  const Range entries = entries_of(a, rows);
  if (entries.size() == 0) return detail::PatternKind::canonical;
  const I* const columns = a.column_indices;
  const auto base = static_cast<Unsigned>(a.base);
  Unsigned highest = static_cast<Unsigned>(columns[entries.begin]) - base;
  I descents = 0;
  for (std::int64_t k = entries.begin + 1; k < entries.end; ++k) {
    highest = std::max<Unsigned>(highest, static_cast<Unsigned>(columns[k]) - base);
    descents += columns[k] <= columns[k - 1] ? 1 : 0;
  }
  if (highest >= static_cast<std::uint64_t>(a.cols)) return detail::PatternKind::invalid;
  if (descents == 0) return detail::PatternKind::canonical;
  // Only the rows that start between two of these entries.
  const I* const offsets = a.row_offsets;
  const I* const first = std::upper_bound(offsets + rows.begin, offsets + rows.end, offsets[rows.begin]);
  const I* const last = std::lower_bound(first, offsets + rows.end, offsets[rows.end]);
  for (const I* offset = first; offset != last; ++offset) {
    const I* const start = columns + (*offset - a.base);
    // Without a branch, which empty rows would mispredict.
    descents -= static_cast<I>(offset[1] > offset[0]) & static_cast<I>(start[0] <= start[-1]);
  }
  return descents == 0 ? detail::PatternKind::canonical : detail::PatternKind::valid;
}

detail::PatternKind classify_any_rows(AnyIndex<Pattern> a, Range rows) {
  return std::visit([&](const auto* typed) { return classify_rows(*typed, rows); }, a);
}

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gossamer::cpu {
namespace {

HWY_EXPORT(classify_any_rows);

}  // namespace

template <class I>
detail::PatternKind classify(const Executor& executor, const Pattern<I>& a) {
  using enum detail::PatternKind;
  const I* const offsets = a.row_offsets;
  if (offsets[0] != a.base || offsets[a.rows] != a.base + a.nnz ||
      find_reversed(executor, offsets, offsets + 1, a.rows) != detail::kNotFound)
    return invalid;
  constexpr std::int64_t kEntriesInCache = 1 << 14;
  const std::int64_t tasks = ceil_div(a.rows + a.nnz, kEntriesInCache);
  std::atomic<bool> is_valid = true;
  std::atomic<bool> ascends = true;
  parallel_tasks(threads_for(executor, a.rows + a.nnz / 4), tasks, [&](std::int64_t task, int) {
    const auto kind =
        HWY_DYNAMIC_DISPATCH(classify_any_rows)(&a, balanced_rows(offsets, a.rows, tasks, task));
    if (kind == invalid) is_valid = false;
    if (kind == valid) ascends = false;
  });
  return !is_valid ? invalid : ascends ? canonical : valid;
}

#define INSTANTIATE(I) template detail::PatternKind classify(const Executor&, const Pattern<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
#endif
