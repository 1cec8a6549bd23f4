#include "sparse.hpp"

#include "gossamer/convert.hpp"
#include "gossamer/coo.hpp"
#include "gossamer/multiply.hpp"
#include "gossamer/restructure.hpp"
#include "gossamer/validate.hpp"

namespace gossamer::python {
namespace {

template <class T>
T factor_as(std::complex<double> factor) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(factor.real());
  } else {
    return T(factor);
  }
}

/// For calls that read no value.
AnySparse without_value_type(AnySparse a) {
  a.values.dtype = Dtype::float32;
  return a;
}

/// CSR counts as blocks of one cell.
template <class T, class I>
BsrView<T, I> blocks_of(const Context& context, const AnySparse& a) {
  if (a.transposed || a.conjugated) throw InvalidArgument("blocks are multiplied only as they are stored");
  const Sizes block = a.block.value_or(Sizes{1, 1});
  return {.rows = a.shape.first,
          .cols = a.shape.second,
          .block_count = a.indices.size(),
          .block = {block.first, block.second},
          .row_offsets = a.offsets.elements<I>(context),
          .column_indices = a.indices.elements<I>(context),
          .values = a.values.elements<T>(context)};
}

template <class T, class I>
CooView<T, I> coordinates_of(const Context& context, Sizes shape, const AnyArray& rows,
                             const AnyArray& columns) {
  if (rows.size() != columns.size()) throw InvalidArgument("there must be as many rows as columns");
  return {shape.first, shape.second, rows.size(), rows.elements<I>(context), columns.elements<I>(context)};
}

template <class I>
AnyPattern adopt_pattern(const Queue& queue, PermutedPattern<I> pattern) {
  const auto owner = share(queue, std::move(pattern));
  return {vector_of(owner->row_offsets, owner), vector_of(owner->column_indices, owner),
          vector_of(owner->permutation, owner)};
}

}  // namespace

void validate(const Queue& queue, const AnySparse& a, const char* name) {
  const Context& context = queue.context;
  const AnySparse pattern = without_value_type(a);
  with_index_type(a.indices.dtype, [&]<class I>(I) {
    if (a.block) return gossamer::validate(context, blocks_of<float, I>(context, pattern), name);
    gossamer::validate(context, pattern.entries<float, I>(context), name);
  });
}

void validate_coordinates(const Queue& queue, Sizes shape, const AnyArray& rows, const AnyArray& columns) {
  with_index_type(rows.dtype, [&]<class I>(I) {
    gossamer::validate(queue.context, coordinates_of<float, I>(queue.context, shape, rows, columns));
  });
}

void validate_rows(const Queue& queue, const AnyArray& rows, std::int64_t count) {
  with_index_type(rows.dtype, [&]<class I>(I) {
    const BsrView<float, I> no_columns{.rows = count};
    gossamer::validate(queue.context, masked(no_columns, {rows.elements<I>(queue.context), rows.size()}));
  });
}

DenseProduct::DenseProduct(const Queue& queue, AnySparse a, bool planned, PlanOptions options)
    : a_(std::move(a)) {
  if (!planned || a_.block) return;
  with_types(a_, [&]<class T, class I>(T, I) {
    plan_ = share(queue, plan(queue.context, a_.entries<T, I>(queue.context), options));
  });
}

std::string DenseProduct::explain(std::int64_t width) const {
  if (a_.block) return "the product reads the blocks as they are stored, and needs no plan\n";
  if (!plan_) return "the matrix is converted in each product, so it has no plan\n";
  return with_types(a_, [&]<class T, class I>(T, I) {
    return static_cast<const Plan<T, I>*>(plan_.get())->explain(width);
  });
}

void DenseProduct::refuse_overlap(const AnyArray& c) const {
  if (c.overlaps(a_.values) || c.overlaps(a_.indices) || c.overlaps(a_.offsets)) {
    throw InvalidArgument("out shares memory with the matrix");
  }
}

void DenseProduct::run(const Queue& queue, const AnyArray& b, const AnyArray& c) const {
  const Context& context = queue.context;
  refuse_overlap(c);
  with_types(a_, [&]<class T, class I>(T, I) {
    const auto by = [&](const auto& a) {
      multiply(context, a, b.view<const T>(context), c.view<T>(context));
    };
    if (plan_) return by(*static_cast<const Plan<T, I>*>(plan_.get()));
    if (a_.block) return by(blocks_of<T, I>(context, a_));
    by(a_.entries<T, I>(context));
  });
}

void DenseProduct::run_masked(const Queue& queue, const AnyArray& b, const AnyArray& c,
                              const AnyArray& rows) const {
  const Context& context = queue.context;
  refuse_overlap(c);
  if (c.overlaps(rows)) throw InvalidArgument("out shares memory with rows");
  with_types(a_, [&]<class T, class I>(T, I) {
    multiply(context, masked(blocks_of<T, I>(context, a_), {rows.elements<I>(context), rows.size()}),
             b.view<const T>(context), c.view<T>(context));
  });
}

SparseProduct::SparseProduct(const Queue& queue, AnySparse a, AnySparse b)
    : a_(std::move(a)), b_(std::move(b)) {
  const Context& context = queue.context;
  with_types(a_, [&]<class T, class I>(T, I) {
    plan_ = share(queue, plan(context, a_.entries<T, I>(context), b_.entries<T, I>(context)));
  });
}

AnySparse SparseProduct::run(const Queue& queue) const {
  return with_types(a_, [&]<class T, class I>(T, I) {
    return adopt_sparse(queue, multiply(queue.context, *static_cast<const ProductPlan<T, I>*>(plan_.get())));
  });
}

AnySparse multiply_sparse(const Queue& queue, const AnySparse& a, const AnySparse& b) {
  const Context& context = queue.context;
  return with_types(a, [&]<class T, class I>(T, I) {
    return adopt_sparse(queue, multiply(context, a.entries<T, I>(context), b.entries<T, I>(context)));
  });
}

AnySparse add(const Queue& queue, const AnySparse& a, const AnySparse& b, std::complex<double> alpha,
              std::complex<double> beta) {
  const Context& context = queue.context;
  return with_types(a, [&]<class T, class I>(T, I) {
    return adopt_sparse(queue, gossamer::add(context, a.entries<T, I>(context), b.entries<T, I>(context),
                                             factor_as<T>(alpha), factor_as<T>(beta)));
  });
}

AnySparse prune(const Queue& queue, const AnySparse& a, double tolerance) {
  return with_types(a, [&]<class T, class I>(T, I) {
    return adopt_sparse(queue, gossamer::prune(queue.context, a.entries<T, I>(queue.context), tolerance));
  });
}

AnySparse sum_duplicates(const Queue& queue, const AnySparse& a) {
  return with_types(a, [&]<class T, class I>(T, I) {
    return adopt_sparse(queue, gossamer::sum_duplicates(queue.context, a.entries<T, I>(queue.context)));
  });
}

AnySparse to_csr(const Queue& queue, const AnySparse& a) {
  const Context& context = queue.context;
  return with_types(a, [&]<class T, class I>(T, I) {
    if (a.block) return adopt_sparse(queue, gossamer::to_csr(context, blocks_of<T, I>(context, a)));
    return adopt_sparse(queue, gossamer::to_csr(context, a.entries<T, I>(context)));
  });
}

AnyPattern transposed_pattern(const Queue& queue, const AnySparse& a) {
  return with_index_type(a.indices.dtype, [&]<class I>(I) {
    const auto pattern = without_value_type(a).entries<float, I>(queue.context).stored;
    return adopt_pattern(queue, gossamer::transposed_pattern(queue.context, pattern));
  });
}

AnySparse scale(const Queue& queue, const AnySparse& a, std::complex<double> factor) {
  const Context& context = queue.context;
  return with_types(a, [&]<class T, class I>(T, I) {
    const auto scaled = [&](const auto& operand) {
      return adopt_sparse(queue, gossamer::scale(context, operand, factor_as<T>(factor)), a.block);
    };
    return a.block ? scaled(blocks_of<T, I>(context, a)) : scaled(a.entries<T, I>(context));
  });
}

AnySparse transpose_blocks(const Queue& queue, const AnySparse& a, bool conjugate) {
  return with_types(a, [&]<class T, class I>(T, I) {
    auto result = transpose(queue.context, blocks_of<T, I>(queue.context, a), conjugate);
    const Sizes block{result.block().rows, result.block().cols};
    return adopt_sparse(queue, std::move(result), block);
  });
}

AnySparse to_bsr(const Queue& queue, const AnySparse& a, Sizes block) {
  return with_types(a, [&]<class T, class I>(T, I) {
    const auto operand = a.entries<T, I>(queue.context);
    return adopt_sparse(queue, gossamer::to_bsr(queue.context, operand, {block.first, block.second}), block);
  });
}

}  // namespace gossamer::python
