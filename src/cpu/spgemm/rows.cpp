#include "cpu/spgemm/rows.hpp"

#include "cpu/runtime/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spgemm/rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/common/column_set-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

template <class Set, class I>
HWY_INLINE void add_row(Set& set, const Pattern<I>& matrix, std::int64_t row) {
  const Range entries = entries_of(matrix, row);
  for (std::int64_t k = entries.begin; k < entries.end; ++k) set.add(matrix.column_indices[k] - matrix.base);
}

template <class I>
HWY_INLINE void add_row(BitmapSet& set, const PackedRows<I>& matrix, std::int64_t row) {
  const Range entries = entries_of(matrix, row);
  for (std::int64_t k = entries.begin; k < entries.end; ++k) set.add_word(matrix.words[k], matrix.bits[k]);
}

template <class Set, class I, class Rows>
HWY_NOINLINE void collect_columns(const PatternJob<I>& shared_job, const Rows& shared_b, Range rows) {
  // Local copies cannot alias the output.
  const PatternJob<I> job = shared_job;
  const Rows b = shared_b;
  const Pattern<I>& a = job.terms.a;
  Set set(job.bitmap);
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    if (job.lengths == nullptr && entries_of(job, row).size() == job.terms.b.cols) {
      std::iota(job.column_indices + entries_of(job, row).begin,
                job.column_indices + entries_of(job, row).end, I{job.base});
      continue;
    }
    const bool repeated = row > rows.begin && !job.terms.has_addend() && repeats_row_above(a, row);
    if (!repeated) {
      const Range entries = job.terms.has_product() ? entries_of(a, row) : Range{};
      // A Gram matrix's row may fill up long before its terms run out. Looks at doubling intervals cost
      // little.
      for (std::int64_t k = entries.begin, stride = kFirstFullRowCheck; k < entries.end; stride *= 2) {
        if (k > entries.begin && set.holds_all(job.terms.b.cols)) break;
        for (const std::int64_t stop = std::min(k + stride, entries.end); k < stop; ++k) {
          fetch_row_ahead(a, k, b);
          add_row(set, b, a.column_indices[k] - a.base);
        }
      }
      if (job.terms.has_addend()) add_row(set, job.terms.d, row);
    }
    if (job.lengths != nullptr) {
      job.lengths[row] = repeated ? job.lengths[row - 1] : static_cast<I>(set.take_count());
      continue;
    }
    const Range result = entries_of(job, row);
    I* const list = job.column_indices + result.begin;
    if (repeated) {
      std::copy(list - result.size(), list, list);
    } else {
      set.take_list(list, job.limit, job.base);
    }
  }
}

template <class I>
void find_columns(const PatternJob<I>& job, Range rows) {
  if (job.bitmap.words == nullptr) return collect_columns<SortingSet>(job, job.terms.b, rows);
  if (job.packed.row_offsets != nullptr) return collect_columns<BitmapSet>(job, job.packed, rows);
  collect_columns<BitmapSet>(job, job.terms.b, rows);
}

/// Calls `add(matrix, entries, factor)` for each scaled row of B and D that is a term of `row`, in order.
template <class T, class I, class Add>
HWY_INLINE void for_each_term(const ValuesJob<T, I>& job, std::int64_t row, const Add& add) {
  const CsrView<T, I>& a = job.terms.a;
  const Range entries = job.terms.has_product() ? entries_of(a, row) : Range{};
  for (std::int64_t k = entries.begin; k < entries.end; ++k) {
    fetch_row_ahead(a, k, job.terms.b);
    add(job.terms.b, entries_of(job.terms.b, a.column_indices[k] - a.base),
        scaled(job.epilogue.alpha, a.values[k]));
  }
  if (job.terms.has_addend()) add(job.terms.d, entries_of(job.terms.d, row), job.epilogue.beta);
}

/// Sums up to kEqualRows rows that have the same columns in A, a lane to each, so that B is walked once.
template <class T, class I>
HWY_INLINE void sum_equal_rows(const ValuesJob<T, I>& job, Range rows) {
  constexpr int kWidth = std::min(kLanes<T>, kEqualRows);
  const hn::CappedTag<T, kWidth> tag;
  const CsrView<T, I>& a = job.terms.a;
  const CsrView<T, I>& b = job.terms.b;
  const Range entries = entries_of(a, rows.begin);
  const Range result = entries_of(job.c, rows.begin);
  const I* const columns = job.c.column_indices + result.begin;
  for (std::int64_t k = 0; k < result.size(); ++k)
    job.places[columns[k] - columns[0]] = static_cast<std::uint16_t>(k * kEqualRows);
  const std::int64_t origin = columns[0] - job.c.base + b.base;
  const auto later = [&](std::int64_t lane) { return std::min(lane, rows.size() - 1) * entries.size(); };
  for (std::int64_t k = entries.begin; k < entries.end; ++k) {
    fetch_row_ahead(a, k, b);
    hn::Vec<decltype(tag)> factors[kEqualRows / kWidth];
    for (int v = 0; v < kEqualRows / kWidth; ++v) {
      const auto values =
          collect(tag, [&](int lane) HWY_ATTR { return a.values + k + later(v * kWidth + lane); });
      factors[v] = hn::Mul(hn::Set(tag, job.epilogue.alpha), values);
    }
    const Range input = entries_of(b, a.column_indices[k] - a.base);
#pragma GCC unroll 4
    for (std::int64_t j = input.begin; j < input.end; ++j) {
      T* sums = job.window + job.places[b.column_indices[j] - origin];
      for (const auto& factor : factors) {
        hn::StoreU(hn::Add(hn::LoadU(tag, sums), hn::Mul(factor, hn::Set(tag, b.values[j]))), tag, sums);
        sums += kWidth;
      }
    }
  }
  for (std::int64_t lane = 0; lane < rows.size(); ++lane) {
    T* const values = job.values + result.begin + lane * result.size();
    for (std::int64_t k = 0; k < result.size(); ++k) values[k] = job.window[k * kEqualRows + lane];
  }
  std::fill_n(job.window, result.size() * kEqualRows, T(0));
}

template <class T, class I>
void find_values(const ValuesJob<T, I>& shared_job, Range rows) {
  const ValuesJob<T, I> job = shared_job;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const Range result = entries_of(job.c, row);
    const std::int64_t length = result.size();
    if (length == 0) continue;
    const I* const columns = job.c.column_indices + result.begin;
    T* const values = job.values + result.begin;
    const bool fits_window = columns[length - 1] - columns[0] < job.window_size;
    if constexpr (!is_complex<T>) {
      Range equal{row, row + 1};
      if (job.places != nullptr && fits_window &&
          length * kEqualRows <= std::min<std::int64_t>(job.window_size, UINT16_MAX)) {
        while (equal.size() < kEqualRows && equal.end < rows.end &&
               repeats_row_above(pattern_of(job.terms.a), equal.end))
          ++equal.end;
      }
      if (equal.size() > 1) {
        sum_equal_rows(job, equal);
        row = equal.end - 1;
        continue;
      }
    }
    if (fits_window) {
      const std::int64_t first = columns[0];
      for_each_term(job, row, [&](const CsrView<T, I>& term, Range entries, T factor) HWY_ATTR {
        const std::int64_t origin = first - job.c.base + term.base;
#pragma GCC unroll 4
        for (std::int64_t k = entries.begin; k < entries.end; ++k) {
          job.window[term.column_indices[k] - origin] += scaled(factor, term.values[k]);
        }
      });
      for (std::int64_t k = 0; k < length; ++k)
        values[k] = std::exchange(job.window[columns[k] - first], T(0));
    } else {
      const Places<I> places(job.bitmap, columns, length);
      std::fill_n(values, length, T(0));
      for_each_term(job, row, [&](const CsrView<T, I>& term, Range entries, T factor) HWY_ATTR {
        for (std::int64_t k = entries.begin; k < entries.end; ++k) {
          values[places.of(term.column_indices[k] - term.base + job.c.base)] +=
              scaled(factor, term.values[k]);
        }
      });
    }
  }
}

void any_find_columns(AnyIndex<PatternJob> job, Range rows) {
  std::visit([&](const auto* typed) { find_columns(*typed, rows); }, job);
}

void any_find_values(AnyValueAndIndex<ValuesJob> job, Range rows) {
  std::visit([&](const auto* typed) { find_values(*typed, rows); }, job);
}

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gossamer::cpu {

HWY_EXPORT(any_find_columns);
HWY_EXPORT(any_find_values);

template <class I>
void find_product_columns(const PatternJob<I>& job, Range rows) {
  HWY_DYNAMIC_DISPATCH(any_find_columns)(&job, rows);
}

template <class T, class I>
void find_product_values(const ValuesJob<T, I>& job, Range rows) {
  HWY_DYNAMIC_DISPATCH(any_find_values)(&job, rows);
}

#define INSTANTIATE(I) template void find_product_columns(const PatternJob<I>&, Range);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I) template void find_product_values(const ValuesJob<T, I>&, Range);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
#endif
