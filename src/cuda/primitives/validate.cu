// A pattern is canonical if its column array descends only where a row starts, so counting is enough.
#include "cuda/common/launch.cuh"
#include "kernels/validate.hpp"

namespace gossamer::cuda {
namespace {

constexpr int kEntriesPerThread = 16;
constexpr int kEntriesPerBlock = kEntriesPerThread * kBlockThreads;

struct Faults {
  unsigned long long invalid;
  unsigned long long descents_within_rows;
};

/// Rows and entries advance together, so that the row starts are often still in the cache.
template <class I>
__global__ void __launch_bounds__(kBlockThreads)
    count_faults(Pattern<I> a, std::int64_t rows_per_block, Faults* faults) {
  const I* __restrict__ const columns = a.column_indices;
  bool bad = thread_in_grid() == 0 && (a.row_offsets[0] != a.base || a.row_offsets[a.rows] != a.base + a.nnz);
  int descents = 0;
  using Unsigned = std::make_unsigned_t<I>;
  Unsigned highest = 0;
  const auto visit = [&](const I* column) {
    highest = max(highest, static_cast<Unsigned>(*column) - static_cast<Unsigned>(a.base));
    descents += *column <= *(column - 1);
  };
  // The first entry has none before it.
  if (thread_in_grid() == 0 && a.nnz > 0)
    highest = static_cast<Unsigned>(*columns) - static_cast<Unsigned>(a.base);
  const std::int64_t first = std::int64_t{blockIdx.x} * kEntriesPerBlock + 1;
  if (first + kEntriesPerBlock <= a.nnz) {
#pragma unroll
    for (int k = 0; k < kEntriesPerBlock; k += kBlockThreads) visit(columns + first + threadIdx.x + k);
  } else {
    for (std::int64_t k = first + threadIdx.x; k < a.nnz; k += kBlockThreads) visit(columns + k);
  }
  bad |= a.nnz > 0 && highest >= static_cast<std::uint64_t>(a.cols);
  const std::int64_t last_row = min((blockIdx.x + 1) * rows_per_block, a.rows);
#pragma unroll 2
  for (std::int64_t row = blockIdx.x * rows_per_block + threadIdx.x; row < last_row; row += kBlockThreads) {
    const I begin = a.row_offsets[row];
    const I end = a.row_offsets[row + 1];
    bad |= end < begin;
    if (begin > a.base && begin < end && begin - a.base < a.nnz)
      descents -= columns[begin - a.base] <= columns[begin - a.base - 1];
  }
  if (bad) faults->invalid = 1;

  __shared__ int in_block;
  if (threadIdx.x == 0) in_block = 0;
  __syncthreads();
  descents = sum_over_lanes(descents);
  if (lane_id() == 0) atomicAdd(&in_block, descents);
  __syncthreads();
  if (threadIdx.x == 0 && in_block != 0)
    atomicAdd(&faults->descents_within_rows, static_cast<unsigned long long>(std::int64_t{in_block}));
}

}  // namespace

template <class I>
detail::PatternKind classify(const Executor& executor, const Pattern<I>& a) {
  const Scratch<Faults> faults(executor, 1);
  executor.set_bytes(faults.data(), 0, sizeof(Faults));
  const std::int64_t blocks = ceil_div(std::max(a.rows, a.nnz), kEntriesPerBlock);
  launch(executor, count_faults<I>, {.blocks = blocks}, a, ceil_div(a.rows, blocks), faults.data());
  const Faults found = executor.read(faults.data());
  if (found.invalid != 0) return detail::PatternKind::invalid;
  return found.descents_within_rows == 0 ? detail::PatternKind::canonical : detail::PatternKind::valid;
}

#define INSTANTIATE(I) template detail::PatternKind classify(const Executor&, const Pattern<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
