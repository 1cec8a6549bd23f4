// Conversions and constructors that take values of any type.
#include "untyped.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "gil.hpp"
#include "gossamer/cast.hpp"
#include "gossamer/construct.hpp"

namespace gossamer::python {
namespace {

AnyArray gather_values(const Queue& queue, const AnyArray& values, const AnyArray& positions) {
  const Context& context = queue.context;
  return with_index_type(positions.dtype, [&]<class I>(I) {
    const ArrayView<const I> list(positions.elements<I>(context), positions.size());
    return adopt_untyped(queue, gather(context, values.bytes(context), element_type_of(values.dtype), list),
                         values.dtype);
  });
}

NumberType number_type_of(Dtype dtype) {
  const ElementType type = element_type_of(dtype);
  return {type.arithmetic, type.size, !std::string_view(name_of(dtype)).starts_with("uint")};
}

AnyArray cast_array(const Queue& queue, const AnyArray& values, std::string_view dtype) {
  AnyArray result = AnyArray::empty(queue, dtype_named(dtype),
                                    {values.shape.begin(), values.shape.begin() + values.dimensions});
  cast_values(queue.context, values.size(), values.bytes(queue.context), number_type_of(values.dtype),
              result.data, number_type_of(result.dtype));
  return result;
}

AnySparse transpose_entries(const Queue& queue, const AnySparse& a) {
  return moved_entries(queue, a, [&](const auto& view) { return transpose(queue.context, view); });
}

AnySparse compress(const Queue& queue, Sizes shape, const AnyArray& rows, const AnyArray& columns,
                   const AnyArray& values) {
  if (rows.size() != values.size() || columns.size() != values.size())
    throw InvalidArgument("there must be as many values as coordinates");
  const Context& context = queue.context;
  return with_index_type(rows.dtype, [&]<class I>(I) {
    const UntypedCooView<I> a{shape.first,
                              shape.second,
                              values.size(),
                              rows.elements<I>(context),
                              columns.elements<I>(context),
                              values.bytes(context),
                              element_type_of(values.dtype)};
    return adopt_untyped(queue, gossamer::from_coo(context, a), values.dtype);
  });
}

AnyArray rows_of_entries(const Queue& queue, const AnySparse& a) {
  return with_index_type(a.indices.dtype, [&]<class I>(I) {
    const auto owner = share(queue, row_indices(queue.context, untyped_view<I>(queue.context, a)));
    return vector_of(*owner, owner);
  });
}

bool has_canonical_rows(const Queue& queue, const AnySparse& a) {
  return with_index_type(a.indices.dtype, [&]<class I>(I) {
    return is_canonical(queue.context, untyped_view<I>(queue.context, a));
  });
}

AnySparse sort_entries(const Queue& queue, const AnySparse& a) {
  return moved_entries(queue, a, [&](const auto& view) { return gossamer::sort(queue.context, view); });
}

AnySparse merge_duplicates(const Queue& queue, const AnySparse& a) {
  return moved_entries(queue, a,
                       [&](const auto& view) { return gossamer::sum_duplicates(queue.context, view); });
}

AnySparse keep_entries(const Queue& queue, const AnySparse& a, const AnyArray& keep) {
  const ArrayView<const bool> flags(keep.elements<bool>(queue.context), keep.size());
  return moved_entries(queue, a,
                       [&](const auto& view) { return select_entries(queue.context, view, flags); });
}

AnyArray densify(const Queue& queue, const AnySparse& a, bool transposed) {
  const auto [rows, cols] = a.shape;
  AnyArray dense =
      AnyArray::empty(queue, a.values.dtype, {transposed ? cols : rows, transposed ? rows : cols});
  with_index_type(a.indices.dtype, [&]<class I>(I) {
    gossamer::to_dense(queue.context, untyped_view<I>(queue.context, a), dense.data,
                       transposed ? Layout::column_major : Layout::row_major);
  });
  return dense;
}

/// Each comes with its block row and block column.
AnySparse join_blocks(const Queue& queue,
                      const std::vector<std::tuple<std::int64_t, std::int64_t, AnySparse>>& blocks) {
  const AnySparse& first = std::get<AnySparse>(blocks.at(0));
  return with_index_type(first.indices.dtype, [&]<class I>(I) {
    std::vector<UntypedBlock<I>> placed;
    placed.reserve(blocks.size());
    for (const auto& [row, column, a] : blocks)
      placed.push_back({row, column, untyped_view<I>(queue.context, a)});
    return adopt_untyped(queue, block_array(queue.context, std::move(placed)), first.values.dtype);
  });
}

AnySparse join_diagonals(const Queue& queue, Sizes shape, std::string_view dtype_name,
                         std::string_view index_dtype,
                         const std::vector<std::pair<std::int64_t, AnyArray>>& diagonals) {
  const Dtype dtype = dtype_named(dtype_name);
  std::vector<UntypedDiagonal> list;
  list.reserve(diagonals.size());
  for (const auto& [offset, values] : diagonals) {
    values.require(dtype, queue.context);
    list.push_back({offset, values.bytes(queue.context), values.size()});
  }
  return with_index_type(dtype_named(index_dtype), [&]<class I>(I) {
    return adopt_untyped(
        queue, diags_array<I>(queue.context, shape.first, shape.second, element_type_of(dtype), list), dtype);
  });
}

AnySparse draw_entries(const Queue& queue, Sizes shape, std::string_view dtype_name,
                       std::string_view index_dtype, std::int64_t nnz, std::uint64_t seed) {
  const Dtype dtype = dtype_named(dtype_name);
  return with_index_type(dtype_named(index_dtype), [&]<class I>(I) {
    return adopt_untyped(
        queue, random_array<I>(queue.context, shape.first, shape.second, element_type_of(dtype), nnz, seed),
        dtype);
  });
}

AnySparse kronecker_product(const Queue& queue, const AnySparse& a, const AnySparse& b) {
  return moved_entries(queue, a, [&]<class I>(const UntypedCsrView<I>& left) {
    return kron(queue.context, left, untyped_view<I>(queue.context, b));
  });
}

}  // namespace

ElementType element_type_of(Dtype dtype) {
  const auto size = static_cast<int>(size_of(dtype));
  if (dtype == Dtype::float16 || dtype == Dtype::bfloat16) return {size, Arithmetic::none};
  if (dtype == Dtype::float32 || dtype == Dtype::float64) return {size, Arithmetic::real};
  if (dtype == Dtype::complex64 || dtype == Dtype::complex128) return {size, Arithmetic::complex};
  return {size, dtype == Dtype::boolean ? Arithmetic::boolean : Arithmetic::integer};
}

AnyArray adopt_untyped(const Queue& queue, UntypedArray array, Dtype dtype) {
  const auto owner = share(queue, std::move(array));
  return {.data = owner->data(),
          .dtype = dtype,
          .shape = {owner->size(), 1},
          .device = queue.context.device(),
          .owner = owner};
}

// Each array has an owner of its own, so that a matrix that keeps only the pattern frees the values.
template <class I>
AnySparse adopt_untyped(const Queue& queue, UntypedCsrMatrix<I> matrix, Dtype dtype) {
  const auto offsets = share(queue, std::move(matrix.row_offsets));
  const auto indices = share(queue, std::move(matrix.column_indices));
  return {{matrix.rows, matrix.cols},
          vector_of(*offsets, offsets),
          vector_of(*indices, indices),
          adopt_untyped(queue, std::move(matrix.values), dtype),
          std::nullopt};
}

template AnySparse adopt_untyped(const Queue&, UntypedCsrMatrix<std::int32_t>, Dtype);
template AnySparse adopt_untyped(const Queue&, UntypedCsrMatrix<std::int64_t>, Dtype);

void bind_untyped(nanobind::module_& module) {
  module.def("gather", &gather_values, Unlocked());
  module.def("cast", &cast_array, Unlocked());
  module.def("transpose", &transpose_entries, Unlocked());
  module.def("compress", &compress, Unlocked());
  module.def("row_indices", &rows_of_entries, Unlocked());
  module.def("is_canonical", &has_canonical_rows, Unlocked());
  module.def("sort_entries", &sort_entries, Unlocked());
  module.def("merge_duplicates", &merge_duplicates, Unlocked());
  module.def("select_entries", &keep_entries, Unlocked());
  module.def("densify", &densify, Unlocked());
  module.def("block_array", &join_blocks, Unlocked());
  module.def("diags_array", &join_diagonals, Unlocked());
  module.def("random_array", &draw_entries, Unlocked());
  module.def("kron", &kronecker_product, Unlocked());
  bind_indexing(module);
  bind_dense_arrays(module);
}

}  // namespace gossamer::python
