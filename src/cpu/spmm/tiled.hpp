// A copy of a real matrix in tiles, for a B that outgrows the caches and whose rows no order of A's rows
// would reuse. The sums of a block of rows stay in L2, while B passes through it from end to end.
#pragma once

#include <optional>

#include "cpu/common/row_product.hpp"
#include "gossamer/array.hpp"

namespace gossamer::cpu {

template <class T>
struct TiledMatrix {
  /// The entries that one row has in one tile.
  struct Segment {
    std::uint16_t row;  ///< counted from its block's first
    std::uint16_t length;
  };

  /// Where a block of rows starts.
  struct Block {
    std::int64_t row = 0;
    std::int64_t entry = 0;
  };

  std::int64_t tiles_per_block;
  std::vector<Block> blocks;                 ///< and one more for the ends
  std::vector<std::int64_t> first_segments;  ///< of each tile, block by block, and one more
  /// Within a tile they ascend by length, so that the branch at their end can be predicted.
  Array<Segment> segments;
  Array<std::uint16_t> columns;  ///< counted from their tile's first
  Array<T> values;
  std::vector<std::int64_t> long_rows;  ///< left out, since threads have to share them
};

/// Whether a block of rows would use each row of B often enough.
bool is_dense_enough_for_tiles(const Executor& executor, std::int64_t rows, std::int64_t cols,
                               std::int64_t nnz);

/// Nothing if a row's columns descend anywhere, since tiles would then change the order of its sum.
template <class T, class I>
std::optional<TiledMatrix<T>> build_tiles(const Executor& executor, const Context& context,
                                          const CsrView<T, I>& a);

/// B and C are row-major. Each row is summed as the microkernel sums it when it prefetches B.
template <class T>
void multiply_tiled(const Executor& executor, const TiledMatrix<T>& a, const DenseView<const T>& b,
                    const DenseView<T>& c, const Epilogue<T>& epilogue);

}  // namespace gossamer::cpu
