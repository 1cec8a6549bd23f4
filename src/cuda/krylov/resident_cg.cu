// Many iterations of CG in one cooperative kernel, for a system that stays in the cache. The product is fused
// with the first sum, and three barriers stand in for an iteration's four launches.
//
// The rows are cut into parts by the matrix and the GPU's model alone. Every block keeps a copy of the
// scalars and adds up the parts' sums in the same order, so all agree on when to stop.
#include <bit>

#include "base/type_lists.hpp"
#include "cuda/common/entries.cuh"
#include "cuda/common/grid_sync.cuh"
#include "cuda/krylov/block_sums.cuh"
#include "cuda/krylov/tuning.hpp"
#include "kernels/krylov.hpp"

namespace gossamer::cuda {
namespace {

using namespace krylov_constants;
using portable::CgState;
using portable::Wide;

struct RowSplit {
  std::int64_t rows;
  std::int64_t rows_per_part;
  int parts;
  /// The threads that share a row.
  int lanes_log2;

  __device__ std::int64_t begin(int part) const { return part * rows_per_part; }
  __device__ std::int64_t end(int part) const { return min(begin(part + 1), rows); }
};

RowSplit split_rows(const Executor& executor, std::int64_t rows, std::int64_t nnz) {
  const std::uint64_t wanted = std::max<std::int64_t>(ceil_div(nnz, rows * kMeanEntriesPerThread), 1);
  const int lanes_log2 = std::min(std::countr_zero(std::bit_ceil(wanted)), kWarpSizeLog2);
  const std::int64_t most = std::min(executor.properties().sm_count, Reduction::kMaxParts);
  const std::int64_t parts = std::min(ceil_div(rows << lanes_log2, kResidentThreads), most);
  return {rows, ceil_div(rows, parts), static_cast<int>(parts), lanes_log2};
}

template <class V, class I>
struct System {
  const I* row_offsets;
  Entries<V, I> a;
  portable::CgVectors<V> vectors;
  RowSplit split;
  /// Space for two sets of sums, since a block may write the next while another still reads the last.
  Wide<V>* partial;

  /// q = A p on one part, and its terms of (p, q).
  __device__ void multiply(int part, Wide<V>& curvature) const {
    const int lanes = 1 << split.lanes_log2;
    const int member = static_cast<int>(threadIdx.x) & (lanes - 1);
    const std::int64_t end = split.end(part);
    for (std::int64_t first = split.begin(part); first < end; first += kResidentThreads >> split.lanes_log2) {
      const std::int64_t row = first + (threadIdx.x >> split.lanes_log2);
      const bool exists = row < end;
      const V own = exists ? vectors.p[row] : V{};
      const I start = exists ? load_constant(row_offsets + row) - a.base : 0;
      const I length = exists ? load_constant(row_offsets + row + 1) - a.base - start : 0;
      V sum{};
#pragma unroll 1
      for (std::int64_t done = member; done < length; done += kEntriesInFlight * lanes) {
        I columns[kEntriesInFlight];
        V values[kEntriesInFlight];
#pragma unroll
        for (int k = 0; k < kEntriesInFlight; ++k) {
          const std::int64_t at = done + k * lanes;
          columns[k] = at < length ? load_constant(a.columns + start + at) - a.base : -1;
          values[k] = at < length ? load_constant(a.values + start + at) : V{};
        }
#pragma unroll
        for (int k = 0; k < kEntriesInFlight; ++k) {
          const V factor = columns[k] >= 0 ? vectors.p[columns[k]] : V{};
          sum = add_product(sum, conjugate_if(a.conjugated, values[k]), factor);
        }
      }
      sum = sum_over_lanes(sum, lanes);
      if (exists && member == 0) {
        vectors.q[row] = sum;
        portable::add_dot(curvature, own, sum);
      }
    }
  }

  template <class Pass>
  __device__ void apply(const Pass& pass, int part, Wide<V>* sums) const {
    for (std::int64_t i = split.begin(part) + threadIdx.x; i < split.end(part); i += kResidentThreads)
      pass.apply(i, pass.load(i), sums);
  }

  /// Calls work(part, sums) on this block's parts, then the pass's finish() on the totals of all.
  template <class Pass, class Work>
  __device__ void reduce(const Pass& pass, Wide<V>* of_parts, const Work& work) const {
    Wide<V> sums[Pass::kSums];
    for (int part = static_cast<int>(blockIdx.x); part < split.parts; part += static_cast<int>(gridDim.x)) {
      if (part != static_cast<int>(blockIdx.x)) __syncthreads();
#pragma unroll
      for (int k = 0; k < Pass::kSums; ++k) sums[k] = {};
      work(part, +sums);
      sum_over_block(sums);
#pragma unroll
      for (int k = 0; k < Pass::kSums; ++k) {
        if (threadIdx.x == 0) of_parts[part * Pass::kSums + k] = sums[k];
      }
    }
    sync_grid();
    if (warp_id() == 0) {
      gather_parts(sums, of_parts, split.parts, lane_id(), kWarpSize);
#pragma unroll
      for (int k = 0; k < Pass::kSums; ++k) sums[k] = sum_over_lanes(sums[k]);
      if (lane_id() == 0) pass.finish(sums);
    }
    __syncthreads();
  }

  template <bool Diagonal>
  __device__ void update_residual(CgState<V>* state) const {
    portable::CgResidual<V, Diagonal> pass{{}, state, vectors.r, vectors.q, vectors.diagonal, false};
    pass.begin();
    reduce(pass, partial + split.parts, [&](int part, Wide<V>* sums) { apply(pass, part, sums); });
  }
};

template <class V, class I>
__global__ void __launch_bounds__(kResidentThreads) cg_iterations(System<V, I> system, int iterations) {
  const portable::CgVectors<V>& vectors = system.vectors;
  auto* const state = shared_memory<CgState<V>>();
  if (threadIdx.x == 0) {
    *state = *vectors.state;
    if (blockIdx.x != 0) state->progress.history = nullptr;
  }
  __syncthreads();
  if (!state->progress.running) return;
  // A block's scalars change only after a barrier that follows every read of them.
  for (int iteration = 0; iteration < iterations && state->progress.running; ++iteration) {
    system.reduce(portable::CgCurvature<V>{{}, state}, system.partial,
                  [&](int part, Wide<V>* sums) { system.multiply(part, sums[0]); });
    if (!state->in_iteration) break;
    const bool is_scaled = vectors.diagonal != nullptr;
    is_scaled ? system.template update_residual<true>(state) : system.template update_residual<false>(state);
    portable::CgDirection<V> direction{{}, state, vectors.x, vectors.p, is_scaled ? vectors.q : vectors.r};
    direction.begin();
    for (int part = static_cast<int>(blockIdx.x); part < system.split.parts;
         part += static_cast<int>(gridDim.x))
      system.apply(direction, part, nullptr);
    sync_grid();
  }
  if (thread_in_grid() == 0) *vectors.state = *state;
}

}  // namespace

std::int64_t longest_resident_row(const Executor& executor, std::int64_t rows, std::int64_t nnz) {
  return std::int64_t{kMaxEntriesPerThread} << split_rows(executor, rows, nnz).lanes_log2;
}

template <class T, class I>
void resident_cg(const Executor& executor, const SparseOperand<T, I>& a,
                 const portable::CgVectors<OnDevice<T>>& vectors, const Reduction& reduction,
                 int iterations) {
  using V = OnDevice<T>;
  const System<V, I> system{a.stored.row_offsets, entries_of(a), vectors,
                            split_rows(executor, a.rows(), a.stored.nnz),
                            static_cast<Wide<V>*>(reduction.partial_sums)};
  launch(executor, cg_iterations<V, I>,
         {.blocks = std::min(system.split.parts, max_cooperating_blocks(executor)),
          .threads = kResidentThreads,
          .shared_bytes = sizeof(CgState<V>),
          .cooperative = true},
         system, iterations);
}

#define INSTANTIATE(T, I)                                                \
  template void resident_cg(const Executor&, const SparseOperand<T, I>&, \
                            const portable::CgVectors<OnDevice<T>>&, const Reduction&, int);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
