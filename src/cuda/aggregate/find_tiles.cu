// A warp merges the rows of a window, once to count its tiles and once to write them.
#include "cuda/aggregate/tiles.cuh"
#include "cuda/common/split_rows.cuh"
#include "kernels/aggregate.hpp"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace {

/// With fewer, the sums of single entries are faster.
constexpr std::int64_t kMinEntriesPerTile = 112;
/// One warp takes a whole window, so none may be more than a small part of the work.
constexpr std::int64_t kMinWindows = 1024;
/// Tensor cores truncate their sums where they should round, which must not add up.
constexpr std::int64_t kMaxTilesPerWindow = 256;
constexpr unsigned kNoColumn = UINT32_MAX;

/// Without `tiles`, it leaves each window's count in `offsets`, and the greatest in `longest`. A window with
/// a row that is unsorted or has duplicates counts as too long.
__global__ void __launch_bounds__(kBlockThreads)
    merge_windows(SplitRows a, std::int64_t* offsets, int* longest, WindowTile* tiles) {
  const std::int64_t window = thread_in_grid() / kWarpSize;
  if (window * kWindowSize >= a.rows) return;
  const std::int64_t row = window * kWindowSize + lane_id();
  const bool has_row = lane_id() < kWindowSize && row < a.rows;
  unsigned entry = has_row ? a.offsets[static_cast<unsigned>(row)] - a.base : 0;
  const unsigned end = has_row ? a.offsets[static_cast<unsigned>(row) + 1] - a.base : 0;
  unsigned head = entry < end ? a.columns[entry] : kNoColumn;
  bool ascends = true;
  int count = 0;
  for (unsigned least = 0; count <= kMaxTilesPerWindow && __any_sync(kAllLanes, entry < end); ++count) {
    unsigned own_column = 0;
    unsigned bits = 0;
    for (int k = 0; k < kWindowSize; ++k) {
      if (const unsigned next = __reduce_min_sync(kAllLanes, head); next != kNoColumn) least = next;
      if (k == lane_id()) own_column = least;
      if (head != least) continue;
      bits |= 1U << k;
      head = ++entry < end ? a.columns[entry] : kNoColumn;
      ascends &= head > least;
    }
    if (!__all_sync(kAllLanes, ascends)) count = kMaxTilesPerWindow;
    if (tiles == nullptr || lane_id() >= kWindowSize) continue;
    WindowTile& tile = tiles[offsets[window] + count];
    tile.columns[lane_id()] = own_column;
    tile.row_bits[lane_id()] = static_cast<std::uint16_t>(bits);
  }
  if (tiles != nullptr || lane_id() != 0) return;
  offsets[window] = count;
  atomicMax(longest, count);
}

}  // namespace

std::shared_ptr<const Analysis> find_tiles(const Executor& executor, const Context& context,
                                           const CsrPattern& a) {
  const std::int64_t windows = ceil_div(a.rows, kWindowSize);
  if (windows < kMinWindows || a.nnz < windows * kMinEntriesPerTile) return nullptr;
  const Grid grid{.blocks = ceil_div(windows, kBlockWarps)};
  Array<std::int64_t> offsets(context, windows + 1);
  const Scratch<int> found(executor, 1);
  executor.set_bytes(found.data(), 0, sizeof(int));
  launch(executor, merge_windows, grid, SplitRows(a), offsets.data(), found.data(), nullptr);
  const int longest = executor.read(found.data());
  if (longest > kMaxTilesPerWindow) return nullptr;
  const std::int64_t count = counts_to_offsets(executor, offsets.data(), windows, 0);
  if (a.nnz < count * kMinEntriesPerTile || count < longest * kMinWindows) return nullptr;

  const auto tiles = std::make_shared<WindowTiles>(std::move(offsets), Array<WindowTile>(context, count));
  launch(executor, merge_windows, grid, SplitRows(a), tiles->offsets.data(), nullptr, tiles->tiles.data());
  executor.synchronize();
  return tiles;
}

}  // namespace gossamer::cuda
