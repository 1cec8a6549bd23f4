// Functors that find where the values of BSR, blocked ELL and sliced ELL lie in their matrix.
#pragma once

#include "portable/formats.hpp"

namespace gossamer::portable {

/// The coordinates of each value of BSR, from 0. An item is a value.
template <class I>
struct BlockCoordinates {
  Pattern<I> blocks;
  const I* row_of_block;
  BlockOrder block;
  I* rows;
  I* columns;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    const std::int64_t index = k / block.size;
    const std::int64_t within = k - index * block.size;
    rows[k] = static_cast<I>(std::int64_t{row_of_block[index] - blocks.base} * block.rows +
                             within / block.row_stride % block.rows);
    columns[k] = static_cast<I>(std::int64_t{blocks.column_indices[index] - blocks.base} * block.cols +
                                within / block.column_stride % block.cols);
  }
};

/// The row of each value of sliced ELL that is not padding, from the base. An item is a row.
template <class I>
struct SliceRows {
  std::int64_t slice_rows;
  const I* slice_offsets;
  const I* columns;
  int base;
  I* rows;

  GOSSAMER_PORTABLE void operator()(std::int64_t row) const {
    const I* bounds = slice_offsets + row / slice_rows;
    for (std::int64_t k = bounds[0] - base + row % slice_rows; k < bounds[1] - base; k += slice_rows) {
      if (columns[k] >= base) rows[k] = static_cast<I>(row + base);
    }
  }
};

/// A dense matrix cut into square blocks, of which the last in each direction may be partial.
template <class T>
struct BlockedCells {
  Cells<const T> cells;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t block;
};

/// Whether each block has a cell that is not zero. An item is a block.
template <class T>
struct FlagBlocks {
  BlockedCells<T> a;
  std::int64_t block_cols;
  unsigned char* flags;

  GOSSAMER_PORTABLE void operator()(std::int64_t index) const {
    const std::int64_t top = index / block_cols * a.block;
    const std::int64_t left = index % block_cols * a.block;
    bool found = false;
    for (std::int64_t row = top; row < top + a.block && row < a.rows && !found; ++row) {
      for (std::int64_t column = left; column < left + a.block && column < a.cols; ++column)
        found = found || !(a.cells.at(row, column) == Value<T>{});
    }
    flags[index] = found;
  }
};

/// Counts a block row's flags, and lists the first `width` of them, then padding. An item is a block row.
template <class I>
struct ListBlocks {
  const unsigned char* flags;
  std::int64_t block_cols;
  std::int64_t width;
  int base;
  I* counts;
  I* columns;

  GOSSAMER_PORTABLE void operator()(std::int64_t row) const {
    std::int64_t count = 0;
    for (std::int64_t column = 0; column < block_cols; ++column) {
      if (flags[row * block_cols + column] == 0) continue;
      if (count < width) columns[row * width + count] = static_cast<I>(column + base);
      ++count;
    }
    counts[row] = static_cast<I>(count);
    for (; count < width; ++count) columns[row * width + count] = base - 1;
  }
};

/// The values of blocked ELL, which are zeros for padding. An item is a value.
template <class T, class I>
struct GatherEllBlocks {
  BlockedCells<T> a;
  std::int64_t width;
  int base;
  const I* columns;
  Elements<T> values;

  GOSSAMER_PORTABLE void operator()(std::int64_t k) const {
    const std::int64_t slot = k / a.block;
    const std::int64_t row = slot / width;
    const std::int64_t block_column = std::int64_t{columns[row / a.block * width + slot % width]} - base;
    const std::int64_t column = block_column * a.block + k % a.block;
    values[k] = block_column >= 0 && column < a.cols ? a.cells.at(row, column) : Value<T>{};
  }
};

}  // namespace gossamer::portable
