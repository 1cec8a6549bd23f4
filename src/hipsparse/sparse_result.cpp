#include "hipsparse/sparse_result.hpp"

#include "base/checks.hpp"
#include "gossamer/error.hpp"
#include "hipsparse/rows.hpp"
#include "ops/multiply/spgeam.hpp"
#include "ops/multiply/vectors.hpp"

namespace gossamer::hipsparse {
namespace {

using Kind = SparseResult::Kind;
using Terms = SparseResult::Terms;

template <class T, class I>
class CsrOperand {
 public:
  CsrOperand(const Context& context, const SparseFactor& a)
      : rows_(context, a.matrix, a.transposed(), true),
        values_(context, a.matrix.values, rows_, a.conjugated()) {}

  CsrView<T, I> view() const { return view_of(rows_.pattern, values_.data()); }

 private:
  Rows<I> rows_;
  RowValues<T> values_;
};

template <class I>
std::int64_t run_symbolic(const Context& context, const Terms& terms, const IndexArray& offsets, int base) {
  const Rows<I> a(context, terms.a.matrix, terms.a.transposed(), true);
  const Rows<I> b(context, terms.b.matrix, terms.b.transposed(), true);
  IndexStore<I> store(context);
  const detail::OffsetsOutput<I> c{store.write(offsets, a.pattern.rows + 1), base};
  const std::int64_t nnz = terms.kind == Kind::sum
                               ? detail::sum_offsets(context, a.pattern, b.pattern, c)
                               : detail::product_offsets<I>(context, {a.pattern, b.pattern, {}}, c);
  if (!offsets.wide) detail::check_fits<std::int32_t>(nnz, base, "entries in the result");
  store.finish();
  return nnz;
}

/// Calls `compute(values)` for the product, and leaves that plus beta C in C.
template <class T, class Compute>
void add_to_scaled(const Context& context, const SparseMatrix& c, const Scalar<T>& beta,
                   const Compute& compute) {
  if (beta.address() == nullptr && beta.value() == T(0)) return compute(c.values.as<T>());
  Array<T> product(context, c.nnz);
  compute(product.data());
  detail::axpby<T>(context, product.data(), c.nnz, {.beta = beta}, c.values.as<T>());
}

template <class T, class I>
void run_numeric(const Context& context, const Terms& terms, const SparseMatrix& c,
                 const Scaling<T>& scaling) {
  const CsrOperand<T, I> a(context, terms.a);
  const CsrOperand<T, I> b(context, terms.b);
  IndexStore<I> store(context);
  detail::EntriesOutput<T, I> output{c.nnz, store.read(c.outer, c.rows + 1), store.write(c.inner, c.nnz),
                                     c.values.as<T>(), c.base};
  if (terms.kind == Kind::sum) {
    detail::sum_entries(context, a.view(), b.view(), scaling, output);
  } else {
    detail::product_entries<T, I>(context, {a.view(), b.view(), {}}, {.alpha = scaling.alpha}, output);
  }
  store.finish();
}

}  // namespace

SparseResult::SparseResult(const Handle& handle, Kind kind, SparseFactor a, SparseFactor b,
                           const SparseMatrix& c)
    : handle_(handle), terms_{kind, std::move(a), std::move(b)}, c_(c) {
  for (const SparseFactor* factor : {&terms_.a, &terms_.b}) {
    checked(factor->operation, "an operation");
    require_supported(factor->matrix.has_single_entries(), "an operand of blocks or slices");
    require_supported(factor->matrix.batch_count == 1, "a batch");
    factor->matrix.values.require_type(c.values.type);
  }
  require_supported(c.format == HIPSPARSE_FORMAT_CSR, "a result that is not CSR");
  with_value_type(c.values.type, [](auto) {});
  const bool inner_sizes_agree = kind == Kind::sum ? terms_.a.cols() == c.cols && terms_.b.rows() == c.rows
                                                   : terms_.a.cols() == terms_.b.rows();
  require(terms_.a.rows() == c.rows && terms_.b.cols() == c.cols && inner_sizes_agree,
          "the sizes of the operands", "do not agree");
}

bool SparseResult::wide(const SparseMatrix& c) const {
  return terms_.a.matrix.wide() || terms_.b.matrix.wide() || c.wide();
}

void SparseResult::check_operands() const {
  check_indices(handle_, terms_.a.matrix, "A");
  check_indices(handle_, terms_.b.matrix, "B");
}

std::int64_t SparseResult::symbolic(const IndexArray& offsets) const {
  require_array(offsets.data, c_.rows, "the array of C's row pointers");
  handle_.forbid_capture();
  check_operands();
  if (!wide(c_)) {
    try {
      return run_symbolic<std::int32_t>(handle_.context(), terms_, offsets, c_.base);
    } catch (const IndexOverflow&) {
      if (!offsets.wide) throw;
    }
  }
  return run_symbolic<std::int64_t>(handle_.context(), terms_, offsets, c_.base);
}

void SparseResult::numeric(const SparseMatrix& c, Scalars scalars) const {
  c.checked();
  handle_.forbid_capture();
  check_operands();
  with_types(c.values.type, wide(c), [&]<class T, class I>(T, I) {
    run_numeric<T, I>(handle_.context(), terms_, c, scalars.read<T>(handle_));
  });
}

void SparseResult::numeric(const SparseMatrix& c) const {
  c.checked();
  handle_.forbid_capture();
  check_operands();
  with_types(c.values.type, wide(c),
             [&]<class T, class I>(T, I) { run_numeric<T, I>(handle_.context(), terms_, c, {}); });
}

void SparseResult::add_product(const SparseMatrix& product, const SparseMatrix& c, Scalars scalars) const {
  const Context& context = handle_.context();
  if (c.outer.data != nullptr)
    context.executor().copy(c.outer.data, product.outer.data, c.outer.bytes(c.rows + 1));
  if (c.nnz == 0) return;
  context.executor().copy(c.inner.data, product.inner.data, c.inner.bytes(c.nnz));
  with_value_type(c.values.type, [&]<class T>(T zero) {
    const Scalar<T> beta = scalars.read<T>(handle_).beta;
    if (beta.address() == nullptr && beta.value() == zero)
      return context.executor().copy(c.values.data, product.values.data, c.nnz * sizeof(T));
    detail::axpby<T>(context, product.values.as<T>(), c.nnz, {.beta = beta}, c.values.as<T>());
  });
}

SparseResult::Analysis SparseResult::write_columns(const SparseMatrix& c) const {
  handle_.forbid_capture();
  Array<std::byte> unused_values(handle_.context(),
                                 c.nnz * static_cast<std::int64_t>(c.values.element_size()));
  SparseMatrix pattern = c;
  pattern.values.data = unused_values.data();
  numeric(pattern);
  Analysis analysis{nullptr, c.values.type, wide(c)};
  with_types(analysis.type, analysis.wide, [&]<class T, class I>(T, I) {
    const auto kept = handle_.keep([&](const Context& context) {
      const CsrOperand<T, I> a(context, terms_.a);
      const CsrOperand<T, I> b(context, terms_.b);
      IndexStore<I> store(context);
      return detail::analyze_product<T, I>(context, {a.view(), b.view(), {}}, store.pattern(c));
    });
    if (*kept != nullptr) analysis.kept = {kept, kept->get()};
  });
  return analysis;
}

void SparseResult::numeric_values(const SparseMatrix& c, Scalars scalars, const Analysis& analysis) const {
  const auto kept = analysis.type == c.values.type && analysis.wide == wide(c) ? analysis.kept : nullptr;
  c.checked();
  check_operands();
  with_types(c.values.type, wide(c), [&]<class T, class I>(T, I) {
    handle_.submit([terms = terms_, c, kept, scaling = scalars.read<T>(handle_)](const Context& context) {
      const CsrOperand<T, I> a(context, terms.a);
      const CsrOperand<T, I> b(context, terms.b);
      IndexStore<I> store(context);
      add_to_scaled(context, c, scaling.beta, [&](T* values) {
        if (kept != nullptr) context.executor().keep_with_graph(kept);
        detail::product_values<T, I>(context, {a.view(), b.view(), {}}, {.alpha = scaling.alpha},
                                     store.pattern(c), values, kept.get());
      });
    });
  });
}

}  // namespace gossamer::hipsparse
