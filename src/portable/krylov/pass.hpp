// A fused pass reads and writes some vectors once, element by element, and adds up a few sums on the way. Its
// scalars stay in the back end's memory. A pass derives from Pass, and has these members:
//
//   begin()                  copies the scalars that it needs; false means that there is nothing to do
//   load(i)                  reads element i of each input, so that a GPU can have many loads in flight
//   apply(i, loaded, sums)   writes element i of each output, and adds to sums[k]
//   finish(sums)             runs once, after all the elements, if there are sums
#pragma once

#include <cstdint>
#include <limits>

#include "gossamer/convergence.hpp"
#include "portable/precision.hpp"
#include "portable/solve/arithmetic.hpp"

#ifdef __CUDA_ARCH__
#define GOSSAMER_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define GOSSAMER_UNROLL
#else
#define GOSSAMER_UNROLL _Pragma("GCC unroll 8")
#endif

namespace gossamer::portable {

/// Sums and scalars have double precision whatever the vectors have.
template <class V>
using Wide = std::conditional_t<is_complex<V>, Complex<double>, double>;

template <class V>
inline constexpr double kEpsilon = std::numeric_limits<RealOf<V>>::epsilon();

inline constexpr int kMaxPassSums = 8;

template <class V, int Sums = 0>
struct Pass {
  static_assert(Sums <= kMaxPassSums);
  using Value = V;
  using Sum = Wide<V>;
  static constexpr int kSums = Sums;
  /// A hint to start at the far end, which the pass before has left in the cache.
  static constexpr bool kBackward = false;
  /// Whether an element is so little work that several should be done side by side.
  static constexpr bool kUnrolled = true;

  GOSSAMER_PORTABLE bool begin() { return true; }
  /// Runs once if begin() is false.
  GOSSAMER_PORTABLE void skip() const {}
};

template <class V, int Count>
struct Loaded {
  V at[Count];
};

/// sum += conj(a) b
template <class V>
GOSSAMER_PORTABLE void add_dot(Wide<V>& sum, V a, V b) {
  sum = add_product(sum, conjugate(converted<Wide<V>>(a)), converted<Wide<V>>(b));
}

/// sum += |a|^2
template <class V>
GOSSAMER_PORTABLE void add_square(Wide<V>& sum, V a) {
  const auto wide = converted<Wide<V>>(a);
  if constexpr (is_complex<V>) {
    sum.re = add_product(add_product(sum.re, wide.re, wide.re), wide.im, wide.im);
  } else {
    sum = add_product(sum, wide, wide);
  }
}

template <class W>
GOSSAMER_PORTABLE double root_of(W squares) {
  return std::sqrt(real_part(squares));
}

GOSSAMER_PORTABLE inline double reciprocal_or_zero(double value) {
  return value == 0 ? 0 : 1 / value;
}

/// The host looks at least once in this many iterations.
inline constexpr int kMaxIterationsPerLook = 1024;

/// The convergence test. Once it has stopped, the iterations that are still queued change nothing.
struct Progress {
  bool running = true;
  Stop stop = Stop::converged;
  std::int64_t iterations = 0;
  std::int64_t patience = INT64_MAX;
  /// The last iteration that brought the residual 1% below `mark`, and so moved the mark.
  std::int64_t marked_iteration = 0;
  double mark = 0;
  double residual = 0;
  double target = 0;
  double ceiling = 0;
  /// The method works on the residual divided by this power of two, so that its squares stay in range.
  double unit = 1;
  /// Null, or a ring of kMaxIterationsPerLook residuals.
  double* history = nullptr;

  GOSSAMER_PORTABLE void halt(Stop cause) {
    running = false;
    stop = cause;
  }

  /// Halts unless it is finite and not zero.
  template <class W>
  GOSSAMER_PORTABLE bool can_divide_by(W divisor) {
    if (is_bad_pivot(divisor)) halt(is_finite(divisor) ? Stop::breakdown : Stop::not_finite);
    return running;
  }

  /// For a direction that A maps to zero, as far as rounding can tell. The matrix may only be badly scaled,
  /// so this is no reason to stop, but it is one not to wait long.
  GOSSAMER_PORTABLE void suspect_singular() {
    constexpr std::int64_t kLeastPatience = 200;
    const std::int64_t enough = iterations > kLeastPatience ? iterations : kLeastPatience;
    if (enough < patience) patience = enough;
  }

  /// `norm` is in units of `unit`.
  GOSSAMER_PORTABLE void end_iteration(double norm) {
    residual = norm * unit;
    if (history != nullptr) history[iterations % kMaxIterationsPerLook] = residual;
    ++iterations;
    if (residual < 0.99 * mark) {
      mark = residual;
      marked_iteration = iterations;
    }
    if (!is_finite(residual)) {
      halt(Stop::not_finite);
    } else if (residual <= target) {
      halt(Stop::converged);
    } else if (residual > ceiling) {
      halt(Stop::divergence);
    } else if (iterations - marked_iteration >= patience) {
      halt(Stop::stagnation);
    }
  }
};

}  // namespace gossamer::portable
