// The output rows of the numeric phase, listed by their number of entries.
#pragma once

#include <array>

#include "cuda/primitives/sortedness.hpp"
#include "cuda/spgemm/input_analysis.cuh"
#include "cuda/spgemm/pipeline.hpp"
#include "cuda/spgemm/row_lists.cuh"
#include "cuda/spgemm/tuning.hpp"

namespace gossamer::cuda {

/// A sub-warp takes each row of the short classes, and a block each of the others.
inline constexpr int kShortClasses = 8;
inline constexpr int kLongClasses = 4;
inline constexpr int kClasses = kShortClasses + kLongClasses;

__host__ __device__ constexpr int table_slots(int short_class) {
  return kMinRowSlots << short_class;
}

/// A word of a bitmap, and how many bits are set before it.
struct alignas(8) RankedWord {
  unsigned bits;
  int rank;
};

__host__ __device__ inline std::int64_t ranked_bitmap_bytes(std::int64_t bits) {
  return ceil_div(bits, 2 * kWordBits) * 2 * static_cast<std::int64_t>(sizeof(RankedWord));
}

/// A long row's columns are a trie of bitmaps. The first level covers all the columns, and each of the others
/// has a word for each bit that is set in the one before. With one level it is a plain bitmap.
struct TrieShape {
  int levels;
  int first_level_bytes;
};

/// How the rows of one product are classed.
struct ClassLimits {
  template <class I>
  static ClassLimits of(const Executor& executor, const OutputRows<I>& job, std::size_t value_bytes);

  /// The most rows that each class can get.
  template <class I>
  std::array<std::int64_t, kClasses> capacities(const OutputRows<I>& job, const Pattern<I>& result) const;

  /// A row joins the first class that allows its entries.
  std::int64_t entries[kClasses];
  /// A row with more input rows than this skips the short classes, where it would be the last to end.
  std::int64_t input_rows;
  TrieShape trie;
  /// A long class's blocks, and the sums that each holds.
  BlockSize blocks[kLongClasses];
  int sums[kLongClasses];
};

template <class I>
struct RowClasses {
  /// For a kernel that takes the classes up to `last`, after those that took the later ones.
  bool follows_sibling(int last) const {
    return std::any_of(lists + last + 1, lists + kClasses,
                       [](const RowList<I>& list) { return list.capacity > 0; });
  }

  RowList<I> list_for_stage(int c) const {
    RowList<I> list = lists[c];
    list.follows_sibling = follows_sibling(c);
    return list;
  }

  ClassLimits limits;
  RowList<I> lists[kClasses];
};

/// The lists of the classes, and after them that of the rows that merging leaves.
template <class I>
class ClassBuffer {
 public:
  ClassBuffer(const Executor& executor, const OutputRows<I>& job, const Pattern<I>& result,
              const ClassLimits& limits, std::int64_t max_unmerged)
      : classes_{limits}, buffer_(executor, capacities(job, result, max_unmerged)) {
    for (int c = 0; c < kClasses; ++c) classes_.lists[c] = buffer_[c];
  }

  const RowClasses<I>& classes() const { return classes_; }
  const RowList<I>& unmerged() const { return buffer_[kClasses]; }
  unsigned long long* order_faults() const { return buffer_.spare_counter(); }

  /// After the rows have been classified.
  void examine_inputs(const Executor& executor, const OutputRows<I>& job,
                      const InputAnalyzer<I>& analyzer) const {
    analyzer.run(executor, job.terms[0].matrix, order_faults());
    for (int t = analyzer.analysis().rows != nullptr ? 1 : 0; t < job.term_count; ++t)
      count_order_faults(executor, job.terms[t].matrix, order_faults(), classes_.lists[0].size, kClasses);
  }

 private:
  std::array<std::int64_t, kClasses + 1> capacities(const OutputRows<I>& job, const Pattern<I>& result,
                                                    std::int64_t max_unmerged) const {
    std::array<std::int64_t, kClasses + 1> all{};
    std::ranges::copy(classes_.limits.capacities(job, result), all.begin());
    all.back() = max_unmerged;
    return all;
  }

  RowClasses<I> classes_;
  RowListBuffer<I, kClasses + 1> buffer_;
};

/// Lists the rows with entries: those of `rows`, or all if that is empty.
template <class I>
void classify_rows(const Executor& executor, const OutputRows<I>& job, const Pattern<I>& result,
                   const RowList<I>& rows, const RowClasses<I>& classes);

/// The short classes that one kernel takes.
template <class I>
struct ShortRows {
  /// Called by every thread, once. Calls work(class, sub-warp, whether it has a row, row) with whole warps.
  template <class Work>
  __device__ void deal(Work work) const {
    follows_sibling ? run_beside_previous_kernel() : await_previous_kernel();
    std::int64_t task = warp_in_grid();
#pragma unroll 1
    for (int c = last; c >= first; --c) {
      const SubWarp group(lanes[c]);
      const auto count = static_cast<std::int64_t>(*lists[c].size);
      const std::int64_t tasks = (count * group.size + kWarpSize - 1) / kWarpSize;
      for (; task < tasks; task += warps_in_grid()) {
        const std::int64_t k = task * group.per_warp() + group.index();
        work(c, group, k < count, k < count ? lists[c].rows[k] : I{0});
      }
      task -= tasks;
    }
    end_after_previous_kernel();
  }

  /// Has no blocks if the classes can have no rows.
  Grid grid(const Executor& executor, std::int64_t rows, int warp_bytes, int blocks_per_sm) const {
    std::int64_t tasks = 0;
    for (int c = first; c <= last; ++c) tasks += ceil_div(lists[c].capacity * lanes[c], kWarpSize);
    const int warps = std::clamp(kGroupBlockBytes / warp_bytes, 1, kGroupBlockThreads / kWarpSize);
    return {.blocks = std::min<std::int64_t>(ceil_div(std::min(tasks, rows), warps),
                                             blocks_per_sm * executor.properties().sm_count),
            .threads = warps * kWarpSize,
            .shared_bytes = static_cast<std::size_t>(warps * warp_bytes),
            .dependent_launch = true};
  }

  int first;
  int last;
  bool follows_sibling;
  RowList<I> lists[kShortClasses];
  int lanes[kShortClasses];
  int limits[kShortClasses];
};

/// Each row's sub-warp has the share of the lanes that its table has of a warp's slots.
template <class I>
ShortRows<I> short_rows(const RowClasses<I>& classes, int first, int last, int warp_slots) {
  ShortRows<I> rows{first, last, classes.follows_sibling(last)};
  for (int c = first; c <= last; ++c) {
    rows.lists[c] = classes.lists[c];
    rows.lanes[c] = kWarpSize * table_slots(c) / warp_slots;
    rows.limits[c] = static_cast<int>(classes.limits.entries[c]);
  }
  return rows;
}

}  // namespace gossamer::cuda
