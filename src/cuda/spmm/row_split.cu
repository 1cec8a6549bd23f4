// A block takes some rows of A and one column panel of B. A sub-warp takes each row, and the whole block
// those that would keep the other sub-warps waiting.
#include <bit>

#include "cuda/common/divisor.hpp"
#include "cuda/spmm/arguments.cuh"
#include "cuda/spmm/kernels.hpp"
#include "cuda/spmm/tuning.hpp"

namespace gossamer::cuda {
namespace {

template <class V, class I>
struct Product : RowProduct<V, I> {
  /// A thread group covers the panel, and a sub-warp's groups share out the entries.
  int group_log2;
  int subwarp_log2;
  int longest_for_subwarp;
  Divisor panels;

  /// A block's warps take rows far apart, so that a cluster of long rows is shared among many blocks.
  __device__ int row_of(int warp, int lane) const {
    return (divide(static_cast<int>(warp * gridDim.x + blockIdx.x), panels) * kWarpSize + lane) >>
           subwarp_log2;
  }

  /// Sums every stride-th entry, and then adds together the thread groups among `lanes` lanes.
  template <class Lane>
  __device__ typename Lane::Values sum_entries(const Lane& fragment, int entry, int end, int stride,
                                               int lanes) const {
    const Entries<V, I>& a = this->a;
    typename Lane::Values sums{};
    I columns[kRowSplitLoads];
    const auto load_columns = [&](int first) {
#pragma unroll
      for (int k = 0; k < kRowSplitLoads; ++k)
        columns[k] = first + k * stride < end ? load_constant(a.columns + first + k * stride) : 0;
    };
    load_columns(entry);
#pragma unroll 1
    for (; entry < end; entry += kRowSplitLoads * stride) {
      typename Lane::Values loaded[kRowSplitLoads];
      V values[kRowSplitLoads];
#pragma unroll
      for (int k = 0; k < kRowSplitLoads; ++k) {
        const bool exists = entry + k * stride < end;
        loaded[k] = exists ? fragment.load(columns[k]) : typename Lane::Values{};
        values[k] = exists ? load_constant(a.values + entry + k * stride) : V{};
      }
      load_columns(entry + kRowSplitLoads * stride);
#pragma unroll
      for (int k = 0; k < kRowSplitLoads; ++k) sums.add(conjugate_if(a.conjugated, values[k]), loaded[k]);
    }
    sums.sum_over_groups(1 << group_log2, lanes);
    return sums;
  }
};

template <class V, class I, bool kVectors>
__global__ void __launch_bounds__(kBlockThreads) spmm_rows(const __grid_constant__ Product<V, I> product) {
  using Lane = Fragment<V, kVectorBytes, kVectors>;
  __shared__ unsigned left_to_block[kBlockWarps];
  __shared__ typename Lane::Values warp_sums[kBlockWarps][kRowSplitPanelLanes];
  await_previous_kernel();
  const Epilogue<V> epilogue = product.scaling.get();
  if (epilogue.changes_nothing()) return;
  const int lanes = 1 << product.group_log2;
  const int subwarp = 1 << product.subwarp_log2;
  const int member = lane_id() & (subwarp - 1);
  const auto block = static_cast<int>(blockIdx.x);
  const int panel = block - divide(block, product.panels) * static_cast<int>(product.panels.value);
  const Lane fragment(product.b, product.width, panel * lanes * Lane::kSize, member & (lanes - 1), lanes);
  const auto offset = [&](int row) {
    return static_cast<int>(product.row_offsets[min(I{row}, product.rows)] - product.a.base);
  };

  const int row = product.row_of(warp_id(), lane_id());
  const int begin = offset(row);
  const int end = offset(row + 1);
  const bool is_long = end - begin > product.longest_for_subwarp;
  auto sums = product.sum_entries(fragment, begin + (member >> product.group_log2), is_long ? 0 : end,
                                  subwarp >> product.group_log2, subwarp);
  if (row < product.rows && !is_long && member < lanes)
    fragment.store(sums, epilogue, product.c, product.c_has_vector_rows, row);

  const unsigned long_rows = __ballot_sync(kAllLanes, is_long && member == 0);
  if (lane_id() == 0) left_to_block[warp_id()] = long_rows;
  if (__syncthreads_or(is_long) == 0) return;
#pragma unroll 1
  for (int warp = 0; warp < kBlockWarps; ++warp) {
    for (unsigned owners = left_to_block[warp]; owners != 0;) {
      const int long_row = product.row_of(warp, take_lowest(owners));
      sums = product.sum_entries(fragment, offset(long_row) + (threadIdx.x >> product.group_log2),
                                 offset(long_row + 1), kBlockThreads >> product.group_log2, kWarpSize);
      if (lane_id() < lanes) warp_sums[warp_id()][lane_id()] = sums;
      __syncthreads();
      if (threadIdx.x < lanes) {
#pragma unroll 1
        for (int other = 1; other < kBlockWarps; ++other) sums += warp_sums[other][lane_id()];
        fragment.store(sums, epilogue, product.c, product.c_has_vector_rows, long_row);
      }
      __syncthreads();
    }
  }
}

}  // namespace

template <class T, class I>
bool should_use_rows(const CsrView<T, I>& a, std::int64_t width) {
  const std::int64_t max_bytes_read =
      a.nnz >= kRowSplitLongMeanRow * a.rows ? kRowSplitBytesForLongRows : kRowSplitBytesForShortRows;
  const std::int64_t row_bytes = std::max<std::int64_t>(width * sizeof(T), kSectorBytes);
  return a.rows + a.nnz <= max_bytes_read / row_bytes && has_bounded_rows(a);
}

template <class T, class I>
void multiply_rows(const Executor& executor, const SparseOperand<T, I>& a, const DenseRows<T>& b,
                   const DenseView<T>& c, const Scaling<T>& scaling) {
  using V = OnDevice<T>;
  const auto vectors = static_cast<std::uint64_t>(ceil_div<std::int64_t>(c.cols * sizeof(T), kVectorBytes));
  const std::uint64_t lanes = std::min<std::uint64_t>(std::bit_ceil(vectors), kRowSplitPanelLanes);
  const auto mean_length = static_cast<std::uint64_t>(a.stored.nnz / a.rows());
  const std::uint64_t subwarp = std::min<std::uint64_t>(
      lanes * std::bit_ceil(ceil_div(mean_length, kRowSplitMeanRounds * kRowSplitLoads)), kWarpSize);
  const Product<V, I> product{
      row_product(a, b.view, c, scaling), std::countr_zero(lanes), std::countr_zero(subwarp),
      static_cast<int>(std::max(kRowSplitMaxRounds * kRowSplitLoads * subwarp / lanes, 2 * mean_length)),
      Divisor(static_cast<std::int64_t>(ceil_div(vectors, lanes)))};
  launch(executor, b.vectors ? spmm_rows<V, I, true> : spmm_rows<V, I, false>,
         {.blocks = ceil_div<std::int64_t>(a.rows() * subwarp, kBlockThreads) * product.panels.value,
          .dependent_launch = true},
         product);
}

#define INSTANTIATE(T, I)                                                                       \
  template bool should_use_rows(const CsrView<T, I>&, std::int64_t);                            \
  template void multiply_rows(const Executor&, const SparseOperand<T, I>&, const DenseRows<T>&, \
                              const DenseView<T>&, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
