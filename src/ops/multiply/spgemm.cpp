// Products with a sparse result.
#include "ops/multiply/spgemm.hpp"
#include "base/checks.hpp"
#include "gossamer/multiply.hpp"
#include "kernels/spgemm.hpp"
#include "ops/dispatch.hpp"
#include "ops/multiply/sparse_factors.hpp"

namespace gossamer {

template <class T, class I>
CsrMatrix<T, I> detail::multiply_sparse(const Context& context, const SparseOperand<T, I>& a,
                                        const SparseOperand<T, I>& b,
                                        const std::optional<SparseOperand<T, I>>& d,
                                        const Scaling<T>& scaling) {
  check_sparse(context, a.stored, "A");
  check_sparse(context, b.stored, "B");
  check_inner_sizes({a.rows(), a.cols()}, {b.rows(), b.cols()});
  if (d) {
    check_sparse(context, d->stored, "D");
    check_product_shape({a.rows(), a.cols()}, {b.rows(), b.cols()}, {d->rows(), d->cols()}, "D");
  }
  const SparseFactors<T, I> factors(context, a, b);
  const Materializer<T, I> d_rows(context, d.value_or(SparseOperand<T, I>{}));
  const auto csr_a = factors.a().snapshot(context);
  const auto csr_b = factors.b().snapshot(context);
  const auto csr_d = d_rows.snapshot(context);
  const ProductTerms<CsrView<T, I>> terms{csr_a.view, csr_b.view, csr_d.view};

  auto whole = dispatch(context, [&](const auto& executor) -> std::optional<CsrMatrix<T, I>> {
    if constexpr (requires { spgemm_in_one_pass(executor, context, terms, scaling); }) {
      return spgemm_in_one_pass(executor, context, terms, scaling);
    } else {
      return std::nullopt;
    }
  });
  if (whole) return std::move(*whole);

  Array<I> offsets(context, a.rows() + 1);
  const std::int64_t nnz = product_offsets<I>(context, pattern_of(terms), {offsets.data()});
  Array<I> columns(context, nnz);
  Array<T> values(context, nnz);
  product_entries<T, I>(context, terms, scaling, {nnz, offsets.data(), columns.data(), values.data()});
  return {a.rows(), b.cols(), std::move(offsets), std::move(columns), std::move(values)};
}

#define INSTANTIATE(T, I)                                                     \
  template CsrMatrix<T, I> detail::multiply_sparse(                           \
      const Context&, const SparseOperand<T, I>&, const SparseOperand<T, I>&, \
      const std::optional<SparseOperand<T, I>>&, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer
