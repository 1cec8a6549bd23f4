// Crout's LU of a dense, row-major matrix, by panels of rows. Each row takes its largest free column for its
// pivot, or none if it depends on the rows above. Columns stay in place until the end.
#pragma once

#include "portable/lu/pivots.hpp"

namespace gossamer::portable {

template <class W>
struct DensePanel {
  Elements<W> cells;
  std::int64_t cols;
  /// By row, and by column. Either is -1 where there is no pivot.
  int* pivot_columns;
  int* pivot_rows;
  /// The panel's rows of U, with zeros in every column that was taken by then.
  Elements<W> upper;
  int first;

  GOSSAMER_PORTABLE Value<W>* row(std::int64_t number) const { return cells.data + number * cols; }
  GOSSAMER_PORTABLE Value<W>* upper_row(int number) const { return upper.data + (number - first) * cols; }
};

template <class W>
struct TakeDensePivot {
  DensePanel<W> panel;
  int number;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    Value<W>* const own = panel.row(number);
    const auto candidate = [&](int column) {
      return Candidate{Greater{}(0.0, panel.pivot_rows[column] < 0 ? rough_modulus(own[column]) : 0), column};
    };
    const auto best = row.template reduce<Candidate>(candidate, Better{});
    const int pivot = best.merit > lu_tuning::kNegligible ? best.place : -1;
    const Value<W> reciprocal = pivot >= 0 ? quotient(Value<W>{1}, own[pivot]) : Value<W>{};
    row.for_each([&](int column) {
      if (column == pivot) panel.pivot_rows[column] = number;
      const bool is_free = panel.pivot_rows[column] < 0;
      if (is_free) own[column] = own[column] * reciprocal;
      panel.upper_row(number)[column] = is_free ? own[column] : Value<W>{};
    });
    if (row.leads()) panel.pivot_columns[number] = pivot;
  }
};

/// Eliminates one pivot from the panel's later rows.
template <class W>
struct UpdateDensePanel {
  DensePanel<W> panel;
  int number;

  template <class Group>
  GOSSAMER_IN_GROUP void operator()(const Row<Group>& row) const {
    const int pivot = panel.pivot_columns[number];
    if (pivot < 0) return;
    Value<W>* const own = panel.row(number + 1 + row.index);
    const Value<W>* const upper = panel.upper_row(number);
    const Value<W> multiplier = own[pivot];
    row.sync();
    row.for_each([&](int column) { own[column] = own[column] - multiplier * upper[column]; });
  }
};

/// For each row below the panel, the multiples of the panel's rows of U that it will lose.
template <class W>
struct FindDenseMultipliers {
  DensePanel<W> panel;
  Elements<W> multipliers;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    using lu_tuning::kPanelRows;
    const Value<W>* const own = panel.row(panel.first + kPanelRows + k);
    Value<W>* const found = multipliers.data + k * kPanelRows;
    for (int done = 0; done < kPanelRows; ++done) {
      const int pivot = panel.pivot_columns[panel.first + done];
      Value<W> left = pivot >= 0 ? own[pivot] : Value<W>{};
      for (int before = 0; pivot >= 0 && before < done; ++before)
        left = left - found[before] * panel.upper_row(panel.first + before)[pivot];
      found[done] = left;
    }
  }
};

/// Puts each pivot on the diagonal. A row without one gets a column of the identity.
template <class W>
struct OrderDenseFactors {
  DensePanel<W> panel;
  std::int64_t rows;
  Elements<W> factors;

  GOSSAMER_PORTABLE void operator()(std::int64_t cell) const {
    const std::int64_t row = cell / rows;
    const int pivot = panel.pivot_columns[cell % rows];
    factors[cell] = pivot >= 0 ? panel.row(row)[pivot] : Value<W>{row == cell % rows ? 1.0 : 0.0};
  }
};

/// The columns of a CSR matrix that stores every cell.
struct NumberDenseColumns {
  std::int64_t cols;
  int* columns;

  GOSSAMER_PORTABLE void operator()(std::int64_t cell) const {
    columns[cell] = static_cast<int>(cell % cols);
  }
};

}  // namespace gossamer::portable
