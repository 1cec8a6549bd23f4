// A CSR matrix, as it is stored, times a vector.
#include "cpu/common/row_product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spmv/csr.cpp"
#include <hwy/foreach_target.h>

#include "cpu/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

/// How many entries one iteration of dot_in_lanes takes.
template <class T>
constexpr int kUnroll = is_complex<T> ? 2 : 8;

template <class T, class I>
HWY_INLINE T dot_in_lanes(const RowProduct<T, I>& p, const T* values, const I* columns, std::int64_t count) {
  constexpr int kWidth = kDotWidth<T>;
  const hn::CappedTag<T, kWidth> tag;
  hn::Vec<decltype(tag)> sums[kUnroll<T> / kWidth];
  for (auto& sum : sums) sum = hn::Zero(tag);
  for (const T* const end = values + count; values != end;) {
    fetch(values, kStreamLead);
    fetch(columns, kStreamLead / 2);
    for (auto& sum : sums) {
      sum = hn::MulAdd(hn::LoadU(tag, values),
                       collect(tag, [&](int lane) HWY_ATTR { return p.b + columns[lane]; }), sum);
      values += kWidth;
      columns += kWidth;
    }
  }
  for (int v = 1; v < kUnroll<T> / kWidth; ++v) sums[0] = hn::Add(sums[0], sums[v]);
  return sum_of_dot_lanes(tag, sums[0]);
}

/// The four products of real and imaginary parts are summed apart, and are combined at the end.
template <class Real, class I, class T = std::complex<Real>>
HWY_INLINE T dot_in_lanes(const RowProduct<std::complex<Real>, I>& p, const std::complex<Real>* values,
                          const I* columns, std::int64_t count) {
  constexpr int kWidth = std::min(kLanes<Real>, 4);
  if constexpr (kWidth == 1) {
    T sum{};
    for (std::int64_t k = 0; k < count; ++k)
      sum = multiply_add(conjugate_if(p.conjugated, values[k]), p.b[columns[k]], sum);
    return sum;
  } else {
    const hn::CappedTag<Real, kWidth> tag;
    auto straight = hn::Zero(tag);
    auto crossed = straight;
    for (std::int64_t k = 0; k < count; k += kWidth / 2) {
      fetch(values + k, kStreamLead);
      const auto factors = hn::LoadU(tag, reinterpret_cast<const Real*>(values + k));
      const auto inputs = collect<2>(
          tag, [&](int lane) HWY_ATTR { return reinterpret_cast<const Real*>(p.b + columns[k + lane]); });
      straight = hn::MulAdd(factors, inputs, straight);
      crossed = hn::MulAdd(factors, hn::Reverse2(tag, inputs), crossed);
    }
    Real s[4] = {};
    Real c[4] = {};
    hn::StoreU(straight, tag, s);
    hn::StoreU(crossed, tag, c);
    const Real sign = p.conjugated ? -1 : 1;
    return {(s[0] + s[2]) - sign * (s[1] + s[3]), (c[0] + c[2]) + sign * (c[1] + c[3])};
  }
}

template <class T, class I>
std::int64_t dot_rows(const RowProduct<T, I>& product, Range rows) {
  const RowProduct<T, I> p = product;  // A local copy cannot alias the output.
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    std::int64_t k = p.begins[row];
    const std::int64_t end = p.ends[row];
    T sum{};
    if (end - k >= kUnroll<T>) {
      if (end - k > kLongestWholeRow) return row;
      const std::int64_t count = (end - k) & -kUnroll<T>;
      sum = dot_in_lanes(p, p.values + k, p.columns + k, count);
      k += count;
    }
    fetch(p.values + k, kStreamLead);
    fetch(p.columns + k, kStreamLead / 2);
#pragma GCC unroll 8
    for (int rest = 1; rest < kUnroll<T>; ++rest, ++k) {
      if (k >= end) break;
      sum = multiply_add(conjugate_if(p.conjugated, p.values[k]), p.b[p.columns[k]], sum);
    }
    p.epilogue.apply(sum, &p.c.data[row]);
  }
  return rows.end;
}

std::int64_t any_dot_rows(AnyValueAndIndex<RowProduct> product, Range rows) {
  return std::visit([&](const auto* typed) { return dot_rows(*typed, rows); }, product);
}

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gossamer::cpu {
namespace {

HWY_EXPORT(any_dot_rows);

}  // namespace

RowKernel dot_kernel() {
  return HWY_DYNAMIC_DISPATCH(any_dot_rows);
}

}  // namespace gossamer::cpu
#endif
