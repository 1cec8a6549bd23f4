// SELL-C-sigma without values: they are read from the CSR array, and each row is summed in the order of the
// CSR kernel, so the two give the same bits.
#include "cpu/common/prefetch.hpp"
#include "cpu/common/sell.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spmv/sell_in_place.cpp"
#include <hwy/foreach_target.h>

#include "cpu/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

using Columns = Slice::Columns;

/// The CSR kernel keeps this many partial sums for a row, in vectors of kDotWidth.
constexpr int kPartialSums = Slice::kLanes;

/// A row by itself, whose entries fill the lanes of one slot after another.
template <Columns Kind, class T>
HWY_INLINE T sum_row(std::int64_t length, const T* values, const std::uint16_t* indices, const T* x) {
  constexpr int kWidth = kDotWidth<T>;
  const hn::CappedTag<T, kWidth> tag;
  T sum = 0;
  if (length >= kPartialSums) {
    hn::Vec<decltype(tag)> sums[kPartialSums / kWidth];
    for (auto& partial : sums) partial = hn::Zero(tag);
    for (; length >= kPartialSums; length -= kPartialSums, indices += Slice::indices_per_slot(Kind)) {
      fetch(values, kStreamLead);
      fetch(indices, kStreamLead / 2);
      x += slide_of<Kind>(indices);
      for (int v = 0; v < kPartialSums / kWidth; ++v, values += kWidth) {
        const auto inputs =
            collect(tag, [&](int lane) HWY_ATTR { return x + column_at<Kind>(indices, v * kWidth + lane); });
        sums[v] = hn::MulAdd(hn::LoadU(tag, values), inputs, sums[v]);
      }
    }
    for (int v = 1; v < kPartialSums / kWidth; ++v) sums[0] = hn::Add(sums[0], sums[v]);
    sum = sum_of_dot_lanes(tag, sums[0]);
  }
  if (length > 0) x += slide_of<Kind>(indices);
  for (int k = 0; k < length; ++k) sum = multiply_add(values[k], x[column_at<Kind>(indices, k)], sum);
  return sum;
}

/// Rows of one length, a lane to each. They are shorter than kPartialSums, so each has a single sum.
template <Columns Kind, class T>
HWY_INLINE void sum_rows(int length, const T* const* rows, const std::uint16_t* indices, const T* x,
                         T* sums) {
  T own[Slice::kLanes] = {};
  for (int k = 0; k < length; ++k, indices += Slice::indices_per_slot(Kind)) {
    x += slide_of<Kind>(indices);
#pragma GCC unroll 8
    for (int lane = 0; lane < Slice::kLanes; ++lane)
      own[lane] = multiply_add(rows[lane][k], x[column_at<Kind>(indices, lane)], own[lane]);
  }
  std::copy_n(own, Slice::kLanes, sums);
}

template <Columns Kind, class T, class I>
HWY_INLINE void multiply_slice(const RowProduct<T, I>& p, std::int64_t first_row, const Slice& slice,
                               const std::uint16_t* indices, const T* x) {
  const I* const begins = p.begins + first_row;
  T* const y = p.c.data + first_row;
  if (slice.row_count == 1) {
    const int row = slice.rows[0];
    const T sum = sum_row<Kind>(begins[row + 1] - begins[row], p.values + begins[row], indices, x);
    return p.epilogue.apply(sum, y + row);
  }
  // Spare lanes repeat the last row.
  const T* rows[Slice::kLanes];
  for (int lane = 0; lane < Slice::kLanes; ++lane) rows[lane] = p.values + begins[slice.rows[lane]];
  T sums[Slice::kLanes];
  sum_rows<Kind>(slice.slots, rows, indices, x, sums);
  if (slice.row_count == Slice::kLanes && p.epilogue.beta == 0) {
    for (int lane = 0; lane < Slice::kLanes; ++lane) y[slice.rows[lane]] = p.epilogue.alpha * sums[lane];
  } else {
    for (int lane = 0; lane < slice.row_count; ++lane) p.epilogue.apply(sums[lane], y + slice.rows[lane]);
  }
}

template <class T, class I>
void multiply_windows_in_place(const RowProduct<T, I>& product, const SellPattern& a, Range windows) {
  constexpr std::int64_t kValuesPerLine = kLineBytes / sizeof(T);
  const RowProduct<T, I> p = product;  // A local copy cannot alias the output.
  const T* const x = p.b + a.base;
  const std::uint16_t* indices = a.indices.data() + a.windows[windows.begin].index;
  const Slice* slice = a.slices.data() + a.windows[windows.begin].slice;
  for (std::int64_t window = windows.begin; window < windows.end; ++window) {
    // A window reads its values out of order, so the next one's are fetched meanwhile, in order.
    const T* ahead = p.values + p.begins[a.windows[window + 1].row];
    for (const Slice* const end = a.slices.data() + a.windows[window + 1].slice; slice != end; ++slice) {
      const std::int64_t row = a.windows[window].row;
      if (slice->row_count > 1) {
        for (const T* const stop = ahead + slice->slots * slice->row_count; ahead < stop;
             ahead += kValuesPerLine)
          fetch_to_l2(ahead);
      }
      if (slice->columns == Columns::near) {
        multiply_slice<Columns::near>(p, row, *slice, indices, x + slice->origin);
      } else if (slice->columns == Columns::sliding) {
        multiply_slice<Columns::sliding>(p, row, *slice, indices, x + slice->origin);
      } else if (slice->columns == Columns::far) {
        multiply_slice<Columns::far>(p, row, *slice, indices, x + slice->origin);
      } else {
        multiply_slice<Columns::consecutive>(p, row, *slice, indices, x + slice->origin);
      }
      indices += slice->index_count();
    }
  }
}

void any_windows_in_place(AnyValueAndIndex<RowProduct> product, const SellPattern& a, Range windows) {
  std::visit(
      [&]<class T, class I>(const RowProduct<T, I>* typed) {
        if constexpr (!is_complex<T>) multiply_windows_in_place(*typed, a, windows);
      },
      product);
}

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gossamer::cpu {

HWY_EXPORT(any_windows_in_place);

void multiply_in_place(AnyValueAndIndex<RowProduct> product, const SellPattern& a, Range windows) {
  HWY_DYNAMIC_DISPATCH(any_windows_in_place)(product, a, windows);
}

}  // namespace gossamer::cpu
#endif
