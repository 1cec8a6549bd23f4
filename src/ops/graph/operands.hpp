// The checks and the packing that the operations of mixed.hpp and graph.hpp share.
#pragma once

#include <optional>
#include <string_view>

#include "base/checks.hpp"
#include "kernels/aggregate.hpp"

namespace gossamer::detail {

void check_pattern(const Context& context, const CsrPattern& a, std::string_view name = "the pattern");
/// Both patterns, and that they have transposed shapes and as many entries.
void check_transposed(const Context& context, const CsrPattern& a, const CsrPattern& transposed);

/// That no size is negative, and that it has data in the context's memory.
void check_elements(const Context& context, const BatchInput& x, std::string_view name);
/// Returns it with a batch stride of 0 if it serves the whole `batch`.
BatchInput checked_input(const Context& context, BatchInput x, Shape shape, std::int64_t batch,
                         std::string_view name);
void check_output(const Context& context, const BatchOutput& y, Shape shape, std::int64_t batch,
                  std::string_view name);

/// float32 for the half types, and else the type itself.
DataType sum_type(DataType type);
/// That it is one of the four real floating-point types.
void check_real(DataType type, std::string_view name);
/// That `type` is `dense` or its sum type.
void check_goes_with(DataType type, DataType dense, std::string_view name);
void check_same_type(DataType type, std::string_view name, DataType other, std::string_view other_name);

template <class Void>
bool is_empty(const DenseBatch<Void>& x) {
  return x.rows == 0 || x.cols == 0 || x.batch == 0;
}

/// Whether an optional argument is `{}`.
template <class Void>
bool is_absent(const DenseBatch<Void>& x) {
  return x.data == nullptr && x.rows == 0 && x.cols == 0;
}

/// y = beta y + constant.
void fill(const Context& context, const BatchOutput& y, const AnyScalar& beta = 0, int constant = 0);

/// An input as the kernels read it, in vectors of `width` elements. It is a copy only where need be.
class PackedBatch {
 public:
  PackedBatch(const Context& context, const BatchInput& from, int width);
  PackedBatch(const Context& context, const BatchInput& from)
      : PackedBatch(context, from, vector_width(from.type)) {}

  const BatchInput& view() const { return view_; }

 private:
  BatchInput view_;
  std::optional<Scratch<std::byte>> copy_;
};

}  // namespace gossamer::detail
