#include "base/call_scope.hpp"
#include "gossamer/preconditioners.hpp"
#include "ops/convert/compaction.hpp"
#include "ops/for_each-inl.hpp"
#include "ops/for_each_row.hpp"
#include "ops/lu/lu.hpp"
#include "portable/lu/instantiate.hpp"

namespace gossamer::detail {
namespace {

using portable::lu_tuning::kPanelRows;

/// It stores every cell, row by row. The values are not initialised.
template <class W>
CsrMatrix<W, int> full_matrix(const Context& context, int rows, int cols) {
  Array<int> offsets(context, rows + 1);
  Array<int> columns(context, std::int64_t{rows} * cols);
  Array<W> values(context, columns.size());
  run_functor(context, offsets.size(), portable::Progression<int>{0, cols, offsets.data()});
  run_functor(context, columns.size(), portable::NumberDenseColumns{cols, columns.data()});
  return {rows, cols, std::move(offsets), std::move(columns), std::move(values)};
}

/// L and the unit triangle U together, with the columns in the order of their pivots.
template <class W>
CsrMatrix<W, int> factor(const Context& context, const CsrView<W, int>& a, int* pivot_columns,
                         int* pivot_rows) {
  const auto rows = static_cast<int>(a.rows);
  Array<W> cells(context, a.rows * a.cols);
  Array<W> upper(context, kPanelRows * a.cols);
  CsrMatrix<W, int> multipliers = full_matrix<W>(context, rows, kPanelRows);
  scatter_to_dense(context, a, row_major_view(cells.data(), a.rows, a.cols));
  copy_shifted<int>(context, nullptr, a.cols, -1, pivot_rows);
  portable::DensePanel<W> panel{cells.data(), a.cols, pivot_columns, pivot_rows, upper.data(), 0};
  for (; panel.first < rows; panel.first += kPanelRows) {
    poll_interrupt();
    const int end = std::min(panel.first + kPanelRows, rows);
    for (int row = panel.first; row < end; ++row) {
      for_each_row(context, {1, nullptr, a.cols}, portable::TakeDensePivot<W>{panel, row});
      for_each_row(context, {end - row - 1, nullptr, a.cols}, portable::UpdateDensePanel<W>{panel, row});
    }
    if (end == rows) break;
    CsrView<W, int> below = multipliers.view();
    below.rows = rows - end;
    below.nnz = below.rows * kPanelRows;
    run_functor(context, below.rows, portable::FindDenseMultipliers<W>{panel, multipliers.mutable_values()},
                kPanelRows * kPanelRows / 2);
    multiply(context, below, row_major_view(upper.data(), kPanelRows, a.cols),
             row_major_view(cells.data() + end * a.cols, below.rows, a.cols), {W(-1), W(1)});
  }
  CsrMatrix<W, int> factors = full_matrix<W>(context, rows, rows);
  run_functor(context, factors.nnz(),
              portable::OrderDenseFactors<W>{panel, a.rows, factors.mutable_values()});
  return factors;
}

}  // namespace

template <class W>
LuInverse<W> invert_densely(const Context& context, const CsrView<W, int>& a) {
  Array<int> pivot_columns(context, a.rows);
  auto pivot_rows = std::make_shared<Array<int>>(context, a.cols);
  const CsrMatrix<W, int> factors = factor(context, a, pivot_columns.data(), pivot_rows->data());
  const LinearOperator<W> triangles = invert_factors(context, lower(factors), upper(factors, Diagonal::unit));
  const auto apply = [triangles, pivot_rows](const Context& where, const W* b, W* x) {
    const Scratch<W> by_row(where.executor(), triangles.rows());
    triangles.definition().apply(where, b, by_row.data());
    for_each_row(
        where, {pivot_rows->size(), nullptr, 0},
        portable::SubstituteRound<W>{nullptr, nullptr, nullptr, x, by_row.data(), pivot_rows->data()});
  };
  return {LinearOperator<W>({a.cols, a.rows, apply}),
          {find_outside<int>(context, pivot_columns.data(), a.rows, 0, a.cols - 1) != kNotFound}};
}

template LuInverse<double> invert_densely(const Context&, const CsrView<double, int>&);
template LuInverse<std::complex<double>> invert_densely(const Context&,
                                                        const CsrView<std::complex<double>, int>&);

}  // namespace gossamer::detail
