// SpMM with types by role, and with mean, max or min in place of the sum.
//
// In this header, and in those of SDDMM, softmax and attention, the pattern has at least one entry, no output
// is empty, and an input that serves a whole batch has a batch stride of 0. Dense inputs are packed: their
// rows are contiguous, and less than 2^32 bytes apart. On CUDA they are also padded with zeros to whole,
// aligned vectors of vector_width() elements.
#pragma once

#include "gossamer/graph.hpp"
#include "kernels/analysis.hpp"
#include "portable/graph.hpp"

namespace gossamer::detail {

/// The most rows, columns and entries. The GPU kernels count in 32 bits, which halves their registers and
/// their work.
inline constexpr std::int64_t kMaxCount = (std::int64_t{1} << 32) - 2;

constexpr int vector_width(DataType type) {
  return type == DataType::int8 ? 8 : 16 / portable::size_of(type);
}

/// Y = alpha A X + beta Y.
struct RowSums {
  CsrPattern a;
  /// Ones if it has no data.
  BatchInput values;
  BatchInput x;
  BatchOutput y;
  AnyScaling scaling;
  /// Divides each row by its length.
  bool mean = false;
  /// If it has data, an entry counts only in the columns where this holds the entry's position. It is packed
  /// to X's width.
  BatchInput chosen;
  /// `chosen` has the rows of X, and not those of Y.
  bool chosen_beside_x = false;

  /// A plain sum of so few columns reads single elements, and its X has no padding.
  bool is_unpadded() const { return chosen.data == nullptr && y.cols <= 2; }
};

struct RowExtremes {
  CsrPattern a;
  BatchInput values;
  BatchInput x;
  BatchOutput y;
  bool minimum = false;
  /// Left out if it has no data.
  BatchOutput chosen;
};

}  // namespace gossamer::detail

// clang-format off
GOSSAMER_DECLARE_KERNELS(

/// Up to this many columns, the kernels of multiply() are faster than sum_rows() where both apply.
std::int64_t max_width_for_multiply(const Executor& executor);

/// What CsrPattern::plan is to be, or null. It follows the pattern's order of rows, and is complete on return.
std::shared_ptr<const Analysis> analyze_pattern(const Executor& executor, const Context& context,
                                                const CsrPattern& a);

/// What CsrPattern::tiles is to be, or null. It is complete on return.
std::shared_ptr<const Analysis> find_tiles(const Executor& executor, const Context& context, const CsrPattern& a);

void sum_rows(const Executor& executor, const detail::RowSums& job);
void find_row_extremes(const Executor& executor, const detail::RowExtremes& job);

)
// clang-format on
