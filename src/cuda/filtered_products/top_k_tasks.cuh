// What the kernels of the top-k product share. A task is a row, or some columns of a row with very many
// terms. It keeps its first k entries in a list.
#pragma once

#include "cuda/filtered_products/leaders.cuh"
#include "cuda/spgemm/row_lists.cuh"

namespace gossamer::cuda::filtered {

/// Who takes a row, and with what table, in the order in which the kernels start.
enum RowClass { kLargeBlock, kWindows, kLargeHash, kSmallHash, kSmallBlock, kRowClasses };
/// The classes before this one also take parts of rows.
inline constexpr int kSplitClasses = kWindows + 1;

template <class I>
struct Part {
  I row;
  int part;
  int parts;
  /// The length of its list.
  I count;
};

/// Those of a row lie side by side.
template <class I>
struct Parts {
  Part<I>* parts;
  Counter* size;
  std::int64_t capacity;
};

/// What fits in a class's shared memory.
struct TableSizes {
  int window;
  /// A power of two.
  int hash_slots;
};

template <class I>
struct Tasks {
  /// Of each row.
  const std::int64_t* terms;
  RowList<I> rows[kRowClasses];
  Parts<I> parts[kSplitClasses];
  TableSizes sizes[kRowClasses];
  InputAnalysis<I> analysis;
  /// How many windows of class kWindows cover the columns.
  std::int64_t windows;
  /// For each row of B, the entry at which each window begins, and its end. It is null where it would outgrow
  /// B.
  I* window_starts;
};

/// The entries that the tasks keep. The parts of a row have equal shares of its space.
template <class T, class I>
struct Lists {
  __host__ __device__ bool only_counts() const { return columns == nullptr; }

  std::int64_t k;
  std::int64_t* offsets;
  I* lengths;
  I* columns;  ///< if null, the kernels only raise each offset to the space that its row needs
  T* values;
};

__host__ __device__ inline std::int64_t longest_stored_list(std::int64_t k) {
  return k <= kMaxSharedLeaders ? k : longest_list(k) + kWarpSize;
}

template <class T, class I>
TableSizes table_sizes(const Executor& executor, RowClass row_class, std::int64_t k);

/// `round` is 0 or 1, and differs between calls with the same tasks.
template <class T, class I>
void run_tasks(const Executor& executor, const Factors<T, I>& factors, const Tasks<I>& tasks,
               const Lists<T, I>& lists, int round);

}  // namespace gossamer::cuda::filtered
