// A round eliminates a set of pivots. With those first, A is [D F; E C] for a block-diagonal D. The
// prolongation P is [-D\F; I], and the Schur complement is [E C] P.
#pragma once

#include "portable/lu/pivots.hpp"

namespace gossamer::portable {

/// A step of Sinkhorn and Knopp's scaling: gives each row a 1-norm of 1.
template <class W>
struct Equilibrate {
  const int* columns;
  Elements<W> values;
  /// Null for ones.
  const double* column_scales;
  double* row_scales;
  bool scales_values;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const auto scaled = [&](int entry) {
      return times_real(column_scales != nullptr ? column_scales[columns[entry]] : 1, values[entry]);
    };
    const double reciprocal =
        1 / row.template reduce<double>([&](int entry) { return rough_modulus(scaled(entry)); }, Plus{});
    const double scale = is_bad_pivot(reciprocal) ? 1 : reciprocal;
    if (row.leads()) row_scales[row.index] = scale;
    if (scales_values) row.for_each([&](int entry) { values[entry] = times_real(scale, scaled(entry)); });
  }
};

/// to = scales from, in another precision. Null scales are ones.
template <class From, class To>
struct ScaleInDouble {
  const double* scales;
  Elements<const From> from;
  Elements<To> to;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    const auto wide = converted<Value<DoubleOf<From>>>(from[k]);
    to[k] = converted<Value<To>>(times_real(scales != nullptr ? scales[k] : 1, wide));
  }
};

/// Each array has counts at first, and then their offsets.
struct RoundLayout {
  // By row: its new number, and its entries in [E C] and in E
  int* new_rows;
  int* remaining;
  int* coupling;
  // By column: its new number, and its entries in P and in the inverse of D
  int* new_columns;
  int* prolongation;
  int* inverse;
};

struct CountRound {
  Election state;
  RoundLayout counts;
  /// By row: the entries in pivots' columns.
  int* taken;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const auto is_taken = [&](int entry) { return state.pivot_rows[state.columns[entry]] >= 0 ? 1 : 0; };
    const auto found = row.template reduce<int>(is_taken, Plus{});
    if (!row.leads()) return;
    const RowFate fate = state.fates[row.index];
    const bool is_kept = fate == RowFate::undecided || fate == RowFate::kept;
    taken[row.index] = found;
    counts.new_rows[row.index] = is_kept ? 1 : 0;
    counts.remaining[row.index] = is_kept ? row.end - row.begin : 0;
    counts.coupling[row.index] = is_kept ? found : 0;
  }
};

struct CountRoundColumns {
  const int* offsets;
  const int* pivot_rows;
  const int* taken;
  RoundLayout counts;

  GOSSAMER_PORTABLE void operator()(std::int64_t column) const {
    const int row = pivot_rows[column];
    counts.new_columns[column] = row < 0 ? 1 : 0;
    counts.prolongation[column] = row < 0 ? 1 : offsets[row + 1] - offsets[row] - taken[row];
    counts.inverse[column] = row < 0 ? 0 : taken[row];
  }
};

template <class W>
struct CsrOutput {
  int* offsets;
  int* columns;
  Elements<W> values;

  GOSSAMER_PORTABLE void append(int& place, int column, Value<W> value) const {
    columns[place] = column;
    values[place++] = value;
  }
};

/// Writes P and the inverse of D, whose offsets are complete.
template <class W>
struct WritePivotRows {
  Pattern<int> a;
  /// Those of InvertSupernode.
  Elements<const W> results;
  const int* pivot_rows;
  const int* new_columns;
  CsrOutput<W> prolongation;
  CsrOutput<W> inverse;

  GOSSAMER_PORTABLE void operator()(std::int64_t own) const {
    const int row = pivot_rows[own];
    int in_prolongation = prolongation.offsets[own];
    int in_inverse = inverse.offsets[own];
    if (row < 0) return prolongation.append(in_prolongation, new_columns[own], Value<W>{1});
    for (int entry = a.row_offsets[row]; entry < a.row_offsets[row + 1]; ++entry) {
      const int column = a.column_indices[entry];
      if (pivot_rows[column] >= 0) {
        inverse.append(in_inverse, pivot_rows[column], results[entry]);
      } else {
        prolongation.append(in_prolongation, new_columns[column], Value<W>{} - results[entry]);
      }
    }
  }
};

/// Writes [E C] and -E, and for each of their rows its old number and the new column of its diagonal.
template <class W>
struct WriteKeptRows {
  Pattern<int> a;
  Elements<const W> values;
  Election state;
  RoundLayout layout;
  CsrOutput<W> remaining;
  CsrOutput<W> coupling;
  int* old_rows;
  int* diagonals;

  GOSSAMER_PORTABLE void operator()(std::int64_t row) const {
    if (row == 0) remaining.offsets[0] = coupling.offsets[0] = 0;
    const int new_row = layout.new_rows[row];
    if (layout.new_rows[row + 1] == new_row) return;
    int in_remaining = layout.remaining[row];
    int in_coupling = layout.coupling[row];
    for (int entry = a.row_offsets[row]; entry < a.row_offsets[row + 1]; ++entry) {
      const int column = a.column_indices[entry];
      remaining.append(in_remaining, column, values[entry]);
      if (state.pivot_rows[column] >= 0) coupling.append(in_coupling, column, Value<W>{} - values[entry]);
    }
    remaining.offsets[new_row + 1] = in_remaining;
    coupling.offsets[new_row + 1] = in_coupling;
    old_rows[new_row] = static_cast<int>(row);
    const int diagonal = state.diagonals[row];
    diagonals[new_row] = diagonal >= 0 && state.pivot_rows[diagonal] < 0 ? layout.new_columns[diagonal] : -1;
  }
};

/// y = M x + added[sources]. Null sources are the rows' own numbers, and a negative one adds nothing.
template <class W>
struct SubstituteRound {
  const int* columns;
  Elements<const W> values;
  Elements<const W> x;
  Elements<W> y;
  Elements<const W> added = nullptr;
  const int* sources = nullptr;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const Value<W> product = row.product(columns, values.data, x.data);
    if (!row.leads()) return;
    const int source = sources != nullptr ? sources[row.index] : row.index;
    y[row.index] = added.data != nullptr && source >= 0 ? product + added[source] : product;
  }
};

}  // namespace gossamer::portable
