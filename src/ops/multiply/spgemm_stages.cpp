#include "kernels/spgemm.hpp"
#include "ops/multiply/spgemm.hpp"

#include "base/checks.hpp"
#include "ops/dispatch.hpp"
#include "ops/multiply/spgemm_diagonal.hpp"
#include "ops/primitives.hpp"

namespace gossamer::detail {
namespace {

struct DiagonalAnalysis final : ProductAnalysis {
  explicit DiagonalAnalysis(DiagonalProduct found) : product(found) {}

  DiagonalProduct product;
};

}  // namespace

template <class I>
std::int64_t product_offsets(const Context& context, const ProductTerms<Pattern<I>>& terms,
                             const OffsetsOutput<I>& c) {
  if (terms.a.rows == 0 || terms.b.cols == 0 || (!terms.has_product() && !terms.has_addend())) {
    return write_empty_offsets(context, terms.a.rows, c);
  }
  if (const auto diagonal = DiagonalProduct::find(context, terms)) {
    const Pattern<I>& other = diagonal->other(terms);
    check_fits<I>(other.nnz, c.base, "entries in the product");
    copy_shifted<I>(context, other.row_offsets, other.rows + 1, c.base - other.base, c.row_offsets);
    context.synchronize();
    return other.nnz;
  }
  const std::int64_t nnz =
      dispatch(context, [&](const auto& executor) { return spgemm_symbolic(executor, terms, c); });
  check_fits<I>(nnz, c.base, "entries in the product");
  return nnz;
}

template <class T, class I>
void product_entries(const Context& context, const ProductTerms<CsrView<T, I>>& terms,
                     const Scaling<T>& scaling, const EntriesOutput<T, I>& c) {
  if (c.nnz == 0) return;
  if (const auto diagonal = DiagonalProduct::find(context, pattern_of(terms))) {
    const CsrView<T, I>& other = diagonal->other(terms);
    copy_shifted<I>(context, other.column_indices, other.nnz, c.base - other.base, c.column_indices);
    return diagonal->write_values(context, terms, scaling.alpha, c.values);
  }
  dispatch(context, [&](const auto& executor) { spgemm_numeric(executor, terms, scaling, c); });
}

template <class T, class I>
std::shared_ptr<const ProductAnalysis> analyze_product(const Context& context,
                                                       const ProductTerms<CsrView<T, I>>& terms,
                                                       const Pattern<I>& c) {
  if (c.nnz == 0) return nullptr;
  if (const auto diagonal = DiagonalProduct::find(context, pattern_of(terms)))
    return std::make_shared<DiagonalAnalysis>(*diagonal);
  return dispatch(context, [&](const auto& executor) {
    return spgemm_analyze(executor, context, pattern_of(terms), c, sizeof(T));
  });
}

template <class T, class I>
void product_values(const Context& context, const ProductTerms<CsrView<T, I>>& terms,
                    const Scaling<T>& scaling, const Pattern<I>& c, T* values,
                    const ProductAnalysis* analysis) {
  if (c.nnz == 0) return;
  if (const auto* diagonal = dynamic_cast<const DiagonalAnalysis*>(analysis))
    return diagonal->product.write_values(context, terms, scaling.alpha, values);
  dispatch(context,
           [&](const auto& executor) { spgemm_values(executor, terms, scaling, c, values, analysis); });
}

#define INSTANTIATE(I)                                                                   \
  template std::int64_t product_offsets(const Context&, const ProductTerms<Pattern<I>>&, \
                                        const OffsetsOutput<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                                              \
  template void product_entries(const Context&, const ProductTerms<CsrView<T, I>>&, const Scaling<T>&, \
                                const EntriesOutput<T, I>&);                                           \
  template std::shared_ptr<const ProductAnalysis> analyze_product(                                     \
      const Context&, const ProductTerms<CsrView<T, I>>&, const Pattern<I>&);                          \
  template void product_values(const Context&, const ProductTerms<CsrView<T, I>>&, const Scaling<T>&,  \
                               const Pattern<I>&, T*, const ProductAnalysis*);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::detail
