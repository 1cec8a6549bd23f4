// Between Python's matrices and the library's untyped ones.
#pragma once

#include <nanobind/nanobind.h>

#include "gossamer/untyped.hpp"
#include "sparse.hpp"

namespace gossamer::python {

ElementType element_type_of(Dtype dtype);

/// The arrays as they are stored, whether or not the matrix is marked as transposed or conjugated.
template <class I>
UntypedCsrView<I> untyped_view(const Context& context, const AnySparse& a) {
  if (a.block) throw InvalidArgument("this operation does not take blocks");
  return {a.shape.first,
          a.shape.second,
          a.indices.size(),
          a.offsets.elements<I>(context),
          a.indices.elements<I>(context),
          a.values.bytes(context),
          element_type_of(a.values.dtype)};
}

AnyArray adopt_untyped(const Queue& queue, UntypedArray array, Dtype dtype);
template <class I>
AnySparse adopt_untyped(const Queue& queue, UntypedCsrMatrix<I> matrix, Dtype dtype);

/// The matrix that `operation` makes from A's untyped view.
template <class Operation>
AnySparse moved_entries(const Queue& queue, const AnySparse& a, const Operation& operation) {
  return with_index_type(a.indices.dtype, [&]<class I>(I) {
    return adopt_untyped(queue, operation(untyped_view<I>(queue.context, a)), a.values.dtype);
  });
}

void bind_untyped(nanobind::module_& module);
void bind_indexing(nanobind::module_& module);
void bind_dense_arrays(nanobind::module_& module);

}  // namespace gossamer::python
