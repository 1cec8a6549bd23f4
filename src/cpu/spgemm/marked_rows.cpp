// Rows of a sparse product whose many terms fall in few columns. Each term marks its column with its own
// position, and the one whose marker stays collects that column's sum. So no term waits for the one before,
// no marker has to be cleared, and only the distinct columns are sorted.

#include "cpu/runtime/simd.hpp"
#include "cpu/spgemm/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spgemm/marked_rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/common/sorting_network-inl.hpp"
#include "cpu/spgemm/term_list-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

/// A key is a column, above its position among the row's distinct columns.
constexpr int kPositionBits = 8;
static_assert(kMaxSortedKeys <= 1 << kPositionBits);
static_assert(kMaxMarkedColumns <= std::int64_t{1} << (32 - kPositionBits));

/// Without values, T is void.
template <class T, int Batch>
class RowTerms : public TermList<T, Batch + kMaxSortedKeys> {
  static_assert(Batch <= UINT16_MAX && kTermsPerCopy <= kMaxSortedKeys);

 public:
  using Value = typename RowTerms::TermList::Value;
  static constexpr std::int64_t kTooMany = INT64_MAX;

  HWY_INLINE explicit RowTerms(ColumnMarkers markers) : markers_(markers) {}

  /// Leaves the row's distinct columns and their sums in the list, in no order. Returns how many they are, or
  /// kTooMany.
  template <class Matrix>
  HWY_INLINE std::int64_t sum_row(const detail::ProductTerms<Matrix>& terms, std::int64_t row,
                                  Value alpha = {}, Value beta = {}) {
    std::int64_t size = 0;
    const auto add = [&](const Matrix& matrix, Range input, Value factor) HWY_ATTR {
      // The sums so far become the first terms of the next batch.
      while (HWY_UNLIKELY(size + input.size() > Batch)) {
        const Range part{input.begin, input.begin + Batch - size};
        size = merge(this->append(matrix, part, factor, size));
        if (size > Batch / 2) return false;
        input.begin = part.end;
      }
      size = this->append(matrix, input, factor, size);
      return true;
    };
    const Matrix& a = terms.a;
    const Range entries = terms.has_product() ? entries_of(a, row) : Range{};
    for (std::int64_t k = entries.begin; k < entries.end; ++k) {
      fetch_row_ahead(a, k, terms.b);
      Value factor{};
      if constexpr (RowTerms::kHasValues) factor = scaled(alpha, a.values[k]);
      if (!add(terms.b, entries_of(terms.b, a.column_indices[k] - a.base), factor)) return kTooMany;
    }
    if (terms.has_addend() && !add(terms.d, entries_of(terms.d, row), beta)) return kTooMany;
    return merge(size);
  }

 private:
  /// Replaces the terms by one for each column, and returns their number.
  HWY_NOINLINE std::int64_t merge(std::int64_t size) {
    std::uint32_t* const listed = this->columns;
    std::uint16_t* const markers = markers_.data;
    std::uint32_t collectors[Batch + kKeysPerVector];
    // Stores that miss the cache wait for each other, and prefetches do not.
    if (markers_.are_scattered) {
#pragma GCC unroll 8
      for (std::int64_t k = 0; k < size; ++k) fetch(markers + listed[k]);
    }
#pragma GCC unroll 8
    for (std::int64_t k = 0; k < size; ++k) markers[listed[k]] = static_cast<std::uint16_t>(k);
#pragma GCC unroll 8
    for (std::int64_t k = 0; k < size; ++k) collectors[k] = markers[listed[k]];
    if constexpr (RowTerms::kHasValues) {
#pragma GCC unroll 8
      for (std::int64_t k = 0; k < size; ++k) sums_[collectors[k]] += this->values()[k];
    }
    const KeyTag tag;
    // Past the end, no position is 0, so none looks like a collector.
    hn::StoreU(hn::Zero(tag), tag, collectors + size);
    std::int64_t count = 0;
    for (std::int64_t k = 0; k < size; k += kKeysPerVector) {
      const Keys positions = hn::Add(hn::Iota(tag, 0), hn::Set(tag, static_cast<std::uint32_t>(k)));
      const auto collects = hn::Eq(hn::LoadU(tag, collectors + k), positions);
      hn::StoreU(hn::Compress(hn::LoadU(tag, listed + k), collects), tag, listed + count);
      if constexpr (RowTerms::kHasValues)
        hn::StoreU(hn::Compress(positions, collects), tag, collectors + count);
      count += static_cast<std::int64_t>(hn::CountTrue(tag, collects));
    }
    if constexpr (RowTerms::kHasValues) {
#pragma GCC unroll 4
      for (std::int64_t k = 0; k < count; ++k) this->values()[k] = std::exchange(sums_[collectors[k]], T(0));
    }
    return count;
  }

  ColumnMarkers markers_;
  /// All zero between calls of merge().
  Value sums_[RowTerms::kHasValues ? Batch : 1] = {};
};

template <class I>
std::int64_t count_marked(const PatternJob<I>& job, Range rows) {
  const auto terms = job.terms;  // A local copy cannot alias the output.
  RowTerms<void, kMaxCountedTerms> list(job.markers);
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const std::int64_t count = list.sum_row(terms, row);
    if (count == list.kTooMany) return row;
    job.lengths[row] = static_cast<I>(count);
  }
  return rows.end;
}

template <class T, class I>
std::int64_t fill_marked(const ValuesJob<T, I>& shared_job, Range rows) {
  const ValuesJob<T, I> job = shared_job;
  RowTerms<T, kBatchTerms> list(job.markers);
  std::uint32_t keys[kMaxSortedKeys];
  std::int64_t next = job.lengths != nullptr ? 0 : entries_of(job.c, rows).begin;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    if (job.lengths == nullptr && entries_of(job.c, row).size() > kMaxSortedKeys) return row;
    const std::int64_t count = list.sum_row(job.terms, row, job.epilogue.alpha, job.epilogue.beta);
    if (count > kMaxSortedKeys || next + count > job.c.nnz) return row;
    if (job.lengths != nullptr) job.lengths[row] = static_cast<I>(count);
    sort_keys<kPositionBits>(list.columns, static_cast<int>(count), 0, keys);
    for (std::int64_t k = 0; k < count; ++k)
      job.new_columns[next + k] = static_cast<I>(keys[k] >> kPositionBits) + job.c.base;
    for (std::int64_t k = 0; k < count; ++k)
      job.values[next + k] = list.values()[keys[k] % (1 << kPositionBits)];
    next += count;
  }
  return rows.end;
}

std::int64_t any_count_marked(AnyIndex<PatternJob> job, Range rows) {
  return std::visit([&](const auto* typed) { return count_marked(*typed, rows); }, job);
}

std::int64_t any_fill_marked(AnyValueAndIndex<ValuesJob> job, Range rows) {
  return std::visit([&](const auto* typed) { return fill_marked(*typed, rows); }, job);
}

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gossamer::cpu {

HWY_EXPORT(any_count_marked);
HWY_EXPORT(any_fill_marked);

template <class I>
std::int64_t count_marked_rows(const PatternJob<I>& job, Range rows) {
  return HWY_DYNAMIC_DISPATCH(any_count_marked)(&job, rows);
}

template <class T, class I>
std::int64_t fill_marked_rows(const ValuesJob<T, I>& job, Range rows) {
  return HWY_DYNAMIC_DISPATCH(any_fill_marked)(&job, rows);
}

#define INSTANTIATE(I) template std::int64_t count_marked_rows(const PatternJob<I>&, Range);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I) template std::int64_t fill_marked_rows(const ValuesJob<T, I>&, Range);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
#endif
