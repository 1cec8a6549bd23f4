// Gaussian elimination in rounds. Each elects many pivots, and forms their Schur complement by one SpGEMM.
// Once that has filled in, a dense LU takes the rest. So all of it runs on the back end, with no ordering
// first.
#include "ops/lu/lu.hpp"

#include "base/call_scope.hpp"
#include "base/type_lists.hpp"
#include "gossamer/convert.hpp"
#include "gossamer/restructure.hpp"
#include "ops/for_each-inl.hpp"
#include "ops/for_each_row.hpp"
#include "ops/lu/round.hpp"
#include "ops/solve/ordering.hpp"
#include "portable/lu/instantiate.hpp"

namespace gossamer::detail {
namespace {

using namespace portable::lu_tuning;
using lu::Matrix;
using portable::DoubleOf;

template <class W>
portable::Rows rows_of(const Matrix<W>& a) {
  return portable::Rows::of(pattern_of(a.view()));
}

/// M x + added[sources], as portable::SubstituteRound has it.
template <class W>
Array<W> substitute(const Context& context, const Matrix<W>& m, const Array<W>& x, const W* added = nullptr,
                    const int* sources = nullptr) {
  Array<W> y(context, m.rows());
  for_each_row(context, rows_of(m),
               portable::SubstituteRound<W>{m.column_indices().data(), m.values().data(), x.data(), y.data(),
                                            added, sources});
  return y;
}

/// In multiplications of the dense LU. It takes the pivots' rows to be of one length.
template <class W>
double cost_of(const lu::Split<W>& split) {
  const Matrix<W>& p = split.round.prolongation;
  const auto pivots = static_cast<double>(std::max<std::int64_t>(p.rows() - p.cols(), 1));
  const double products =
      static_cast<double>(split.round.coupling.nnz()) * static_cast<double>(p.nnz() - p.cols()) / pivots;
  return kCostPerEntry * static_cast<double>(split.remaining.nnz()) + kCostPerProduct * products;
}

template <class W>
class Factors {
 public:
  Factors(const Context& context, std::int64_t rows)
      : row_scales(context, rows), column_scales(context, rows) {}

  /// False if the matrix is too large.
  bool factor(const Context& context, Matrix<W> given, bool may_drop) {
    const std::int64_t given_entries = given.nnz();
    equilibrate(context, given);
    lu::Remainder<W> remainder{std::move(given), {context, row_scales.size()}};
    const Matrix<W>& a = remainder.a;
    run_functor(context, a.rows(), portable::Progression<int>{0, 1, remainder.diagonals.data()});
    double budget = std::max(kMaxCost, kMaxCostPerEntry * static_cast<double>(given_entries));
    std::int64_t entries_left = std::clamp(kMaxFill * given_entries, kMaxEntries, kMaxIndexedEntries);
    while (a.rows() > 0) {
      poll_interrupt();
      lu::Split<W> split = lu::split_at_pivots(context, remainder);
      const double cost = cost_of(split);
      const double cost_per_row = cost / static_cast<double>(a.rows() - split.remaining.rows());
      const std::int64_t cells = a.rows() * a.cols();
      const bool fits = cells <= kMaxDenseRows * kMaxDenseRows;
      if (fits && cost_per_row > static_cast<double>(cells)) break;
      // Later rows seldom cost less.
      const double needed = std::max(cost, cost_per_row * static_cast<double>(a.rows() - kMaxDenseRows));
      entries_left -= split.round.nnz();
      auto next = needed <= budget ? lu::schur_complement(context, split, entries_left) : std::nullopt;
      if (!next && !fits) return false;
      if (!next) break;
      budget -= cost;
      has_dropped = has_dropped || (may_drop && next->nnz() > kMaxGrowth * given_entries + kFreeEntries);
      if (has_dropped) next = gossamer::prune(context, *next, kDropTolerance);
      remainder = {std::move(*next), std::move(split.diagonals)};
      rounds_.push_back(std::move(split.round));
    }
    is_singular = a.rows() < a.cols();
    if (a.rows() == 0) return true;
    LuInverse<W> dense = invert_densely(context, a.view());
    is_singular = is_singular || dense.findings.is_singular;
    tail_ = std::move(dense.inverse);
    return true;
  }

  /// For the equilibrated matrix.
  Array<W> solve(const Context& context, Array<W> b) const {
    std::vector<Array<W>> at_pivots;
    for (const lu::Round<W>& round : rounds_) {
      at_pivots.push_back(substitute(context, round.inverse, b));
      b = substitute(context, round.coupling, at_pivots.back(), b.data(), round.old_rows.data());
    }
    Array<W> x(context, tail_ ? tail_->rows() : rounds_.back().prolongation.cols());
    if (tail_) {
      tail_->definition().apply(context, b.data(), x.data());
    } else {
      run_functor(context, x.size(), portable::Fill<W>{Scalar<W>(0), x.data()});
    }
    for (std::size_t depth = rounds_.size(); depth-- > 0;)
      x = substitute(context, rounds_[depth].prolongation, x, at_pivots[depth].data());
    return x;
  }

  Array<double> row_scales;
  Array<double> column_scales;
  bool has_dropped = false;
  bool is_singular = false;

 private:
  void equilibrate(const Context& context, Matrix<W>& a) {
    Matrix<W> transpose = gossamer::to_csr(context, transposed(a));
    const auto sweep = [&](Matrix<W>& m, const double* given, Array<double>& found, bool is_last) {
      for_each_row(context, rows_of(m),
                   portable::Equilibrate<W>{m.column_indices().data(), m.mutable_values(), given,
                                            found.data(), is_last});
    };
    sweep(a, nullptr, row_scales, false);
    for (int count = 1; count <= kEquilibrationSweeps; ++count) {
      sweep(transpose, row_scales.data(), column_scales, false);
      sweep(a, column_scales.data(), row_scales, count == kEquilibrationSweeps);
    }
  }

  std::vector<lu::Round<W>> rounds_;
  std::optional<LinearOperator<W>> tail_;
};

/// A canonical copy.
template <class T, class I>
Matrix<DoubleOf<T>> in_double(const Context& context, const CsrView<T, I>& given) {
  const CsrMatrix<T, I> a = gossamer::sum_duplicates(context, given);
  Array<DoubleOf<T>> values(context, a.nnz());
  run_functor(context, a.nnz(),
              portable::ScaleInDouble<T, DoubleOf<T>>{nullptr, a.values().data(), values.data()});
  return {a.rows(), a.cols(), converted_indices<int>(context, a.row_offsets().data(), a.rows() + 1),
          converted_indices<int>(context, a.column_indices().data(), a.nnz()), std::move(values)};
}

}  // namespace

template <class T, class I>
std::optional<LuInverse<T>> invert_by_lu(const Context& context, const CsrView<T, I>& a, bool may_drop) {
  using W = DoubleOf<T>;
  const std::int64_t rows = a.rows;
  if (std::max(rows, a.nnz) > kMaxIndexedEntries / 2) return std::nullopt;
  const auto factors = std::make_shared<Factors<W>>(context, rows);
  if (!factors->factor(context, in_double(context, a), may_drop)) return std::nullopt;
  const auto apply = [factors, rows](const Context& where, const T* b, T* x) {
    Array<W> scaled(where, rows);
    run_functor(where, rows, portable::ScaleInDouble<T, W>{factors->row_scales.data(), b, scaled.data()});
    const Array<W> solution = factors->solve(where, std::move(scaled));
    run_functor(where, rows,
                portable::ScaleInDouble<W, T>{factors->column_scales.data(), solution.data(), x});
  };
  return LuInverse<T>{LinearOperator<T>({rows, rows, apply}), {factors->is_singular, factors->has_dropped}};
}

#define INSTANTIATE(T, I) \
  template std::optional<LuInverse<T>> invert_by_lu(const Context&, const CsrView<T, I>&, bool);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::detail
