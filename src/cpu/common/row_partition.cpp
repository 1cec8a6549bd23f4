#include "cpu/common/row_partition.hpp"

#include "cpu/common/columns_reached.hpp"
#include "cpu/runtime/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/common/row_partition.cpp"
#include <hwy/foreach_target.h>

#include "cpu/common/columns_reached-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

Range any_columns_reached(AnyIndex<Pattern> a, Range rows) {
  return std::visit([&](const auto* typed) { return columns_reached(*typed, rows); }, a);
}

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gossamer::cpu {
namespace {

HWY_EXPORT(any_columns_reached);

Range covering(Range a, Range b) {
  if (a.size() == 0) return b;
  if (b.size() == 0) return a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

}  // namespace

template <class I>
Range find_columns_reached(const Pattern<I>& a, Range rows) {
  return HWY_DYNAMIC_DISPATCH(any_columns_reached)(&a, rows);
}

template <class I>
std::vector<Band> find_bands(const Executor& executor, const Pattern<I>& a, std::int64_t parts) {
  std::vector<Band> bands(parts);
  parallel_tasks(threads_for(executor, a.nnz / 4), parts, [&](std::int64_t part, int) {
    const Range rows = balanced_rows(a.row_offsets, a.rows, parts, part);
    // Where the first few rows already reach most columns, reading the rest would gain little.
    constexpr std::int64_t kSampledRows = 64;
    const bool is_wide =
        rows.size() > 2 * kSampledRows &&
        find_columns_reached(a, {rows.begin, rows.begin + kSampledRows}).size() > a.cols - a.cols / 8;
    bands[part] = {rows, is_wide ? Range{0, a.cols} : find_columns_reached(a, rows)};
  });
  return bands;
}

std::int64_t total_width(const std::vector<Band>& bands) {
  std::int64_t total = 0;
  for (const Band& band : bands) total += band.columns.size();
  return total;
}

void join_bands(std::vector<Band>& bands, std::int64_t limit, std::int64_t min_bands) {
  while (ceil_div(std::ssize(bands), 2) >= min_bands && bands.size() > 1 && total_width(bands) > limit) {
    for (std::size_t k = 0; k < bands.size(); k += 2) {
      const Band upper = bands[k];
      const Band lower = bands[std::min(k + 1, bands.size() - 1)];
      bands[k / 2] = {{upper.rows.begin, lower.rows.end}, covering(upper.columns, lower.columns)};
    }
    bands.resize((bands.size() + 1) / 2);
  }
}

#define INSTANTIATE(I)                                           \
  template Range find_columns_reached(const Pattern<I>&, Range); \
  template std::vector<Band> find_bands(const Executor&, const Pattern<I>&, std::int64_t);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
#endif
