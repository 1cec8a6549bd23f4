#include "ops/lu/round.hpp"

#include "ops/for_each-inl.hpp"
#include "ops/for_each_row.hpp"
#include "ops/multiply/spgemm.hpp"
#include "portable/lu/instantiate.hpp"

namespace gossamer::detail::lu {
namespace {

template <class I>
Array<I> filled(const Context& context, std::int64_t count, I value) {
  Array<I> array(context, count);
  copy_shifted<I>(context, nullptr, count, value, array.data());
  return array;
}

/// The arrays of a portable::Election, once it has been held.
class Pivots {
 public:
  template <class W>
  Pivots(const Context& context, const Remainder<W>& remainder)
      : fates_(context, remainder.a.rows()),
        nominees_(context, remainder.a.rows()),
        keys_(context, remainder.a.rows()),
        lowest_keys_(filled<std::int64_t>(context, 2 * remainder.a.cols(), -1)),
        counts_(filled(context, 2 * remainder.a.cols(), 0)),
        pivot_rows_(filled(context, remainder.a.cols(), -1)) {
    const CsrView<W, int> a = remainder.a.view();
    auto* const words = reinterpret_cast<portable::PivotWord*>(lowest_keys_.data());
    state = {a.column_indices,
             remainder.diagonals.data(),
             fates_.data(),
             nominees_.data(),
             keys_.data(),
             counts_.data(),
             words,
             words + a.cols,
             counts_.data() + a.cols,
             pivot_rows_.data()};
    const auto rows = portable::Rows::of(pattern_of(a));
    run_functor(context, a.nnz, portable::CountColumns{a.column_indices, counts_.data()});
    for_each_row(context, rows, portable::NominatePivot<W>{state, a.values});
    for (int pass = 0; pass < portable::lu_tuning::kElections; ++pass) {
      for_each_row(context, rows, portable::ClaimPivot{state, pass});
      for_each_row(context, rows, portable::ElectPivot{state, pass});
    }
  }

  portable::Election state{};

 private:
  Array<portable::RowFate> fates_;
  Array<int> nominees_;
  Array<std::int64_t> keys_;
  Array<std::int64_t> lowest_keys_;
  Array<int> counts_;
  Array<int> pivot_rows_;
};

/// Adds the supernodes' further pivots to the state, and gives the results of portable::InvertSupernode.
template <class W>
Array<W> invert_supernodes(const Context& context, const CsrView<W, int>& a,
                           const portable::Election& state) {
  const auto rows = portable::Rows::of(pattern_of(a));
  const auto count = static_cast<int>(a.rows);
  Array<int> keys(context, count);
  Array<int> numbers(context, count);
  Array<int> sorted_keys(context, count);
  Array<int> sorted_rows(context, count);
  for_each_row(context, rows, portable::FindLeader{state, a.row_offsets, count, keys.data()});
  run_functor(context, count, portable::Progression<int>{0, 1, numbers.data()});
  sort_pairs(context, keys.data(), numbers.data(), count, 2 * a.rows, sorted_keys.data(), sorted_rows.data());
  Array<W> results(context, a.nnz);
  for_each_row(context, rows,
               portable::InvertSupernode<W>{state, a.row_offsets, count, sorted_keys.data(),
                                            sorted_rows.data(), a.values, results.data()});
  return results;
}

/// A matrix that is being written.
template <class W>
struct Arrays {
  Arrays(const Context& context, Array<int> row_offsets, std::int64_t nnz)
      : offsets(std::move(row_offsets)), columns(context, nnz), values(context, nnz) {}

  portable::CsrOutput<W> output() { return {offsets.data(), columns.data(), values.data()}; }
  Matrix<W> matrix(std::int64_t cols) {
    const std::int64_t rows = offsets.size() - 1;
    return {rows, cols, std::move(offsets), std::move(columns), std::move(values)};
  }

  Array<int> offsets;
  Array<int> columns;
  Array<W> values;
};

}  // namespace

template <class W>
Split<W> split_at_pivots(const Context& context, const Remainder<W>& remainder) {
  const CsrView<W, int> a = remainder.a.view();
  const Pattern<int> pattern = pattern_of(a);
  const Pivots pivots(context, remainder);
  const portable::Election& state = pivots.state;
  const Array<W> results = invert_supernodes(context, a, state);

  Array<int> counts(context, 5 * (a.cols + 1));
  const auto part = [&](int k) { return counts.data() + k * (a.cols + 1); };
  Array<int> prolongation_offsets(context, a.cols + 1);
  Array<int> inverse_offsets(context, a.cols + 1);
  const portable::RoundLayout layout{
      part(0), part(1), part(2), part(3), prolongation_offsets.data(), inverse_offsets.data()};
  for_each_row(context, portable::Rows::of(pattern), portable::CountRound{state, layout, part(4)});
  run_functor(context, a.cols, portable::CountRoundColumns{a.row_offsets, state.pivot_rows, part(4), layout});
  const auto sum = [&](int* counted, std::int64_t size) {
    return counts_to_offsets(context, counted, size, 0);
  };
  const std::int64_t kept_rows = sum(layout.new_rows, a.rows);
  const std::int64_t kept_columns = sum(layout.new_columns, a.cols);
  Arrays<W> prolongation(context, std::move(prolongation_offsets), sum(layout.prolongation, a.cols));
  Arrays<W> inverse(context, std::move(inverse_offsets), sum(layout.inverse, a.cols));
  Arrays<W> remaining(context, {context, kept_rows + 1}, sum(layout.remaining, a.rows));
  Arrays<W> coupling(context, {context, kept_rows + 1}, sum(layout.coupling, a.rows));
  Array<int> old_rows(context, kept_rows);
  Array<int> diagonals(context, kept_rows);

  const std::int64_t cost = 1 + a.nnz / a.cols;
  run_functor(context, a.cols,
              portable::WritePivotRows<W>{pattern, results.data(), state.pivot_rows, layout.new_columns,
                                          prolongation.output(), inverse.output()},
              cost);
  run_functor(context, a.rows,
              portable::WriteKeptRows<W>{pattern, a.values, state, layout, remaining.output(),
                                         coupling.output(), old_rows.data(), diagonals.data()},
              cost);
  return {{inverse.matrix(a.rows), coupling.matrix(a.cols), std::move(old_rows),
           prolongation.matrix(kept_columns)},
          remaining.matrix(a.cols),
          std::move(diagonals)};
}

template <class W>
std::optional<Matrix<W>> schur_complement(const Context& context, const Split<W>& split, std::int64_t limit) {
  const ProductTerms<CsrView<W, int>> terms{split.remaining.view(), split.round.prolongation.view(), {}};
  Array<int> offsets(context, terms.a.rows + 1);
  const std::int64_t nnz = product_offsets<int>(context, pattern_of(terms), {offsets.data()});
  if (nnz > limit) return std::nullopt;
  Arrays<W> c(context, std::move(offsets), nnz);
  product_entries<W, int>(context, terms, {}, {nnz, c.offsets.data(), c.columns.data(), c.values.data()});
  return c.matrix(terms.b.cols);
}

#define INSTANTIATE(W)                                                    \
  template Split<W> split_at_pivots(const Context&, const Remainder<W>&); \
  template std::optional<Matrix<W>> schur_complement(const Context&, const Split<W>&, std::int64_t);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace gossamer::detail::lu
