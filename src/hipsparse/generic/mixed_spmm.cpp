// SpMV and SpMM of half, bfloat16 and int8 operands.
#include "hipsparse/generic/mixed.hpp"
#include "hipsparse/generic/product.hpp"

namespace gossamer::hipsparse {
namespace {

template <class I>
struct MixedPlan : Preprocessed {
  MixedPlan(const Context& context, const SparseFactor& a, bool is_kept)
      : Preprocessed{a.operation, a.matrix.values.type},
        rows(context, a.matrix, a.transposed(), true),
        pattern{pattern_with(rows.pattern, rows.sources), nullptr} {
    if (is_kept) pattern = planned_pattern(context, pattern.view);
  }

  Rows<I> rows;
  OwnedPattern pattern;
};

template <class I>
void multiply_entries(const Context& context, const Product& product, const AnyScaling& scaling) {
  const int uses = product.a.matrix.batch_count == 1 ? product.c.batch_count : 1;
  for (int first = 0; first < product.c.batch_count; first += uses) {
    const SparseFactor a{product.a.matrix.batch(first), product.a.operation};
    const std::shared_ptr<const void>& kept = a.matrix.plans[a.transposed()];
    if (kept != nullptr) context.executor().keep_with_graph(kept);
    std::optional<MixedPlan<I>> made;
    const MixedPlan<I>& plan =
        kept != nullptr ? static_cast<const MixedPlan<I>&>(*static_cast<const Preprocessed*>(kept.get()))
                        : made.emplace(context, a, false);
    for (int member = first; member < first + uses; ++member) {
      spmm(context, plan.pattern.view, column_of(a.matrix.values, a.matrix.nnz),
           cells_of(product.b, product.b_operation, member),
           cells_of(product.c, HIPSPARSE_OPERATION_NON_TRANSPOSE, member), scaling);
    }
  }
}

/// The kernels for blocks and slices take one type, so the operands are copied into T, and the result back.
template <class T, class I>
void multiply_widened(const Context& context, const Product& product, const MixedScalars& scalars) {
  std::optional<Array<T>> storage;
  const Scaling<T> scaling = scalars.as(context, storage);
  const auto widened = [&](const BatchInput& cells) {
    Array<T> copy(context, cells.rows * cells.cols);
    detail::convert_cells(context, cells, row_major_view(copy.data(), cells.rows, cells.cols));
    return copy;
  };
  for (int member = 0; member < product.c.batch_count; ++member) {
    SparseMatrix a = product.a.matrix.batch(member);
    const BatchOutput b = cells_of(product.b, product.b_operation, member);
    const BatchOutput c = cells_of(product.c, HIPSPARSE_OPERATION_NON_TRANSPOSE, member);
    const Array<T> values = widened(column_of(a.values, a.value_count()));
    const Array<T> input = widened(b);
    Array<T> output = widened(c);
    a.values = values.data();
    const DenseView<T> sums = row_major_view(output.data(), c.rows, c.cols);
    multiply_groups<T, I>(context, a, row_major_view(input.data(), b.rows, b.cols), sums, scaling);
    detail::convert_cells(context, sums, c);
  }
}

}  // namespace

std::shared_ptr<const Preprocessed> plan_mixed(const Handle& handle, const SparseFactor& a) {
  return with_index_type(a.matrix.wide(), [&]<class I>(I) -> std::shared_ptr<const Preprocessed> {
    return handle.keep([&](const Context& context) { return MixedPlan<I>(context, a, true); });
  });
}

void submit_mixed(const Handle& handle, const Product& product, Scalars scalars, hipDataType compute_type) {
  with_index_type(product.a.matrix.wide(), [&]<class I>(I) {
    handle.submit([product, factors = MixedScalars(handle, scalars, compute_type)](const Context& context) {
      if (product.a.matrix.has_single_entries()) {
        std::optional<Array<float>> storage;
        return multiply_entries<I>(context, product, factors.for_sums(context, storage));
      }
      if (product.c.values.type == HIP_R_32I) return multiply_widened<double, I>(context, product, factors);
      multiply_widened<float, I>(context, product, factors);
    });
  });
}

}  // namespace gossamer::hipsparse
