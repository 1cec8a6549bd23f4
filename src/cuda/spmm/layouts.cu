#include "cuda/spmm/layouts.hpp"

#include "cuda/primitives/copy.hpp"
#include "cuda/spmm/group_panel.cuh"
#include "cuda/spmm/kernels.hpp"
#include "cuda/spmm/row_schedule.cuh"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace {

/// Finds whether most sampled entries have a close neighbour in the next row, as in a banded matrix. A thread
/// per row then reads a column-major B in whole sectors.
template <class I>
__global__ void sample_locality(Pattern<I> a, int* is_local) {
  constexpr int kNear = 2;
  constexpr int kLookedAt = 2 * kLongestRowsInPlace;
  await_previous_kernel();
  // Multiples of the golden ratio are spread evenly and share no period with a grid.
  const double share = fmod(0.6180339887498949 * threadIdx.x, 1.0);
  const auto row = static_cast<std::int64_t>(share * static_cast<double>(a.rows - 1));
  const I begin = a.row_offsets[row] - a.base;
  const I middle = a.row_offsets[row + 1] - a.base;
  const I end = a.row_offsets[row + 2] - a.base;
  const bool sampled = begin < middle && middle < end;
  bool near = false;
  if (sampled) {
    const I column = a.column_indices[begin + threadIdx.x % (middle - begin)];
#pragma unroll
    for (int k = 0; k < kLookedAt; ++k) {
      if (k < end - middle) near |= abs(a.column_indices[middle + k] - column) <= kNear;
    }
  }
  const int samples = __syncthreads_count(sampled);
  const int close = __syncthreads_count(near);
  if (threadIdx.x == 0) *is_local = 2 * close > samples ? 1 : 0;
}

/// Packed rows of B start at whole sectors, or whole cache lines where that adds little.
int padding_unit(std::size_t row_bytes) {
  return row_bytes <= kVectorBytes ? kVectorBytes : row_bytes <= 2 * kLineBytes ? kSectorBytes : kLineBytes;
}

/// A row-major copy of B, with space for a flag behind it.
template <class T>
struct PackedRows {
  PackedRows(const Executor& executor, const DenseView<const T>& b, std::int64_t unit)
      : buffer(executor, b.rows * ceil_div(b.cols, unit) * unit + unit),
        view(row_major_view(buffer.data(), b.rows, b.cols, ceil_div(b.cols, unit) * unit)) {}

  int* flag() const { return reinterpret_cast<int*>(view.data + view.rows * view.row_stride); }

  Scratch<T> buffer;
  DenseView<T> view;
};

template <class T>
bool is_addressable(const DenseView<const T>& b) {
  return b.row_stride <= UINT32_MAX / std::int64_t{sizeof(T)};
}

/// B as thread groups are to read it, which may be a copy in `packed`. The device skips the copy if `skip`
/// points to other than 0.
template <class T>
DenseRows<T> rows_for_groups(const Executor& executor, const DenseView<const T>& b, std::int64_t nnz,
                             bool needs_vectors, std::optional<PackedRows<T>>& packed,
                             const int* skip = nullptr) {
  const std::int64_t reads = nnz / b.rows;
  const bool straddles_lines =
      (reinterpret_cast<std::uintptr_t>(b.data) | b.row_stride * sizeof(T)) % kLineBytes != 0;
  const bool vectors = has_vector_rows(b, b.cols);
  const bool is_half = panel_for(b.cols * sizeof(T)) == GroupPanel::half;
  const bool is_copied = b.column_stride != 1 || !is_addressable(b) ||
                         (!vectors && (needs_vectors || is_half || reads >= kReadsWorthVectors)) ||
                         (straddles_lines && !is_half && reads >= kReadsWorthAligning);
  if (!is_copied) return {b, vectors};
  copy_dense_unless(executor, skip, b,
                    packed.emplace(executor, b, (is_half ? kLineBytes / 2 : kLineBytes) / sizeof(T)).view);
  return {packed->view, true};
}

/// Thread groups that write a column-major C each fill a small part of many sectors. So they write scratch
/// instead, with the scaling `unscaled`.
template <class T, class I>
void multiply_in_groups(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
                        const FoundOrder<I>& order, const DenseRows<T>& b, const DenseView<T>& c,
                        const Scaling<T>& scaling, const Scaling<T>& unscaled) {
  if (c.column_stride == 1) return multiply_row_groups(executor, a, analysis, order, b, c, scaling);
  const Scratch<T> buffer(executor, c.rows * c.cols);
  const auto sums = row_major_view(buffer.data(), c.rows, c.cols);
  multiply_row_groups(executor, a, analysis, order, b, sums, unscaled);
  update_dense<T>(executor, sums, c, scaling);
}

bool needs_vectors(std::string_view kernel) {
  return kernel == "dense_rows" || kernel == "entry_split" || kernel == "even_rows";
}

/// Any kernel but row_groups.
template <class T, class I>
void multiply_with(const Executor& executor, std::string_view kernel, const SparseOperand<T, I>& a,
                   const DenseRows<T>& b, const InPlaceColumns<T>& alternative, const DenseView<T>& c,
                   const Scaling<T>& scaling) {
  if (kernel == "dense_rows") return multiply_in_lockstep(executor, a, b.view, c, scaling);
  if (kernel == "row_split") return multiply_rows(executor, a, b, c, scaling);
  if (kernel == "merge_path") return multiply_tiles(executor, a, b, alternative, c, scaling);
  if (kernel == "entry_split") return multiply_entry_split(executor, a, {}, b, c, scaling);
  const EvennessCheck check(executor, detail::pattern_of(a.stored));
  multiply_even_rows(executor, a, check.result(), b, c, scaling);
  multiply_entry_split(executor, a, check.result(), b, c, scaling);
}

/// If the device finds no order, `kernel` makes the product. No sum of row_groups depends on the order, so
/// that kernel keeps a plan's schedule. The device still chooses between the two, as their sums differ.
template <class T, class I>
void multiply_in_quick_order(const Executor& executor, std::string_view kernel, const SparseOperand<T, I>& a,
                             const Analysis* analysis, const DenseView<const T>& b, const DenseView<T>& c,
                             const Scaling<T>& scaling) {
  std::optional<PackedRows<T>> packed;
  const auto rows_unless = [&](const int* skip) {
    return rows_for_groups(executor, b, a.stored.nnz, needs_vectors(kernel), packed, skip);
  };
  const bool has_alternative = kernel != "row_groups";
  const KeptSchedule<I>* const kept = schedule_in<I>(analysis);
  if (!has_alternative && kept != nullptr)
    return multiply_in_groups(executor, a, analysis, {}, rows_unless(nullptr), c, scaling, {});
  const bool has_order = kept != nullptr && kept->is_clustered();
  const QuickOrder<T, I> quick(executor, detail::pattern_of(a.stored), scaling, !has_order);
  FoundOrder<I> order = quick.view();
  order.has_alternative = has_alternative;
  if (!has_alternative)
    return multiply_in_groups(executor, a, nullptr, order, rows_unless(nullptr), c, scaling, {});
  // A copy that only pads the rows does not repay itself in the other kernel.
  const DenseRows<T> in_place{b, has_vector_rows(b, b.cols)};
  const bool reads_in_place =
      b.column_stride == 1 && is_addressable(b) && (in_place.vectors || !needs_vectors(kernel));
  const DenseRows<T> rows = rows_unless(reads_in_place ? quick.is_absent() : nullptr);
  multiply_with(executor, kernel, a, reads_in_place ? in_place : rows, {}, c, quick.if_not_found());
  multiply_in_groups(executor, a, has_order ? analysis : nullptr, has_order ? FoundOrder<I>{} : order, rows,
                     c, quick.if_found(), quick.unscaled_if_found());
}

}  // namespace

template <class T, class I>
void multiply_slab(const Executor& executor, const SpmmChoice& choice, const SparseOperand<T, I>& a,
                   const Analysis* analysis, const DenseView<const T>& b, const DenseView<T>& c,
                   const Scaling<T>& scaling) {
  const std::string_view kernel = choice.kernel;
  if (choice.seeks_order) return multiply_in_quick_order(executor, kernel, a, analysis, b, c, scaling);
  if (kernel == "row_groups") {
    std::optional<PackedRows<T>> packed;
    const DenseRows<T> rows = rows_for_groups(executor, b, a.stored.nnz, false, packed);
    const bool hides_stores = a.stored.nnz / a.rows() * sizeof(T) >= kRowBytesToHideStores;
    if (hides_stores) return multiply_row_groups(executor, a, analysis, {}, rows, c, scaling);
    return multiply_in_groups(executor, a, analysis, {}, rows, c, scaling, {});
  }
  const bool row_major = b.column_stride == 1;
  const bool vectors = has_vector_rows(b, b.cols);
  // A copy pays only if each row of B is then read more than once, and the product outlasts a launch.
  const bool worth_a_copy = a.stored.nnz > b.rows && a.stored.nnz > kProductsWorthALaunch / b.cols;
  const bool worth_padding =
      !vectors && b.cols * sizeof(T) < kSectorBytes && a.stored.nnz / kReadsWorthPadding >= b.rows;
  if (is_addressable(b) &&
      (needs_vectors(kernel) ? vectors : !worth_a_copy || (row_major && !worth_padding))) {
    return multiply_with(executor, kernel, a, {b, vectors}, {}, c, scaling);
  }

  const PackedRows<T> packed(executor, b, padding_unit(b.cols * sizeof(T)) / sizeof(T));
  int* in_place = nullptr;
  if (kernel == "merge_path" && !row_major && c.column_stride != 1 &&
      a.rows() >= kBlockThreads * executor.properties().sm_count &&
      a.stored.nnz <= kLongestRowsInPlace * a.rows()) {
    in_place = packed.flag();
    launch(executor, sample_locality<I>, {.threads = kSampleThreads, .dependent_launch = true},
           detail::pattern_of(a.stored), in_place);
  }
  copy_dense_unless(executor, in_place, b, packed.view);
  multiply_with(executor, kernel, a, {packed.view, true}, {b, in_place}, c, scaling);
}

#define INSTANTIATE(T, I)                                                                      \
  template void multiply_slab(const Executor&, const SpmmChoice&, const SparseOperand<T, I>&,  \
                              const Analysis*, const DenseView<const T>&, const DenseView<T>&, \
                              const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
