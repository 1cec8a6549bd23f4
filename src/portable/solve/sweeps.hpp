// Solves with factors whose rows fall into a few runs, or colours, within which none depends on another. A
// sweep takes one colour, in place on a vector that keeps the caller's numbering.
#pragma once

#include "portable/row.hpp"
#include "portable/solve/triangle.hpp"

namespace gossamer::portable {

template <class T, class I>
struct InspectTriangle {
  Dependencies<I> matrix;
  Elements<const T> values;
  bool unit_diagonal;
  /// Of the entries off the diagonal.
  int* counts;
  /// The column nearest to the diagonal among those, or one outside the matrix.
  int* nearest;
  Elements<T> reciprocals;
  /// Gets a row whose pivot has no usable reciprocal.
  PivotWord* unfit;

  GOSSAMER_PORTABLE void operator()(std::int64_t row) const {
    int count = 0;
    I closest = matrix.upper ? static_cast<I>(matrix.a.rows) : -1;
    Value<T> pivot{};
    for (I entry = matrix.begin(row), end = matrix.begin(row + 1); entry < end; ++entry) {
      const I column = matrix.column(entry);
      if (column == row) pivot = pivot + values[entry];
      if (!matrix.waits(row, column)) continue;
      ++count;
      if (matrix.upper ? column < closest : column > closest) closest = column;
    }
    if (unit_diagonal) pivot = Value<T>{1};
    if (!Divisor<Value<T>>(pivot).has_reciprocal()) report_pivot(unfit, row);
    counts[row] = count;
    nearest[row] = static_cast<int>(closest);
    reciprocals[row] = quotient(Value<T>{1}, pivot);
  }
};

/// Reports the first row that cannot have the colour of those from `first` up to it.
struct FindColorEnd {
  const int* nearest_below;
  const int* nearest_above;
  int first;
  PivotWord* end;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    const std::int64_t row = first + k;
    report_pivot(end, nearest_below[row] >= first ? row : nearest_above[row]);
  }
};

/// L U is (I + L') D (I + U'). This writes L' or U', with the caller's numbers for its columns.
template <class T, class I>
struct PackSweeps {
  Dependencies<I> matrix;
  Elements<const T> values;
  Elements<const T> reciprocals;
  const int* order;
  const int* offsets;
  int* columns;
  Elements<T> packed;
  /// Is multiplied by the row's reciprocal, unless it is null.
  Elements<T> scales;

  GOSSAMER_PORTABLE void operator()(std::int64_t row) const {
    int place = offsets[row];
    for (I entry = matrix.begin(row), end = matrix.begin(row + 1); entry < end; ++entry) {
      const I column = matrix.column(entry);
      if (!matrix.waits(row, column)) continue;
      columns[place] = order[column];
      packed[place++] = values[entry] * reciprocals[matrix.upper ? row : column];
    }
    if (scales.data != nullptr) scales[row] = scales[row] * reciprocals[row];
  }
};

/// y = y - M y at the rows of one colour. The scales, if any, multiply the first term or both.
template <class T>
struct Sweep {
  static constexpr bool kIsLight = sizeof(T) <= sizeof(double);

  const int* columns;
  Elements<const T> values;
  /// These two start at the colour's first row.
  const int* order;
  Elements<const T> scales;
  bool scales_product;
  Elements<T> y;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    // These loads are under way while the row's are.
    const int own = order[row.index];
    const Value<T> scale = scales.data != nullptr ? scales[row.index] : Value<T>{1};
    const Value<T> given = y[own];
    const Value<T> product = row.product(columns, values.data, y.data);
    if (!row.leads()) return;
    y[own] = scales.data == nullptr ? given - product
             : scales_product       ? scale * (given - product)
                                    : scale * given - product;
  }
};

}  // namespace gossamer::portable
