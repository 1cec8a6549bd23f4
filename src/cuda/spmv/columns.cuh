// Column indices that a plan has rewritten for the merge-path kernel.
#pragma once

#include <optional>

#include "cuda/common/merge_path.cuh"
#include "gossamer/array.hpp"

namespace gossamer::cuda {

/// One of a tile's windows in the high bits, and a column of that window in the low ones.
using ShortColumn = std::uint16_t;
inline constexpr int kWindowLog2 = 11;

/// A window is an aligned range of columns. A tile whose columns lie in at most 32 names them in 16 bits.
struct ShortColumns {
  /// 32 for each tile, or -1 where it needs more.
  Array<std::int32_t> windows;
  Array<ShortColumn> codes;
};

/// The elements of x that are read most are packed before each product, so that L1 holds many more of them.
template <class I>
struct PopularColumns {
  /// Counted from 0, the most popular first.
  Array<std::int32_t> listed;
  /// The matrix's columns, with ~k in place of the k-th of the list.
  Array<I> columns;
};

/// Empty where most tiles need too many windows. It waits.
template <class I>
std::optional<ShortColumns> shorten_columns(const Executor& executor, const Context& context,
                                            const Pattern<I>& a, const Tiling<I>& tiling);

/// Empty where no `count` columns hold much more than their share of the entries. It waits.
template <class I>
std::optional<PopularColumns<I>> find_popular_columns(const Executor& executor, const Context& context,
                                                      const Pattern<I>& a, int count);

}  // namespace gossamer::cuda
