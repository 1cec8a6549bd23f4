// The one step of which a cycle is made, and the functors that find its weights.
#pragma once

#include "portable/multigrid/tuning.hpp"
#include "portable/row.hpp"
#include "portable/solve/arithmetic.hpp"

namespace gossamer::portable {

inline constexpr int kMaxSmootherDegree = 8;

struct StepWeights {
  double of_side;
  double of_product;
};

/// y = scale (kept + of_side side - of_product M x), cell by cell. Only M's arrays and x may not be null, and
/// y may be `kept`.
template <class Stored, class T>
struct CycleStep {
  static constexpr bool kIsLight = sizeof(T) <= sizeof(double) && sizeof(Stored) <= sizeof(double);

  const int* columns = nullptr;
  Elements<const Stored> values;
  Elements<const T> x;
  Elements<const T> side;
  Elements<const T> kept;
  Elements<const DoubleOf<T>> scale;
  DeviceScalar<StepWeights> weights{{1, 1}, nullptr};
  Elements<T> y;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    using V = Value<T>;
    // These loads are under way while the row's are.
    const V given = side.data != nullptr ? side[row.index] : V{};
    const V before = kept.data != nullptr ? kept[row.index] : V{};
    const V product = row.product(columns, values.data, x.data);
    if (!row.leads()) return;
    const StepWeights now = weights.get();
    const V result = before + (times_real(now.of_side, given) - times_real(now.of_product, product));
    y[row.index] = scale.data != nullptr ? converted<V>(scale[row.index]) * result : result;
  }
};

/// What a level needs to know of its matrix's spectrum.
struct LevelWeights {
  /// The damping of the Jacobi step that smooths the prolongation.
  double prolongation;
  /// Whether the matrix is far from Hermitian, as with strong convection. A polynomial would then amplify its
  /// complex eigenvalues, and a smoothed prolongation would give an unstable coarse matrix.
  bool is_skew;
  /// The first two steps from zero in one, or the first if there is no other.
  StepWeights opening;
  /// The smoother is these Richardson steps, in any order.
  StepWeights steps[kMaxSmootherDegree];
};

// The largest eigenvalue is estimated by Lanczos's method, in a form that needs no sum between two products:
// from the moments v^H (A - shift I)^k v of a random v (Gautschi, "Orthogonal Polynomials", 2004,
// section 2.1.7).

inline constexpr int kLanczosSteps = 8;
inline constexpr int kMoments = 2 * kLanczosSteps + 1;
/// After the moments comes the second one again, as v^H (N N v) in place of (N v)^H (N v). The two differ by
/// about twice the squared norm of v times the skew part of N.
inline constexpr int kMomentSums = kMoments + 1;
inline constexpr int kMomentChunk = 8192;

template <class W>
struct FillRandomly {
  Elements<W> to;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    to[k] = Value<W>{static_cast<double>(priority_of(static_cast<int>(k) + 1)) * 0x1p-31 - 1};
  }
};

/// A row of for_each_row() is one moment's sum over one chunk.
template <class W>
struct SumMoments {
  /// v and its kLanczosSteps products, one after the other.
  Elements<const W> powers;
  std::int64_t size;
  double* sums;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const int moment = row.index % kMomentSums;
    const std::int64_t first = std::int64_t{row.index / kMomentSums} * kMomentChunk;
    const Value<W>* const left = powers.data + (moment == kMoments ? 0 : moment / 2) * size + first;
    const Value<W>* const right = left + (moment == kMoments ? 2 : moment % 2) * size;
    const int length = size - first < kMomentChunk ? static_cast<int>(size - first) : kMomentChunk;
    const auto sum = row.over(0, length).template reduce<double>(
        [&](int k) { return real_part(conjugate(left[k]) * right[k]); }, Plus{});
    if (row.leads()) sums[row.index] = sum;
  }
};

/// For one row of for_each_row(), whose entries are the chunks.
struct ChooseWeights {
  const double* sums;
  double shift;
  int degree;
  bool is_chebyshev;
  LevelWeights* weights;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    using namespace multigrid_tuning;
    double moments[kMomentSums];
    for (int k = 0; k < kMomentSums; ++k)
      moments[k] =
          row.template reduce<double>([&](int chunk) { return sums[chunk * kMomentSums + k]; }, Plus{});
    if (!row.leads()) return;
    const bool is_skew = moments[2] - moments[kMoments] > 2 * kMaxSkewness * 4 * shift * shift * moments[0];
    const double radius = is_skew ? power_estimate(moments) : largest_eigenvalue(moments);
    weights->prolongation = kDamping / radius;
    weights->is_skew = is_skew;
    constexpr double kPi = 3.141592653589793;
    for (int k = 0; k < degree; ++k) {
      const double place = (1 + std::cos(kPi * (k + 0.5) / degree)) / 2;
      const double root = kEigenvalueMargin * radius * (kLowestSmoothed + (1 - kLowestSmoothed) * place);
      const double weight = !is_chebyshev ? 1 : is_skew ? kDamping / std::fmax(radius, 2.0) : 1 / root;
      weights->steps[k] = {weight, weight};
    }
    const double first = weights->steps[0].of_side;
    const double second = degree > 1 ? weights->steps[1].of_side : 0;
    weights->opening = {first + second, first * second};
  }

  /// The growth in the last product. It is at least the mean of the diagonal.
  GOSSAMER_PORTABLE double power_estimate(const double* moments) const {
    const double* const last = moments + kMoments - 3;
    const double growth = (last[2] + 2 * shift * last[1]) / last[0] + shift * shift;
    return growth > 4 * shift * shift ? std::sqrt(growth) : 2 * shift;
  }

  GOSSAMER_PORTABLE double largest_eigenvalue(const double* moments) const {
    double diagonal[kLanczosSteps];
    double squares_beside[kLanczosSteps];
    const int steps = tridiagonalize(moments, diagonal, squares_beside);
    const auto exceeds_all = [&](double value) {
      double pivot = 1;
      for (int k = 0; k < steps && pivot > 0; ++k)
        pivot = value - shift - diagonal[k] - squares_beside[k] / pivot;
      return pivot > 0;
    };
    // The power method's estimate brackets the search, which keeps it sane where A is not Hermitian.
    double below = power_estimate(moments);
    double above = 2 * below;
    for (int halvings = 0; halvings < 10; ++halvings) {
      const double middle = (below + above) / 2;
      (exceeds_all(middle) ? above : below) = middle;
    }
    return above;
  }

  /// Chebyshev's algorithm. Gives the number of rows before cancellation leaves too few digits.
  GOSSAMER_PORTABLE static int tridiagonalize(const double* moments, double* diagonal,
                                              double* squares_beside) {
    double table[2][kMoments] = {};
    for (int l = 0; l < kMoments; ++l) table[0][l] = moments[l];
    diagonal[0] = moments[1] / moments[0];
    squares_beside[0] = 0;
    for (int k = 1; k < kLanczosSteps; ++k) {
      const double* const previous = table[(k - 1) % 2];
      double* const next = table[k % 2];
      for (int l = k; l < kMoments - k; ++l)
        next[l] = previous[l + 1] - diagonal[k - 1] * previous[l] - squares_beside[k - 1] * next[l];
      if (!(next[k] > 1e-10 * moments[k + k])) return k;
      diagonal[k] = next[k + 1] / next[k] - previous[k] / previous[k - 1];
      squares_beside[k] = next[k] / previous[k - 1];
    }
    return kLanczosSteps;
  }
};

}  // namespace gossamer::portable
