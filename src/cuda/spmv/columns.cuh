// Column indices that a plan has rewritten for the merge-path kernel.
#pragma once

#include <optional>

#include "cuda/spmv/known_tiles.cuh"

namespace gossamer::cuda {

/// One of a tile's windows in the high bits, and a column of that window in the low ones.
using ShortColumn = std::uint16_t;
inline constexpr int kWindowLog2 = 11;
/// A whole window then fits in 32 bits, with either index base.
inline constexpr std::int64_t kMaxRewrittenCols = INT32_MAX - (1 << kWindowLog2);

/// A window is an aligned range of columns. A tile whose columns lie in at most 32 names them in 16 bits.
struct ShortColumns {
  /// The first column of each, 32 for each tile, or -1 where a tile needs more.
  Array<std::int32_t> windows;
  Array<ShortColumn> codes;
};

/// The merge-path kernel keeps their elements of x in shared memory, where a warp gathers several times as
/// fast as from L1.
template <class I>
struct PopularColumns {
  /// Counted from 0.
  Array<std::int32_t> listed;
  /// The matrix's columns, with ~k in place of the k-th of the list.
  Array<I> columns;
};

template <class T>
int popular_capacity(const Executor& executor) {
  return static_cast<int>(executor.properties().shared_bytes_per_block * spmv_tuning::kPopularSharedMemory /
                          sizeof(T));
}

/// If there are hardly more columns than `capacity`, L1 holds them all.
template <class I>
bool may_have_popular_columns(const Pattern<I>& a, int capacity) {
  using namespace spmv_tuning;
  return a.nnz >= kMinRewrittenEntries && a.cols > capacity + capacity / 2 &&
         a.cols <= std::min(a.nnz / kMinPopularMeanColumn, kMaxRewrittenCols);
}

/// How often each column comes in a sample of the entries.
template <class I>
class ColumnSample {
 public:
  /// It waits.
  ColumnSample(const Executor& executor, const Pattern<I>& a, int capacity);

  /// Of the sample, in the `capacity` most popular columns.
  double popular_share() const { return popular_share_; }

  PopularColumns<I> list_popular(const Context& context) &&;

 private:
  const Executor& executor_;
  Pattern<I> a_;
  int capacity_;
  Scratch<std::int32_t> hits_;
  /// Columns with more hits are popular, and some that have just as many.
  int fewest_hits_;
  double popular_share_;
};

/// Empty where many tiles need too many windows. It waits.
template <class I>
std::optional<ShortColumns> shorten_columns(const Executor& executor, const Context& context,
                                            const Pattern<I>& a, const KnownTiles<I>& tiles);

}  // namespace gossamer::cuda
