// A CSR or BSR matrix of any types, and the library's operations on it.
#pragma once

#include <functional>
#include <optional>
#include <tuple>
#include <utility>

#include "array.hpp"
#include "gossamer/matrices.hpp"
#include "gossamer/plan.hpp"

namespace gossamer::python {

using Sizes = std::pair<std::int64_t, std::int64_t>;

/// Blocks are row-major. `shape` and `block` are as stored, whatever `transposed` says.
struct AnySparse {
  Sizes shape;
  AnyArray offsets;
  AnyArray indices;
  AnyArray values;
  std::optional<Sizes> block;
  bool transposed = false;
  bool conjugated = false;

  template <class T, class I>
  SparseOperand<T, I> entries(const Context& context) const {
    if (block) throw InvalidArgument("this operation does not take blocks");
    return {{shape.first, shape.second, indices.size(), offsets.elements<I>(context),
             indices.elements<I>(context), values.elements<T>(context)},
            transposed,
            conjugated};
  }
};

/// Calls `function` with a value and an index of the matrix's types.
template <class Function>
auto with_types(const AnySparse& a, const Function& function) {
  return with_value_type(a.values.dtype, [&](auto value) {
    return with_index_type(a.indices.dtype, [&](auto index) { return function(value, index); });
  });
}

/// Each array gets an owner of its own, so that a matrix with other values can keep the pattern alone.
template <class Matrix>
AnySparse adopt_sparse(const Queue& queue, Matrix matrix, std::optional<Sizes> block = {}) {
  const auto take = [&]<class T>(const Array<T>& part) {
    return adopt_vector(queue, std::move(const_cast<Array<T>&>(part)));
  };
  return {{matrix.rows(), matrix.cols()},
          take(matrix.row_offsets()),
          take(matrix.column_indices()),
          take(matrix.values()),
          block};
}

/// The contents of the index arrays. Python has checked their lengths.
void validate(const Queue& queue, const AnySparse& a, const char* name);
void validate_coordinates(const Queue& queue, Sizes shape, const AnyArray& rows, const AnyArray& columns);
/// That `rows` are distinct and below `count`.
void validate_rows(const Queue& queue, const AnyArray& rows, std::int64_t count);

/// C = A B, again and again. It keeps the matrix's arrays alive.
class DenseProduct {
 public:
  /// Without `planned`, a transposed matrix is analysed in every call.
  DenseProduct(const Queue& queue, AnySparse a, bool planned, PlanOptions options);

  void run(const Queue& queue, const AnyArray& b, const AnyArray& c) const;
  /// Only these block rows of C, which are valid.
  void run_masked(const Queue& queue, const AnyArray& b, const AnyArray& c, const AnyArray& rows) const;
  std::string explain(std::int64_t width) const;

 private:
  void refuse_overlap(const AnyArray& c) const;

  AnySparse a_;
  std::shared_ptr<const void> plan_;
};

/// A B from the operands' present values, with the result's pattern found once.
class SparseProduct {
 public:
  SparseProduct(const Queue& queue, AnySparse a, AnySparse b);

  AnySparse run(const Queue& queue) const;

 private:
  AnySparse a_;
  AnySparse b_;
  std::shared_ptr<const void> plan_;
};

AnySparse multiply_sparse(const Queue& queue, const AnySparse& a, const AnySparse& b);
/// alpha A + beta B. Real matrices take the real parts of alpha and beta.
AnySparse add(const Queue& queue, const AnySparse& a, const AnySparse& b, std::complex<double> alpha,
              std::complex<double> beta);
AnySparse prune(const Queue& queue, const AnySparse& a, double tolerance);
/// Sorted rows.
AnySparse sum_duplicates(const Queue& queue, const AnySparse& a);
AnySparse to_csr(const Queue& queue, const AnySparse& a);
/// The offsets, indices and permutation of a PermutedPattern.
using AnyPattern = std::tuple<AnyArray, AnyArray, AnyArray>;
AnyPattern transposed_pattern(const Queue& queue, const AnySparse& a);
/// BSR stays in its blocks.
AnySparse scale(const Queue& queue, const AnySparse& a, std::complex<double> factor);
AnySparse transpose_blocks(const Queue& queue, const AnySparse& a, bool conjugate);
AnySparse to_bsr(const Queue& queue, const AnySparse& a, Sizes block);

}  // namespace gossamer::python
