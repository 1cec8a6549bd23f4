// Norms, variances and counts, as reductions of portable/reductions.hpp.
#pragma once

#include "portable/reductions.hpp"

namespace gossamer::portable {

GOSSAMER_PORTABLE inline double squared_magnitude(double x) {
  return x * x;
}
GOSSAMER_PORTABLE inline double squared_magnitude(Complex<double> x) {
  return x.re * x.re + x.im * x.im;
}
GOSSAMER_PORTABLE inline double absolute(double x) {
  return ::fabs(x);
}
GOSSAMER_PORTABLE inline double absolute(Complex<double> x) {
  return ::hypot(x.re, x.im);
}

/// Within a factor of 2 of the magnitude, and NaN if any part is.
GOSSAMER_PORTABLE inline double rough_magnitude(double x) {
  return ::fabs(x);
}
GOSSAMER_PORTABLE inline double rough_magnitude(Complex<double> x) {
  return ::fabs(x.re) + ::fabs(x.im);
}

template <class W>
GOSSAMER_PORTABLE W magnified(W value, double factor) {
  if constexpr (is_complex<W>) {
    return {value.re * factor, value.im * factor};
  } else {
    return value * factor;
  }
}

/// The square of a float is far within the range of a double.
template <class V>
inline constexpr bool kIsSingle = std::is_same_v<RealOf<V>, float>;

/// The size of values that were first multiplied by `factor`, a power of two.
struct MagnifiedSize {
  double size;
  double factor;
};

/// Divides values by a norm, which itself need not be within their range.
template <class V, bool = kIsSingle<V>>
struct Normalizer {
  MagnifiedSize norm;

  static GOSSAMER_PORTABLE Normalizer of(MagnifiedSize norm) { return {norm}; }
  GOSSAMER_PORTABLE V operator()(V value) const { return divided(magnified(value, norm.factor), norm.size); }
};

/// A product in double is quicker than a quotient, and as good once it is rounded to float.
template <class V>
struct Normalizer<V, true> {
  double reciprocal;

  static GOSSAMER_PORTABLE Normalizer of(MagnifiedSize norm) { return {1 / norm.size}; }
  GOSSAMER_PORTABLE V operator()(V value) const {
    return with_precision<V>(magnified(with_precision<Wide<V>>(value), reciprocal));
  }
};

enum class Measure : std::uint8_t { l1, l2, max, nonzeros, variance, deviation };

/// The reductions whose result is a size. As in Blue's algorithm for the 2-norm, huge and tiny doubles are
/// brought towards 1 and summed apart, so that no square overflows or underflows.
template <class V>
struct MeasureOfCells {
  struct SizesByRange {
    double ordinary;
    double huge;
    double tiny;
  };
  using State = std::conditional_t<kIsSingle<V>, double, SizesByRange>;

  const V* values;
  Measure measure;
  // For the variance and the deviation.
  const Wide<V>* means = nullptr;
  double cells = 0;
  double divisor = 1;
  // One of these is given.
  RealOf<V>* results = nullptr;
  Normalizer<V>* normalizers = nullptr;
  std::int64_t* counts = nullptr;

  bool needs_count() const { return means != nullptr; }
  GOSSAMER_PORTABLE State identity() const { return {}; }
  GOSSAMER_PORTABLE State merge(State a, State b) const {
    if constexpr (kIsSingle<V>) {
      return join(a, b);
    } else {
      return {join(a.ordinary, b.ordinary), join(a.huge, b.huge), join(a.tiny, b.tiny)};
    }
  }
  GOSSAMER_PORTABLE State add(State sizes, std::int64_t segment, std::int64_t entry) const {
    const auto x = with_precision<Wide<V>>(values[entry]);
    return include(sizes, means != nullptr ? x - means[segment] : x, 1);
  }
  GOSSAMER_PORTABLE void finish(std::int64_t segment, State sizes, std::int64_t, std::int64_t count) const {
    const double absent = cells - static_cast<double>(count);
    if (means != nullptr && absent > 0) sizes = include(sizes, means[segment], absent);
    auto [size, factor] = total(sizes);
    if (means != nullptr) size /= divisor;
    if (measure == Measure::l2 || measure == Measure::deviation) size = ::sqrt(size);
    if (counts != nullptr) {
      counts[segment] = static_cast<std::int64_t>(size);
    } else if (normalizers != nullptr) {
      normalizers[segment] = Normalizer<V>::of({size == 0 ? 1 : size, factor});
    } else {
      if (factor != 1) size = measure == Measure::variance ? size / factor / factor : size / factor;
      results[segment] = static_cast<RealOf<V>>(size);
    }
  }

 private:
  static constexpr double kMaxOrdinary = 0x1p450;
  static constexpr double kMinOrdinary = 0x1p-450;
  static constexpr double kUp = 0x1p600;
  static constexpr double kDown = 0x1p-600;

  GOSSAMER_PORTABLE bool adds_squares() const { return measure == Measure::l2 || means != nullptr; }

  GOSSAMER_PORTABLE double join(double a, double b) const {
    if (measure != Measure::max) return a + b;
    return b > a || std::isnan(b) ? b : a;
  }

  /// Only a square comes more than once.
  GOSSAMER_PORTABLE double with_cell(double size, Wide<V> x, double times) const {
    if (adds_squares()) return size + times * squared_magnitude(x);
    if (measure == Measure::nonzeros) return size + static_cast<double>(!(x == Wide<V>{}));
    return join(size, absolute(x));
  }

  GOSSAMER_PORTABLE State include(State sizes, Wide<V> x, double times) const {
    if constexpr (kIsSingle<V>) {
      return with_cell(sizes, x, times);
    } else {
      const double size = rough_magnitude(x);
      // One branch, which stored zeros do not make unpredictable.
      const bool is_extreme = (size > kMaxOrdinary) | ((size < kMinOrdinary) & (size > 0));
      if (!is_extreme || measure == Measure::nonzeros) [[likely]] {
        sizes.ordinary = with_cell(sizes.ordinary, x, times);
      } else if (size > 1) {
        sizes.huge = with_cell(sizes.huge, magnified(x, kDown), times);
      } else {
        sizes.tiny = with_cell(sizes.tiny, magnified(x, kUp), times);
      }
      return sizes;
    }
  }

  /// In the greatest range that has a cell.
  GOSSAMER_PORTABLE MagnifiedSize total(State sizes) const {
    if constexpr (kIsSingle<V>) {
      return {sizes, 1};
    } else {
      const double again = adds_squares() ? kDown : 1;
      if (sizes.huge != 0) return {join(sizes.huge, sizes.ordinary * kDown * again), kDown};
      if (sizes.ordinary != 0) return {join(sizes.ordinary, sizes.tiny * kDown * again), 1};
      return {sizes.tiny, sizes.tiny != 0 ? kUp : 1};
    }
  }
};

}  // namespace gossamer::portable

/// Calls INSTANTIATE with each reduction that needs no order among a segment's entries.
#define GOSSAMER_UNORDERED_REDUCTIONS(INSTANTIATE, V) \
  INSTANTIATE(portable::SumOfCells<V>)                \
  INSTANTIATE(portable::MeasureOfCells<V>) INSTANTIATE(portable::ExtremeOfCells<V>)
#define GOSSAMER_REDUCTIONS(INSTANTIATE, V) \
  GOSSAMER_UNORDERED_REDUCTIONS(INSTANTIATE, V) INSTANTIATE(portable::PositionOfExtreme<V>)
#define GOSSAMER_FOR_EACH_REDUCTION(LIST, INSTANTIATE) \
  LIST(INSTANTIATE, float)                             \
  LIST(INSTANTIATE, double) LIST(INSTANTIATE, Complex<float>) LIST(INSTANTIATE, Complex<double>)
