#include "cuda/primitives/copy.hpp"

#include <bit>
#include <cstdlib>

#include "cuda/common/launch.cuh"
#include "cuda/primitives/tuning.hpp"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace {

static_assert(1 << kPatchLog2 == kCopyElementsPerThread * kBlockThreads);

/// A dense matrix divided into patches of 2048 elements, which a block takes one at a time.
struct Patches {
  std::int64_t rows;
  std::int64_t cols;
  int cols_log2;

  __host__ __device__ int rows_log2() const { return kPatchLog2 - cols_log2; }
  __host__ __device__ std::int64_t across() const { return ceil_div(cols, std::int64_t{1} << cols_log2); }
  __host__ __device__ std::int64_t count() const {
    return across() * ceil_div(rows, std::int64_t{1} << rows_log2());
  }

  /// Calls visit(k, row, column, position) for this thread's k-th element, with neighbouring threads along
  /// whichever direction is asked for. `position` is the element's place in a padded copy of the patch.
  template <class Visit>
  __device__ void walk(std::int64_t patch, bool along_rows, Visit visit) const {
    const std::int64_t first_row = patch / across() << rows_log2();
    const std::int64_t first_column = patch % across() << cols_log2;
#pragma unroll
    for (int k = 0; k < kCopyElementsPerThread; ++k) {
      const int element = k * kBlockThreads + threadIdx.x;
      const int row = along_rows ? element >> cols_log2 : element & ((1 << rows_log2()) - 1);
      const int column = along_rows ? element & ((1 << cols_log2) - 1) : element >> rows_log2();
      const int position = (row << cols_log2) + column;
      if (first_row + row < rows && first_column + column < cols) {
        visit(k, first_row + row, first_column + column,
              position + (position >> max(cols_log2, kWarpSizeLog2 - 1)));
      }
    }
  }
};

Patches patches_of(std::int64_t rows, std::int64_t cols) {
  const auto log2_up = [](std::int64_t size) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size - 1)));
  };
  return {rows, cols, std::min(log2_up(cols), std::max(kWarpSizeLog2, kPatchLog2 - log2_up(rows)))};
}

template <class V>
struct Strided {
  V* data;
  std::int64_t row_stride;
  std::int64_t column_stride;
  bool along_rows;

  __device__ V& at(std::int64_t row, std::int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
};

template <class T>
auto strided(const DenseView<T>& view) {
  auto* data = on_device(view.data);
  return Strided<std::remove_pointer_t<decltype(data)>>{
      data, view.row_stride, view.column_stride, std::abs(view.column_stride) <= std::abs(view.row_stride)};
}

template <class V>
struct Assign {
  bool conjugated;

  __device__ bool changes_nothing() const { return false; }
  __device__ void operator()(V value, V& place) const { place = conjugate_if(conjugated, value); }
};

template <class V>
struct Update {
  DeviceScaling<V> scaling;

  __device__ bool changes_nothing() const { return scaling.get().changes_nothing(); }
  __device__ void operator()(V value, V& place) const { scaling.get().apply(value, &place); }
};

template <class V, class Store>
__global__ void __launch_bounds__(kBlockThreads, 4)
    copy_patches(Patches patches, Strided<const V> from, Strided<V> to, Store store, const int* skip) {
  __shared__ V transposed_patch[(1 << kPatchLog2) + (1 << (kPatchLog2 - kWarpSizeLog2 + 1))];
  await_previous_kernel();
  if (store.changes_nothing() || (skip != nullptr && *skip != 0)) return;
  for (std::int64_t patch = blockIdx.x; patch < patches.count(); patch += gridDim.x) {
    V held[kCopyElementsPerThread] = {};
    patches.walk(patch, from.along_rows,
                 [&](int k, std::int64_t row, std::int64_t column, int) { held[k] = from.at(row, column); });
    __syncthreads();
    patches.walk(patch, from.along_rows, [&](int k, std::int64_t, std::int64_t, int position) {
      transposed_patch[position] = held[k];
    });
    __syncthreads();
    patches.walk(patch, to.along_rows, [&](int, std::int64_t row, std::int64_t column, int position) {
      store(transposed_patch[position], to.at(row, column));
    });
  }
}

template <class V>
__global__ void __launch_bounds__(kBlockThreads)
    scale_patches(Patches patches, Strided<V> c, DeviceScalar<V> factor) {
  await_previous_kernel();
  const V beta = factor.get();
  if (beta == V{1}) return;
  patches.walk(blockIdx.x, c.along_rows, [&](int, std::int64_t row, std::int64_t column, int) {
    c.at(row, column) = beta == V{} ? V{} : scaled(beta, c.at(row, column));
  });
}

template <class V, class I>
__global__ void __launch_bounds__(kBlockThreads)
    gather_kernel(const V* from, const I* sources, std::int64_t count, V* to) {
  await_previous_kernel();
  const std::int64_t first = (std::int64_t{blockIdx.x} << kPatchLog2) + threadIdx.x;
  V held[kCopyElementsPerThread];
#pragma unroll
  for (int k = 0; k < kCopyElementsPerThread; ++k)
    held[k] = from[load_once(sources + min(first + k * kBlockThreads, count - 1))];
#pragma unroll
  for (int k = 0; k < kCopyElementsPerThread; ++k) {
    if (first + k * kBlockThreads < count) to[first + k * kBlockThreads] = held[k];
  }
}

}  // namespace

template <class T>
void copy_dense_unless(const Executor& executor, const int* skip, const DenseView<const T>& from,
                       const DenseView<T>& to) {
  const Patches patches = patches_of(from.rows, from.cols);
  launch_resident(executor, copy_patches<OnDevice<T>, Assign<OnDevice<T>>>,
                  {.blocks = patches.count(), .dependent_launch = true}, patches, strided(from), strided(to),
                  {from.conjugated}, skip);
}

template <class T>
void update_dense(const Executor& executor, const DenseView<const T>& from, const DenseView<T>& to,
                  const Scaling<T>& scaling) {
  const Patches patches = patches_of(from.rows, from.cols);
  launch_resident(executor, copy_patches<OnDevice<T>, Update<OnDevice<T>>>,
                  {.blocks = patches.count(), .dependent_launch = true}, patches, strided(from), strided(to),
                  {on_device(scaling)}, nullptr);
}

template <class T>
void copy_dense(const Executor& executor, const DenseView<const T>& from, const DenseView<T>& to) {
  copy_dense_unless(executor, nullptr, from, to);
}

template <class T>
void scale_dense(const Executor& executor, const DenseView<T>& c, const Scalar<T>& beta) {
  const Patches patches = patches_of(c.rows, c.cols);
  launch(executor, scale_patches<OnDevice<T>>, {.blocks = patches.count(), .dependent_launch = true}, patches,
         strided(c), on_device(beta));
}

template <class T>
void scale_values(const Executor& executor, const T* from, std::int64_t count, const Scalar<T>& factor,
                  T* to) {
  const auto* input = on_device(from);
  auto* output = on_device(to);
  const auto scalar = on_device(factor);
  for_each(executor, count, [=] __device__(std::int64_t k) { output[k] = scaled(scalar.get(), input[k]); });
}

template <class T, class I>
void gather(const Executor& executor, const T* from, const I* sources, std::int64_t count, T* to) {
  launch(executor, gather_kernel<OnDevice<T>, I>,
         {.blocks = ceil_div(count, 1 << kPatchLog2), .dependent_launch = true}, on_device(from), sources,
         count, on_device(to));
}

template <class I>
void shift_indices(const Executor& executor, const I* from, std::int64_t count, I shift, I* to) {
  for_each(executor, count,
           [=] __device__(std::int64_t k) { to[k] = (from != nullptr ? from[k] : 0) + shift; });
}

#define INSTANTIATE(T)                                                                        \
  template void copy_dense_unless(const Executor&, const int*, const DenseView<const T>&,     \
                                  const DenseView<T>&);                                       \
  template void copy_dense(const Executor&, const DenseView<const T>&, const DenseView<T>&);  \
  template void update_dense(const Executor&, const DenseView<const T>&, const DenseView<T>&, \
                             const Scaling<T>&);                                              \
  template void scale_dense(const Executor&, const DenseView<T>&, const Scalar<T>&);          \
  template void scale_values(const Executor&, const T*, std::int64_t, const Scalar<T>&, T*);
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(I)                                                         \
  template void gather(const Executor&, const I*, const I*, std::int64_t, I*); \
  template void shift_indices(const Executor&, const I*, std::int64_t, I, I*);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I) template void gather(const Executor&, const T*, const I*, std::int64_t, T*);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
