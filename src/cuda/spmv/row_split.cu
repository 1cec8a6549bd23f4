// A group of lanes takes each row, a warp those that would keep its other groups waiting, and the block those
// that would keep its other warps waiting.
#include <bit>

#include "cuda/common/entries.cuh"
#include "cuda/common/launch.cuh"
#include "cuda/common/load_order.cuh"
#include "cuda/spmv/kernels.hpp"
#include "cuda/spmv/tuning.hpp"
#include "cuda/spmv/whole_loads.cuh"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

/// Which rows are left to a warp, and which to the block.
template <class I>
struct RowClasses {
  RowClasses(std::int64_t rows, std::int64_t nnz) {
    constexpr std::int64_t kWarpRounds = kMaxRounds * kInFlight * kWarpSize;
    const std::int64_t mean_length = ceil_div(nnz, rows);
    // A mean row takes half a round, which leaves capacity for longer ones.
    lanes_log2 = std::min(
        std::countr_zero(std::bit_ceil<std::uint64_t>(ceil_div(mean_length, kInFlight / 2))), kWarpSizeLog2);
    longest_for_warp = static_cast<I>(std::max(kWarpRounds, std::min(kMaxRounds * mean_length, nnz)));
  }

  __device__ bool is_long(I length) const { return length > kMaxRounds * kInFlight << lanes_log2; }
  __device__ bool is_huge(I length) const { return length > longest_for_warp; }

  int lanes_log2;
  I longest_for_warp;
};

/// kIsAligned is for complex values and elements of x.
template <class V, class I, bool kIsAligned>
struct Product {
  const I* row_offsets;
  std::int64_t rows;
  Entries<V, I> a;
  const V* x;
  V* y;
  DeviceScaling<V> scaling;
  RowClasses<I> classes;
  /// With a plan, the first blocks take the rows that need a warp, which then keep no other rows waiting.
  const I* listed_rows;
  int listed_count;
  int listed_blocks;

  /// The sum over every stride-th of the `count` entries from `first` on.
  __device__ V sum_entries(I first, I count, int stride) const {
    V sum{};
    const I* columns = a.columns + first;
    const V* values = a.values + first;
#pragma unroll 1
    for (; count > 0;
         count -= kInFlight * stride, columns += kInFlight * stride, values += kInFlight * stride) {
      I loaded_columns[kInFlight];
      V loaded[kInFlight];
#pragma unroll
      for (int k = 0; k < kInFlight; ++k) {
        loaded_columns[k] = k * stride < count ? load_once(columns + k * stride) : 0;
        loaded[k] = k * stride < count ? load_once(values + k * stride, kIsAligned) : V{};
      }
      send_loads_first();
#pragma unroll
      for (int k = 0; k < kInFlight; ++k) {
        const V factor =
            k * stride < count ? load_constant(x + (loaded_columns[k] - a.base), kIsAligned) : V{};
        sum = add_product(sum, conjugate_if(a.conjugated, loaded[k]), factor);
      }
    }
    return sum;
  }

  __device__ V sum_with_warp(I begin, I length) const {
    return sum_over_lanes(sum_entries(begin + lane_id(), length - lane_id(), kWarpSize));
  }

  /// A block's warps lie far apart, so that a cluster of long rows is shared among many blocks.
  __device__ std::int64_t row_of(int warp, int lane) const {
    return ((std::int64_t{warp} * (gridDim.x - listed_blocks) + blockIdx.x - listed_blocks) * kWarpSize +
            lane) >>
           classes.lanes_log2;
  }
};

template <class V, class I, bool kIsAligned>
__global__ void __launch_bounds__(kBlockThreads) spmv_rows(Product<V, I, kIsAligned> product) {
  __shared__ unsigned left_to_block[kBlockWarps];
  __shared__ V warp_sums[kBlockWarps];
  await_previous_kernel();
  const Epilogue<V> update = product.scaling.get();
  if (update.changes_nothing()) return;
  if (static_cast<int>(blockIdx.x) < product.listed_blocks) {
    const std::int64_t place = thread_in_grid() / kWarpSize;
    if (place >= product.listed_count) return;
    const I row = product.listed_rows[place];
    const I begin = product.row_offsets[row];
    const V sum = product.sum_with_warp(begin - product.a.base, product.row_offsets[row + 1] - begin);
    if (lane_id() == 0) update.apply(sum, product.y + row);
    return;
  }
  const int lanes = 1 << product.classes.lanes_log2;
  const int member = lane_id() & (lanes - 1);
  const std::int64_t row = product.row_of(warp_id(), lane_id());
  const bool exists = row < product.rows;
  const I begin = exists ? product.row_offsets[row] - product.a.base : 0;
  const I length = exists ? product.row_offsets[row + 1] - product.a.base - begin : 0;
  const bool is_long = product.classes.is_long(length);
  const bool is_huge = product.classes.is_huge(length);

  V sum = sum_over_lanes(product.sum_entries(begin + member, is_long ? 0 : length - member, lanes), lanes);
  const bool is_elsewhere = product.listed_blocks > 0 ? is_long : is_huge;
  for (unsigned owners = __ballot_sync(kAllLanes, is_long && !is_elsewhere && member == 0); owners != 0;) {
    const int owner = take_lowest(owners);
    const V long_sum = product.sum_with_warp(from_lane(begin, owner), from_lane(length, owner));
    if (lane_id() == owner) sum = long_sum;
  }
  if (exists && !is_elsewhere && member == 0) update.apply(sum, product.y + row);

  const unsigned huge = __ballot_sync(kAllLanes, is_huge && member == 0);
  if (lane_id() == 0) left_to_block[warp_id()] = huge;
  if (__syncthreads_or(is_huge) == 0) return;
  for (int warp = 0; warp < kBlockWarps; ++warp) {
    for (unsigned owners = left_to_block[warp]; owners != 0;) {
      const std::int64_t huge_row = product.row_of(warp, take_lowest(owners));
      const I first = product.row_offsets[huge_row] + static_cast<I>(threadIdx.x);
      sum = sum_over_lanes(product.sum_entries(first - product.a.base,
                                               product.row_offsets[huge_row + 1] - first, kBlockThreads));
      if (lane_id() == 0) warp_sums[warp_id()] = sum;
      __syncthreads();
      sum = sum_over_lanes(warp_sums[lane_id() % kBlockWarps], kBlockWarps);
      if (threadIdx.x == 0) update.apply(sum, product.y + huge_row);
      __syncthreads();
    }
  }
}

template <bool kIsAligned, class T, class I>
void run(const Executor& executor, const SparseOperand<T, I>& a, const LongRows<I>* plan, const T* x, T* y,
         const Scaling<T>& scaling) {
  const int listed = plan != nullptr ? plan->count : 0;
  const Product<OnDevice<T>, I, kIsAligned> product{a.stored.row_offsets,
                                                    a.rows(),
                                                    entries_of(a),
                                                    on_device(x),
                                                    on_device(y),
                                                    on_device(scaling),
                                                    {a.rows(), a.stored.nnz},
                                                    plan != nullptr ? plan->rows.data() : nullptr,
                                                    listed,
                                                    ceil_div(listed, kBlockWarps)};
  launch(executor, spmv_rows<OnDevice<T>, I, kIsAligned>,
         {.blocks = product.listed_blocks + ceil_div(a.rows() << product.classes.lanes_log2, kBlockThreads),
          .dependent_launch = true},
         product);
}

}  // namespace

template <class I>
std::shared_ptr<const LongRows<I>> find_long_rows(const Executor& executor, const Context& context,
                                                  const Pattern<I>& a) {
  const RowClasses<I> classes(a.rows, a.nnz);
  if (classes.lanes_log2 == kWarpSizeLog2 || a.nnz > kSmallEntries) return nullptr;
  Array<I> rows(context, a.nnz / (kMaxRounds * kInFlight << classes.lanes_log2));
  const Scratch<int> count(executor, 1);
  executor.set_bytes(count.data(), 0, sizeof(int));
  // The list's order differs from run to run, which changes no sum.
  for_each(executor, a.rows,
           [a, classes, to = rows.data(), taken = count.data()] __device__(std::int64_t row) {
             const I length = a.row_offsets[row + 1] - a.row_offsets[row];
             if (classes.is_long(length) && !classes.is_huge(length))
               to[atomicAdd(taken, 1)] = static_cast<I>(row);
           });
  const int found = executor.read(count.data());
  return found > 0 ? std::make_shared<LongRows<I>>(std::move(rows), found) : nullptr;
}

template <class T, class I>
void spmv_row_split(const Executor& executor, const SparseOperand<T, I>& a, const LongRows<I>* plan,
                    const T* x, T* y, const Scaling<T>& scaling) {
  if constexpr (is_complex<T>) {
    if (!is_aligned_to_size(a.stored.values) || !is_aligned_to_size(x))
      return run<false>(executor, a, plan, x, y, scaling);
  }
  run<true>(executor, a, plan, x, y, scaling);
}

#define INSTANTIATE(I)                                                                        \
  template std::shared_ptr<const LongRows<I>> find_long_rows(const Executor&, const Context&, \
                                                             const Pattern<I>&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                                                 \
  template void spmv_row_split(const Executor&, const SparseOperand<T, I>&, const LongRows<I>*, const T*, \
                               T*, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
