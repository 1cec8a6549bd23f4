// The inner loops of SpMM.
#include "cpu/common/row_product.hpp"

#include <hwy/cache_control.h>

#include "cpu/common/prefetch.hpp"
#include "cpu/primitives/dense_transpose.hpp"
#include "cpu/spmm/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spmm/microkernel.cpp"
#include <hwy/foreach_target.h>

#include "cpu/common/complex_fragment-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

/// Out of their stored order, the processor cannot foresee where the next values of A and rows of C lie.
template <class T, class I>
HWY_INLINE void fetch_ahead(const RowProduct<T, I>& p, std::int64_t row, Range panel) {
  const auto fetch_all = [](const T* first, std::int64_t count) {
    const auto bytes = std::min<std::int64_t>(count * sizeof(T), kMaxFetchedBytes);
    for (std::int64_t at = 0; at < bytes; at += kLineBytes) fetch_to_l2(first, at);
    fetch_to_l2(first, bytes - 1);
  };
  if (row + kRowsFetchedAhead >= p.c.rows) return;
  const std::int64_t later = row + kRowsFetchedAhead;
  fetch_all(p.values + p.first_values[later], p.ends[later] - p.begins[later]);
  if (!p.bypasses_cache) fetch_all(p.c.data + p.outputs[later] * p.c.row_stride + panel.begin, panel.size());
}

struct PanelRows {
  /// The columns `panel` of the rows `rows`, into a row-major `output` that starts at the first of each.
  template <int Lanes, int Count, class T, class I>
  static HWY_NOINLINE std::int64_t run(const RowProduct<T, I>& product, Range rows, Range panel, T* output,
                                       std::int64_t stride) {
    const RowProduct<T, I> p = product;  // A local copy cannot alias the output.
    const T* const b = p.b + panel.begin;
    constexpr std::int64_t kBytes = sizeof(RealOf<T>) * Lanes * Count;
    constexpr std::int64_t kAhead = kLinesOfBFetchedAhead / ceil_div(kBytes, kLineBytes);
    const bool straddles = (reinterpret_cast<std::uintptr_t>(b) | p.b_stride * sizeof(T)) % kLineBytes != 0;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      if (p.outputs != nullptr) fetch_ahead(p, row, panel);
      std::int64_t k = p.begins[row];
      const std::int64_t end = p.ends[row];
      if (end - k > kLongestWholeRow) return row;
      const T* const values = p.values + (p.outputs != nullptr ? p.first_values[row] - k : 0);
      const auto add = [&](Sums<T, Lanes, Count>& sums, std::int64_t entry) HWY_ATTR {
        sums.add(conjugate_if(p.conjugated, values[entry]), b + p.columns[entry] * p.b_stride);
      };
      Sums<T, Lanes, Count> sums(panel.size());
      if (kBytes >= kLineBytes && p.fetches_b) {
        for (std::int64_t entry = k; entry < end; entry += kLineBytes / std::max(sizeof(T), sizeof(I))) {
          fetch_to_l2(p.columns + entry, kStreamLead);
          if (p.outputs == nullptr) fetch_to_l2(values + entry, kStreamLead);
        }
        for (const std::int64_t stop = std::min(end, p.entries_end - kAhead); k < stop; ++k) {
          const T* const later = b + p.columns[k + kAhead] * p.b_stride;
          for (std::int64_t at = 0; at < kBytes; at += kLineBytes) fetch_to_l2(later, at);
          if (straddles) fetch_to_l2(later + panel.size() - 1);
          add(sums, k);
        }
      } else if constexpr (Count <= 2 && !is_complex<T>) {
        // So few sums would wait on each other.
        if (end - k >= 16) {
          auto second = sums, third = sums, fourth = sums;
          for (; k + 4 <= end; k += 4) {
            add(sums, k);
            add(second, k + 1);
            add(third, k + 2);
            add(fourth, k + 3);
          }
          sums.add(second);
          third.add(fourth);
          sums.add(third);
        }
      }
      for (; k < end; ++k) add(sums, k);
      T* const to = p.outputs != nullptr ? p.c.data + p.outputs[row] * stride + panel.begin
                                         : output + (row - rows.begin) * stride;
      if constexpr (Lanes == kLanes<RealOf<T>> && !is_complex<T>) {
        if (p.bypasses_cache) {
          const hn::ScalableTag<T> tag;
          for (int v = 0; v < Count; ++v)
            hn::Stream(hn::Mul(hn::Set(tag, p.epilogue.alpha), sums.sums[v]), tag, to + sums.start(v));
          continue;
        }
      }
      sums.apply_epilogue(to, p.epilogue);
    }
    return rows.end;
  }
};

template <class T, class I>
std::int64_t multiply_column_panels(const RowProduct<T, I>& product, Range rows) {
  using Real = RealOf<T>;
  constexpr int kParts = is_complex<T> ? 2 : 1;
  constexpr int kMaxVectors = 8 / kParts;
  constexpr std::int64_t kPerVector = std::max(kLanes<Real> / kParts, 1);
  constexpr std::int64_t kMaxPanelWidth = kMaxVectors * kLanes<Real> / kParts;
  constexpr std::int64_t kTileSize = 16384 / sizeof(T);
  HWY_ALIGN Real storage[kTileSize * kParts];
  T* const tile = reinterpret_cast<T*>(storage);

  const DenseView<T>& c = product.c;
  const std::int64_t panels = ceil_div(c.cols, kMaxPanelWidth);
  const std::int64_t height = kTileSize / std::min(c.cols, kMaxPanelWidth) / 8 * 8;
  for (std::int64_t top = rows.begin; top < rows.end; top += height) {
    const std::int64_t bottom = std::min(top + height, rows.end);
    std::int64_t stop = bottom;
    for (std::int64_t part = 0; part < panels; ++part) {
      const Range vectors = part_of(ceil_div(c.cols, kPerVector), panels, part);
      const Range panel{vectors.begin * kPerVector, std::min(vectors.end * kPerVector, c.cols)};
      T* const corner = c.data + top * c.row_stride + panel.begin * c.column_stride;
      const bool is_column_major = c.column_stride != 1;
      if (is_column_major && product.epilogue.beta != T(0)) {
        transpose_dense(corner, c.column_stride, panel.size(), stop - top, tile, panel.size());
      }
      stop = with_fragment<PanelRows, kLanes<Real>, kMaxVectors>(
          panel.size() * kParts, product, Range{top, stop}, panel, is_column_major ? tile : corner,
          is_column_major ? panel.size() : c.row_stride);
      if (is_column_major)
        transpose_dense(tile, panel.size(), stop - top, panel.size(), corner, c.column_stride);
    }
    if (stop < bottom) return stop;
  }
  return rows.end;
}

std::int64_t any_multiply_column_panels(AnyValueAndIndex<RowProduct> product, Range rows) {
  return std::visit(
      [&](const auto* typed) {
        const std::int64_t stop = multiply_column_panels(*typed, rows);
        if (typed->bypasses_cache) hwy::FlushStream();
        return stop;
      },
      product);
}

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gossamer::cpu {

HWY_EXPORT(any_multiply_column_panels);

RowKernel spmm_microkernel() {
  return HWY_DYNAMIC_DISPATCH(any_multiply_column_panels);
}

}  // namespace gossamer::cpu
#endif
