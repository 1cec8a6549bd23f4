// The functors of the set-up that compute with a level's values. W is double or complex double.
//
// A level's matrix is scaled on both sides to a diagonal of ones. Its smoother then needs no division, and
// its values fit a float whatever the range of the caller's. The near-null space is row-major, `width` to a
// row.
#pragma once

#include "portable/multigrid/aggregation.hpp"
#include "portable/multigrid/smoothing.hpp"

namespace gossamer::portable {

/// Copies the caller's offsets and entries, as many as there are of either.
template <class T, class I>
struct ImportMatrix {
  Pattern<I> a;
  Elements<const T> from;
  int* offsets;
  int* columns;
  Elements<DoubleOf<T>> values;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    if (k <= a.rows) offsets[k] = a.nnz > 0 ? static_cast<int>(a.row_offsets[k] - a.base) : 0;
    if (k >= a.nnz) return;
    columns[k] = static_cast<int>(a.column_indices[k] - a.base);
    values[k] = converted<Value<DoubleOf<T>>>(from[k]);
  }
};

/// Without a given near-null space, column k is 1 at the k-th unknown of each node.
template <class T>
struct ImportNearNullSpace {
  Cells<const T> given;
  bool conjugated;
  int width;
  Elements<DoubleOf<T>> to;
  PivotWord* not_finite;

  GOSSAMER_PORTABLE void operator()(std::int64_t row) const {
    using V = Value<DoubleOf<T>>;
    for (int k = 0; k < width; ++k) {
      V value{width == 1 || row % width == k ? 1.0 : 0.0};
      if (given.elements.data != nullptr) value = converted<V>(conjugate_if(conjugated, given.at(row, k)));
      if (!is_finite(value)) report_pivot(not_finite, row);
      to[row * width + k] = value;
    }
  }
};

/// The first row with each fault.
struct RowFaults {
  PivotWord not_canonical;
  PivotWord other_pattern;
  PivotWord not_finite;
  PivotWord no_diagonal;
};

template <class W>
struct InspectRow {
  const int* columns;
  Elements<const W> values;
  /// What the pattern should be, unless its offsets are null.
  Pattern<int> expected;
  RowFaults* faults;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    enum : unsigned { kDescends = 1, kDiffers = 2, kNotFinite = 4, kOnDiagonal = 8, kBeside = 16 };
    const bool compares = expected.row_offsets != nullptr;
    const bool same_span = compares && expected.row_offsets[row.index] == row.begin &&
                           expected.row_offsets[row.index + 1] == row.end;
    const auto found = row.template reduce<unsigned>(
        [&](int entry) {
          const int column = columns[entry];
          unsigned flags = is_finite(values[entry]) ? 0U : kNotFinite;
          if (entry > row.begin && column <= columns[entry - 1]) flags |= kDescends;
          if (same_span && column != expected.column_indices[entry]) flags |= kDiffers;
          if (!(values[entry] == Value<W>{})) flags |= column == row.index ? kOnDiagonal : kBeside;
          return flags;
        },
        [](unsigned a, unsigned b) { return a | b; });
    if (!row.leads()) return;
    if ((found & kDescends) != 0) report_pivot(&faults->not_canonical, row.index);
    if ((found & kDiffers) != 0 || compares != same_span) report_pivot(&faults->other_pattern, row.index);
    if ((found & kNotFinite) != 0) report_pivot(&faults->not_finite, row.index);
    if ((found & (kOnDiagonal | kBeside)) == kBeside) report_pivot(&faults->no_diagonal, row.index);
  }
};

/// Finds the factors of each row and column, and carries the near-null space and the noise over to the scaled
/// matrix. A row's noise is the size that rounding errors may have on its diagonal.
template <class W>
struct FindScales {
  const int* columns;
  Elements<const W> values;
  /// The sum of a row's magnitudes stands in for that of its diagonal entry.
  bool by_sums;
  /// On the finest level, the noise of every scaled row. On the others it is 0, and `noise` is read first.
  double first_noise;
  double* noise;
  int width;
  Elements<W> near_null_space;
  Elements<W> of_row;
  Elements<W> of_column;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    using V = Value<W>;
    const V diagonal = row.template reduce<V>(
        [&](int entry) { return columns[entry] == row.index ? values[entry] : V{}; }, Plus{});
    const double sum =
        by_sums ? row.template reduce<double>([&](int entry) { return modulus(values[entry]); }, Plus{}) : 0;
    if (!row.leads()) return;
    const bool is_finest = first_noise > 0;
    const double own = modulus(diagonal);
    // A coarse row of mere noise is a whole component of a singular matrix, and is cut off.
    const bool is_null = own <= (is_finest ? 0 : noise[row.index]);
    const double size = is_null ? 1 : by_sums ? sum : own;
    const double root = std::sqrt(size);
    const double factor = is_null && !is_finest ? 0 : 1 / root;
    of_column[row.index] = V{factor};
    of_row[row.index] = is_null ? V{factor} : times_real(factor, quotient(conjugate(diagonal), V{own}));
    noise[row.index] = is_finest ? first_noise : is_null ? 0 : noise[row.index] / size;
    for (int k = 0; k < width; ++k) {
      V& value = near_null_space[std::int64_t{row.index} * width + k];
      value = is_null ? V{} : times_real(root, value);
    }
  }
};

/// Multiplies each entry by the factors of its row and column, either of which may be null, and gives it in
/// both precisions.
template <class W>
struct ScaleEntries {
  const int* columns;
  Elements<const W> of_row;
  Elements<const W> of_column;
  Elements<W> values;
  Elements<FloatOf<W>> narrowed;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    using V = Value<W>;
    const V own = of_row.data != nullptr ? of_row[row.index] : V{1};
    row.for_each([&](int entry) {
      // The factors are multiplied first, so that a Hermitian matrix stays exactly so.
      const V value = (of_column.data != nullptr ? own * of_column[columns[entry]] : own) * values[entry];
      values[entry] = value;
      narrowed[entry] = converted<Value<FloatOf<W>>>(value);
    });
  }
};

/// Reports a row in which the near-null vector is clearly less than its neighbours make it. That does not
/// happen to a vector of ones in diffusion, whatever the boundary, unless the rows and columns have been
/// scaled.
template <class W>
struct ReportRoughVector {
  const int* columns;
  Elements<const FloatOf<W>> values;
  Elements<const W> near_null_vector;
  PivotWord* rough;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const Value<W> own = near_null_vector[row.index];
    const double excess =
        -real_part(conjugate(own) * row.product(columns, values.data, near_null_vector.data));
    if (row.leads() && excess > multigrid_tuning::kMaxRoughness * squared_modulus(own))
      report_pivot(rough, row.index);
  }
};

/// With one unknown to a node, an entry is as strong as it pulls the near-null vector together: for a vector
/// of ones, as it is negative. A row that its diagonal dominates, as a penalty does, has no strength.
template <class W>
struct MeasureEntries {
  const int* columns;
  Elements<const FloatOf<W>> values;
  Elements<const W> near_null_vector;
  float* strengths;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    using V = Value<W>;
    const auto direction = [&](int node) {
      const V value = near_null_vector[node];
      if constexpr (is_complex<W>) {
        return value == V{} ? V{1} : times_real(1 / modulus(value), value);
      } else {
        return value < 0 ? -1.0 : 1.0;
      }
    };
    const V own = conjugate(direction(row.index));
    double beside = 0;
    row.for_each([&](int entry) {
      const int other = columns[entry];
      const double pull = -real_part(own * converted<V>(values[entry]) * direction(other));
      strengths[entry] = pull > 0 ? static_cast<float>(pull) : 0;
      beside += pull > 0 ? pull * rough_modulus(near_null_vector[other]) : 0;
    });
    if (row.combine(beside, Plus{}) <
        multigrid_tuning::kMinCoupling * rough_modulus(near_null_vector[row.index]))
      row.for_each([&](int entry) { strengths[entry] = 0; });
  }
};

/// With several, each entry adds its square to that of its two nodes. This lists the terms, and the offsets
/// of the nodes' rows.
template <class W>
struct ListBlockSquares {
  Pattern<int> a;
  Elements<const FloatOf<W>> values;
  int block_size;
  int* offsets;
  int* nodes;
  float* squares;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    if (k * block_size <= a.rows) offsets[k] = a.row_offsets[k * block_size];
    if (k >= a.nnz) return;
    nodes[k] = a.column_indices[k] / block_size;
    squares[k] = squared_modulus(values[k]);
  }
};

/// The QR factorisation of an aggregate's rows of the near-null space, by Gram-Schmidt with a second pass. Q
/// is the tentative prolongation, and R the next level's near-null space. A column that depends on the others
/// becomes 0.
///
/// A row of for_each_row() is a row of the transpose of Q's pattern, of which each aggregate has `width`.
template <class W>
struct Orthonormalize {
  const int* rows;
  /// The place in Q of each entry of its transpose.
  const int* sources;
  int width;
  Elements<const W> fine;
  Elements<W> q;
  Elements<W> coarse;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& members) const {
    using V = Value<W>;
    if (members.index % width != 0) return;
    // A lane reads only the cells that it has written.
    const auto cell = [&](int member, int k) -> V& { return q[sources[member] + k]; };
    const auto dot = [&](int j, int k) {
      V sum{};
      members.for_each([&](int member) { sum = sum + conjugate(cell(member, j)) * cell(member, k); });
      return members.combine(sum, Plus{});
    };
    V* const r = coarse.data + std::int64_t{members.index} * width;
    for (int k = 0; k < width; ++k) {
      members.for_each([&](int member) { cell(member, k) = fine[std::int64_t{rows[member]} * width + k]; });
      for (int j = 0; j < width && members.leads(); ++j) r[j * width + k] = V{};
      const double before = real_part(dot(k, k));
      for (int iteration = 0; iteration < 2 * k; ++iteration) {
        const int j = iteration % k;
        const V share = dot(j, k);
        members.for_each([&](int member) { cell(member, k) = cell(member, k) - share * cell(member, j); });
        if (members.leads()) r[j * width + k] = r[j * width + k] + share;
      }
      const double after = real_part(dot(k, k));
      const double length = after > 1e-20 * before ? std::sqrt(after) : 0;
      const double factor = length > 0 ? 1 / length : 0;
      members.for_each([&](int member) { cell(member, k) = times_real(factor, cell(member, k)); });
      if (members.leads()) r[k * width + k] = V{length};
    }
  }
};

/// The values of S = I - weight A on the pattern of `links`, so that a weak entry adds to the diagonal. A row
/// whose links have all been cut is that of I.
template <class W>
struct WriteJacobiStep {
  const int* columns;
  const int* links;
  Elements<const W> values;
  const LevelWeights* weights;
  /// If given, each entry is first multiplied by this at its column. S times a vector of ones is then
  /// (I - weight A) times this vector, whichever entries are weak.
  Elements<const W> near_null_vector;
  Elements<W> to;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    using V = Value<W>;
    const auto linked =
        row.template reduce<int>([&](int entry) { return links[entry] != row.index ? 1 : 0; }, Greater{});
    const double weight = linked != 0 || row.end - row.begin == 1 ? weights->prolongation : 0;
    row.for_each([&](int entry) {
      const int column = columns[entry];
      const V value = V{column == row.index ? 1.0 : 0.0} - times_real(weight, values[entry]);
      to[entry] = near_null_vector.data != nullptr ? value * near_null_vector[column] : value;
    });
  }
};

/// Fills the restriction with the conjugates of the prolongation's values, and restricts the noise.
template <class W>
struct WriteRestriction {
  const int* columns;
  const int* sources;
  Elements<const W> prolongation;
  const double* fine_noise;
  Elements<W> to;
  double* coarse_noise;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    double noise = 0;
    row.for_each([&](int entry) {
      const Value<W> value = prolongation[sources[entry]];
      to[entry] = conjugate(value);
      noise += squared_modulus(value) * fine_noise[columns[entry]];
    });
    noise = row.combine(noise, Plus{});
    if (row.leads()) coarse_noise[row.index] = noise;
  }
};

}  // namespace gossamer::portable
