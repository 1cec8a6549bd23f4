#include "ops/convert/untyped.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "base/checks.hpp"
#include "kernels/validate.hpp"
#include "ops/convert/arrays.hpp"
#include "ops/convert/materialize.hpp"
#include "ops/convert/sort.hpp"
#include "ops/convert/validate_pattern.hpp"
#include "ops/for_each-inl.hpp"
#include "ops/multiply/spgemm.hpp"

namespace gossamer {
namespace detail {
namespace {

template <std::size_t kSize>
using Bytes = std::array<std::byte, kSize>;

auto* array_maker(ElementType type) {
  check_element_type(type);
  return type.make_array != nullptr ? type.make_array
         : type.size == 1           ? &make_array<Bytes<1>>
         : type.size == 2           ? &make_array<Bytes<2>>
         : type.size == 4           ? &make_array<Bytes<4>>
         : type.size == 8           ? &make_array<Bytes<8>>
                                    : &make_array<Bytes<16>>;
}

template <class I>
UntypedArray gather_by(const Context& context, const void* from, ElementType type,
                       const Array<I>& positions) {
  return gossamer::gather<I>(context, from, type, positions);
}

// This is A B + D without the product. SpGEMM's accumulators already sort and add a row of any length in
// parallel, whereas a sort and a segmented sum would need a permutation as large as A, and two more passes.
template <class T, class I>
UntypedCsrMatrix<I> sum_floats(const Context& context, const UntypedCsrView<I>& a) {
  const ProductTerms<CsrView<T, I>> terms{
      {.rows = a.rows},
      {.cols = a.cols},
      {a.rows, a.cols, a.nnz, a.row_offsets, a.column_indices, static_cast<const T*>(a.values), a.base}};
  Array<I> offsets(context, a.rows + 1);
  const std::int64_t nnz = product_offsets<I>(context, pattern_of(terms), {offsets.data()});
  UntypedCsrMatrix<I> sum = with_entries(a.cols, std::move(offsets), a.type, nnz);
  product_entries<T, I>(
      context, terms, {T(1), T(1)},
      {nnz, sum.row_offsets.data(), sum.column_indices.data(), static_cast<T*>(sum.values.data())});
  return sum;
}

template <class I>
UntypedCsrMatrix<I> sum_integers(const Context& context, const UntypedCsrView<I>& a, Pattern<I> pattern) {
  const Scratch<I> columns(context.executor(), a.nnz);
  const Scratch<I> sources(context.executor(), a.nnz);
  const Scratch<I> places(context.executor(), a.nnz + 1);
  sort_each_row<I>(context, pattern, {columns.data(), sources.data()});
  pattern.column_indices = columns.data();
  run_entry_functor(context, pattern, portable::CountDistinct<I>{pattern, places.data()});
  const std::int64_t nnz = counts_to_offsets(context, places.data(), a.nnz, 0);
  UntypedCsrMatrix<I> sum = with_entries(a.cols, Array<I>(context, a.rows + 1), a.type, nnz);
  gather_at<I, I>(context, places.data(), {a.row_offsets, a.base}, a.rows + 1, sum.row_offsets.data());
  run_functor(context, a.nnz,
              portable::AddDuplicates<I>{pattern, sources.data(), places.data(), values_of(a),
                                         a.type.arithmetic == Arithmetic::boolean, sum.column_indices.data(),
                                         sum.values});
  return sum;
}

}  // namespace

void check_memory_of(const Context& context, Memory memory, const char* name) {
  check_memory(context, memory, name);
}

void check_element_type(ElementType type) {
  const int smallest = type.arithmetic == Arithmetic::complex ? 8
                       : type.arithmetic == Arithmetic::real  ? 4
                                                              : 1;
  const int largest = type.arithmetic == Arithmetic::boolean                                          ? 1
                      : type.arithmetic == Arithmetic::complex || type.arithmetic == Arithmetic::none ? 16
                                                                                                      : 8;
  if (type.size < smallest || type.size > largest || !std::has_single_bit(static_cast<unsigned>(type.size))) {
    throw InvalidArgument(
        fmt::format("a value has {} bytes, but one of its kind has a power of two from {} to {}", type.size,
                    smallest, largest));
  }
}

void check_same_type(ElementType a, ElementType b) {
  if (a.size != b.size || a.arithmetic != b.arithmetic)
    throw InvalidArgument("the matrices must have values of one type");
}

void check_arithmetic(ElementType type) {
  if (type.arithmetic == Arithmetic::none)
    throw InvalidArgument("this operation computes with values, but these can only be moved");
}

template <class I>
void check_result_shape(std::int64_t rows, std::int64_t cols) {
  check_shape({rows, cols}, "the result");
  check_fits<I>(rows, 0, "rows");
  check_fits<I>(cols, 0, "columns");
  element_count(rows, sizeof(I));
}

template <class I>
Pattern<I> checked_pattern(const Context& context, const UntypedCsrView<I>& a, std::string_view name) {
  check_element_type(a.type);
  // The check reads no array, so any value type will do.
  const CsrView<float, I> view{a.rows,        a.cols,           a.nnz,
                               a.row_offsets, a.column_indices, static_cast<const float*>(a.values),
                               a.base,        a.memory};
  check_sparse(context, view, name);
  return pattern_of(view);
}

template <class I>
UntypedCsrMatrix<I> with_entries(std::int64_t cols, Array<I> offsets, ElementType type, std::int64_t nnz) {
  check_fits<I>(nnz, 0, "entries");
  const Context context = offsets.context();
  const std::int64_t rows = offsets.size() - 1;
  return {rows, cols, std::move(offsets), {context, nnz}, {context, type, nnz}};
}

template <class I>
UntypedCsrMatrix<I> without_entries(const Context& context, std::int64_t rows, std::int64_t cols,
                                    ElementType type) {
  Array<I> offsets(context, rows + 1);
  write_empty_offsets<I>(context, rows, {offsets.data()});
  return with_entries(cols, std::move(offsets), type, 0);
}

}  // namespace detail

UntypedArray::UntypedArray(const Context& context, ElementType type, std::int64_t size)
    : size_(size), type_(type), array_(detail::array_maker(type)(context, size, data_)) {}

template <IndexType I>
UntypedArray gather(const Context& context, const void* from, ElementType type,
                    ArrayView<const I> positions) {
  detail::check_memory(context, positions.memory, "the array of positions");
  UntypedArray to(context, type, positions.size);
  detail::run_functor(context, positions.size,
                      portable::GatherUntyped<I>{{from, type.size}, positions.data, to});
  return to;
}

template <IndexType I>
UntypedCsrMatrix<I> transpose(const Context& context, const UntypedCsrView<I>& a) {
  detail::TransposedPattern<I> pattern(context, detail::checked_pattern(context, a));
  return {a.cols, a.rows, std::move(pattern.row_offsets), std::move(pattern.column_indices),
          detail::gather_by(context, a.values, a.type, pattern.sources)};
}

template <IndexType I>
Array<I> row_indices(const Context& context, const UntypedCsrView<I>& a) {
  const detail::Pattern<I> pattern = detail::checked_pattern(context, a);
  Array<I> rows(context, a.nnz);
  detail::run_entry_functor(context, pattern, portable::RowOfEntry<I>{0, rows.data()});
  return rows;
}

template <IndexType I>
bool is_canonical(const Context& context, const UntypedCsrView<I>& a) {
  const detail::Pattern<I> pattern = detail::checked_pattern(context, a);
  if (a.rows == 0) return true;
  const auto kind =
      detail::dispatch(context, [&](const auto& executor) { return classify(executor, pattern); });
  if (kind == detail::PatternKind::invalid) detail::validate_pattern(context, pattern, "A");  // throws
  return kind == detail::PatternKind::canonical;
}

template <IndexType I>
UntypedCsrMatrix<I> sort(const Context& context, const UntypedCsrView<I>& a) {
  const detail::Pattern<I> pattern = detail::checked_pattern(context, a);
  if (a.nnz == 0) return detail::without_entries<I>(context, a.rows, a.cols, a.type);
  Array<I> offsets(context, a.rows + 1);
  Array<I> columns(context, a.nnz);
  Array<I> sources(context, a.nnz);
  detail::sort_each_row<I>(context, pattern, {columns.data(), sources.data()});
  detail::copy_shifted<I>(context, a.row_offsets, offsets.size(), -a.base, offsets.data());
  if (a.base != 0) detail::copy_shifted<I>(context, columns.data(), a.nnz, -a.base, columns.data());
  return {a.rows, a.cols, std::move(offsets), std::move(columns),
          detail::gather_by(context, a.values, a.type, sources)};
}

template <IndexType I>
UntypedCsrMatrix<I> sum_duplicates(const Context& context, const UntypedCsrView<I>& a) {
  const detail::Pattern<I> pattern = detail::checked_pattern(context, a);
  detail::check_arithmetic(a.type);
  if (a.nnz == 0) return detail::without_entries<I>(context, a.rows, a.cols, a.type);
  if (a.type.arithmetic == Arithmetic::real)
    return a.type.size == 4 ? detail::sum_floats<float>(context, a) : detail::sum_floats<double>(context, a);
  if (a.type.arithmetic != Arithmetic::complex) return detail::sum_integers(context, a, pattern);
  return a.type.size == 8 ? detail::sum_floats<std::complex<float>>(context, a)
                          : detail::sum_floats<std::complex<double>>(context, a);
}

template <IndexType I>
UntypedCsrMatrix<I> select_entries(const Context& context, const UntypedCsrView<I>& a,
                                   ArrayView<const bool> keep) {
  detail::checked_pattern(context, a);
  detail::check_memory(context, keep.memory, "keep");
  if (keep.size != a.nnz)
    throw InvalidArgument(fmt::format("A has {} entries, but keep has {} elements", a.nnz, keep.size));
  if (keep.size > 0 && keep.data == nullptr) throw InvalidArgument("keep is null");
  return detail::filtered(context, a, a.cols,
                          portable::FlaggedEntries<I>{{}, reinterpret_cast<const std::uint8_t*>(keep.data)});
}

template <IndexType I>
void to_dense(const Context& context, const UntypedCsrView<I>& a, void* dense, Layout layout) {
  const detail::Pattern<I> pattern = detail::checked_pattern(context, a);
  const std::int64_t bytes = detail::element_count(detail::element_count(a.rows, a.cols), a.type.size);
  if (bytes == 0) return;
  if (dense == nullptr) throw InvalidArgument("the dense matrix is null");
  const bool by_rows = layout == Layout::row_major;
  const portable::ScatterUntyped<I> functor{
      pattern, detail::values_of(a), {dense, a.type.size}, by_rows ? a.cols : 1, by_rows ? 1 : a.rows};
  detail::dispatch(context, [&](const auto& executor) { scatter_untyped(executor, functor); });
}

#define INSTANTIATE(I)                                                                                  \
  template void detail::check_result_shape<I>(std::int64_t, std::int64_t);                              \
  template detail::Pattern<I> detail::checked_pattern(const Context&, const UntypedCsrView<I>&,         \
                                                      std::string_view);                                \
  template UntypedCsrMatrix<I> detail::with_entries(std::int64_t, Array<I>, ElementType, std::int64_t); \
  template UntypedCsrMatrix<I> detail::without_entries(const Context&, std::int64_t, std::int64_t,      \
                                                       ElementType);                                    \
  template UntypedArray gather(const Context&, const void*, ElementType, ArrayView<const I>);           \
  template UntypedCsrMatrix<I> transpose(const Context&, const UntypedCsrView<I>&);                     \
  template Array<I> row_indices(const Context&, const UntypedCsrView<I>&);                              \
  template bool is_canonical(const Context&, const UntypedCsrView<I>&);                                 \
  template UntypedCsrMatrix<I> sort(const Context&, const UntypedCsrView<I>&);                          \
  template UntypedCsrMatrix<I> sum_duplicates(const Context&, const UntypedCsrView<I>&);                \
  template UntypedCsrMatrix<I> select_entries(const Context&, const UntypedCsrView<I>&,                 \
                                              ArrayView<const bool>);                                   \
  template void to_dense(const Context&, const UntypedCsrView<I>&, void*, Layout);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer
