// A pattern as tiles for tensor cores. A window is 16 neighbouring rows, and a tile is 16 of the columns that
// they use, with a bit for each cell that has an entry. Rows are sorted, so a row's bits follow its entries.
#pragma once

#include <cstdint>

#include "gossamer/array.hpp"
#include "kernels/analysis.hpp"

namespace gossamer::cuda {

inline constexpr int kWindowSize = 16;

struct alignas(16) WindowTile {
  /// As they are stored. A window's last tile repeats a column to fill up.
  unsigned columns[kWindowSize];
  std::uint16_t row_bits[kWindowSize];
};

struct WindowTiles final : detail::Analysis {
  WindowTiles(Array<std::int64_t> window_offsets, Array<WindowTile> all_tiles)
      : offsets(std::move(window_offsets)), tiles(std::move(all_tiles)) {}

  bool holds_values() const override { return false; }

  Array<std::int64_t> offsets;
  Array<WindowTile> tiles;
};

}  // namespace gossamer::cuda
