// Arithmetic between values of different precisions, and between real and complex ones.
#pragma once

#include "base/scalar.hpp"

namespace gossamer::portable {

template <class T>
using DoubleOf = std::conditional_t<is_complex<T>, std::complex<double>, double>;
template <class T>
using FloatOf = std::conditional_t<is_complex<T>, std::complex<float>, float>;

/// To another precision.
template <class To, class From>
GOSSAMER_PORTABLE To converted(From value) {
  if constexpr (is_complex<From>) {
    return {static_cast<RealOf<To>>(value.re), static_cast<RealOf<To>>(value.im)};
  } else {
    return To{static_cast<RealOf<To>>(value)};
  }
}

template <class V>
GOSSAMER_PORTABLE V times_real(double factor, V value) {
  const auto real = static_cast<RealOf<V>>(factor);
  if constexpr (is_complex<V>) {
    return {real * value.re, real * value.im};
  } else {
    return real * value;
  }
}

template <class V>
GOSSAMER_PORTABLE RealOf<V> squared_modulus(V value) {
  if constexpr (is_complex<V>) {
    return value.re * value.re + value.im * value.im;
  } else {
    return value * value;
  }
}

}  // namespace gossamer::portable
