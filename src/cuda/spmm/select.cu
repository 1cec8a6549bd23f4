// Chooses the kernel for a product with a dense matrix, and the layout in which that reads B.
#include "base/kernel_choice.hpp"
#include "cuda/primitives/copy.hpp"
#include "cuda/primitives/transpose.hpp"
#include "cuda/spmm/group_panel.cuh"
#include "cuda/spmm/kernels.hpp"
#include "cuda/spmm/row_schedule.cuh"
#include "cuda/spmm/tuning.hpp"
#include "kernels/primitives.hpp"
#include "kernels/spmm.hpp"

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

template <class T, class I>
void multiply_in_groups(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
                        const DenseView<const T>& b, const DenseView<T>& c, const Scaling<T>& scaling) {
  std::optional<PackedRows<T>> packed;
  const std::int64_t reads = a.stored.nnz / b.rows;
  const bool straddles_lines =
      (reinterpret_cast<std::uintptr_t>(b.data) | b.row_stride * sizeof(T)) % kLineBytes != 0;
  DenseRows<T> rows{b, has_vector_rows(b, b.cols)};
  const bool is_half = panel_for(b.cols * sizeof(T)) == GroupPanel::half;
  if (b.column_stride != 1 || !is_addressable(b) ||
      (!rows.vectors && (is_half || reads >= kReadsWorthVectors)) ||
      (straddles_lines && !is_half && reads >= kReadsWorthAligning)) {
    copy_dense(executor, b,
               packed.emplace(executor, b, (is_half ? kLineBytes / 2 : kLineBytes) / sizeof(T)).view);
    rows = {packed->view, true};
  }
  const bool hides_stores = a.stored.nnz / a.rows() * sizeof(T) >= kRowBytesToHideStores;
  if (c.column_stride == 1 || hides_stores)
    return multiply_row_groups(executor, a, analysis, rows, c, scaling);
  // Thread groups that write a column-major C each fill a small part of many sectors.
  const Scratch<T> buffer(executor, c.rows * c.cols);
  const auto sums = row_major_view(buffer.data(), c.rows, c.cols);
  multiply_row_groups(executor, a, analysis, rows, sums, {});
  update_dense<T>(executor, sums, c, scaling);
}

template <class T, class I>
void multiply_slab(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
                   const DenseView<const T>& b, const DenseView<T>& c, const Scaling<T>& scaling) {
  const std::string_view kernel = choose_spmm(executor, a, analysis, b, c);
  if (kernel == "row_groups") return multiply_in_groups(executor, a, analysis, b, c, scaling);
  const bool lockstep = kernel == "dense_rows";
  const auto multiply = [&](const DenseRows<T>& rows, const InPlaceColumns<T>& alternative) {
    if (lockstep) return multiply_in_lockstep(executor, a, rows.view, c, scaling);
    if (kernel == "row_split") return multiply_rows(executor, a, rows, c, scaling);
    if (kernel == "merge_path") return multiply_tiles(executor, a, rows, alternative, c, scaling);
    if (kernel == "entry_split") return multiply_entry_split(executor, a, {}, rows, c, scaling);
    const EvennessCheck check(executor, detail::pattern_of(a.stored));
    multiply_even_rows(executor, a, check.result(), rows, c, scaling);
    multiply_entry_split(executor, a, check.result(), rows, c, scaling);
  };
  const bool row_major = b.column_stride == 1;
  const bool vectors = has_vector_rows(b, b.cols);
  // A copy pays only if each row of B is then read more than once, and the product outlasts a launch.
  const bool worth_a_copy = a.stored.nnz > b.rows && a.stored.nnz > kProductsWorthALaunch / b.cols;
  const bool worth_padding =
      !vectors && b.cols * sizeof(T) < kSectorBytes && a.stored.nnz / kReadsWorthPadding >= b.rows;
  const bool needs_vectors = lockstep || kernel == "entry_split" || kernel == "even_rows";
  if (is_addressable(b) && (needs_vectors ? vectors : !worth_a_copy || (row_major && !worth_padding))) {
    return multiply({b, vectors}, {});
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
  multiply({packed.view, true}, {b, in_place});
}

template <class T, class I>
bool should_use_row_groups(const Executor& executor, const CsrView<T, I>& a, std::int64_t width) {
  const std::int64_t row_bytes = width * std::int64_t{sizeof(T)};
  const std::int64_t mean_length = a.nnz / a.rows;
  const int shortest = row_bytes % kVectorBytes == 0 ? kShortestGroupMeanRow : kShortestOddWidthGroupMeanRow;
  return mean_length >= shortest && mean_length <= kLongestSegment && a.nnz >= a.cols &&
         row_bytes >= kNarrowestGroupRowBytes &&
         a.nnz >= std::int64_t{kMinGroupBytesPerSm} * executor.properties().sm_count / row_bytes;
}

/// Whether row_groups beats merge_path even where it has to make its schedule.
template <class T, class I>
bool repays_schedule(const Executor& executor, const CsrView<T, I>& a, std::int64_t width,
                     bool is_row_major) {
  const std::int64_t mean_length = a.nnz / a.rows;
  if (mean_length < kShortestUnplannedGroupMeanRow || a.nnz / kShortestUnplannedGroupMeanColumn < a.cols)
    return false;
  return is_row_major || !outgrows_cache<T>(executor, std::max(a.rows, a.cols), width) ||
         (mean_length >= kShortestTransposingGroupMeanRow && panel_stays_cached(executor, a.cols));
}

/// What a product reads of B. A narrow row takes about as long as a cache line.
template <class T, class I>
std::int64_t bytes_read(const CsrView<T, I>& a, std::int64_t width) {
  return a.nnz * std::max<std::int64_t>(width * sizeof(T), kLineBytes);
}

/// Whether B's rows are wide enough for a thread group, and a copy that makes them whole vectors is due
/// anyway, or only where B is misaligned.
template <class T, class I>
bool fills_groups(const CsrView<T, I>& a, const DenseView<const T>& b, std::int64_t width) {
  const std::int64_t row_bytes = width * std::int64_t{sizeof(T)};
  return row_bytes > kSectorBytes && a.nnz >= a.cols &&
         (b.column_stride != 1 || row_bytes % kVectorBytes == 0);
}

template <class T, class I>
bool should_use_half_groups(const CsrView<T, I>& a, std::int64_t width) {
  const std::int64_t mean_length = a.nnz / a.rows;
  return panel_for(width * sizeof(T)) == GroupPanel::half && mean_length >= kShortestHalfGroupMeanRow &&
         mean_length <= kLongestSegment && a.nnz / kShortestUnplannedGroupMeanColumn >= a.cols &&
         bytes_read(a, width) > kMaxSplitBytes;
}

/// For a column-major C, of which four rows must fill a sector.
template <class T, class I>
bool should_try_even_rows(const CsrView<T, I>& a, std::int64_t width, bool may_read_in_place) {
  const std::int64_t mean_length = a.nnz / a.rows;
  return kWarpSize / kGroupLanes * sizeof(T) >= kSectorBytes && bytes_read(a, width) >= kMinEvenBytes &&
         mean_length >= (may_read_in_place ? kLongestRowsInPlace : kShortestEvenMeanRow) &&
         mean_length < kLongestEvenMeanRow;
}

template <class T>
DenseView<T> slab_of(DenseView<T> matrix, std::int64_t first_column) {
  matrix.data += first_column * matrix.column_stride;
  matrix.cols = std::min(matrix.cols - first_column, kWidestSlab);
  return matrix;
}

}  // namespace

template <class T, class I>
std::string_view choose_spmm(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
                             const DenseView<const T>& b, const DenseView<T>& c) {
  const std::int64_t width = std::min(b.cols, kWidestSlab);
  // nvcc hands the host compiler invalid code for a list of candidates with dependent types in it.
  const bool transposed = a.transposed;
  const bool is_dense = should_use_lockstep(executor, a.stored, width);
  const bool is_small = should_use_rows(a.stored, width);
  const bool prefers_groups = should_use_row_groups(executor, a.stored, width);
  const bool is_planned = prefers_groups && analysis != nullptr && c.column_stride == 1;
  const bool is_clustered = schedule_in<I>(analysis) != nullptr && schedule_in<I>(analysis)->is_clustered();
  const bool has_long_rows =
      prefers_groups ? repays_schedule(executor, a.stored, width, c.column_stride == 1)
                     : fills_groups(a.stored, b, width) && should_use_half_groups(a.stored, width);
  const std::int64_t bytes = bytes_read(a.stored, width);
  const bool takes_groups = fills_groups(a.stored, b, width);
  const bool has_few_long_rows = takes_groups && b.column_stride == 1 && bytes >= kMinFewLongBytes &&
                                 bytes <= kMaxFewLongBytes &&
                                 a.stored.nnz / kShortestFewLongMeanRow >= a.stored.rows;
  const bool may_be_even =
      takes_groups && c.column_stride != 1 && should_try_even_rows(a.stored, width, b.column_stride != 1);
  const bool is_medium = takes_groups && bytes >= kMinSplitBytes && bytes <= kMaxSplitBytes;
  return detail::choose_kernel(
      executor, "spmm",
      {{"transpose", transposed, true, "sums keep a fixed order only along stored rows"},
       {"dense_rows", !transposed, is_dense, "rows are so full that neighbours share most rows of B"},
       {"entry_split", !transposed, has_few_long_rows,
        "rows are too few to fill the GPU unless they are split"},
       {"row_groups", !transposed, is_planned && is_clustered,
        "the plan has found an order in which rows share rows of B"},
       {"row_groups", !transposed, is_planned, "the plan deals out the rows by their lengths"},
       {"even_rows", !transposed, may_be_even,
        "rows may be about equally long; if the GPU finds otherwise, it runs entry_split"},
       {"entry_split", !transposed, is_medium, "the product is too small to repay a schedule"},
       {"row_split", !transposed, is_small, "the product is too small to repay a second launch"},
       {"row_groups", !transposed, has_long_rows, "rows are long enough to repay sorting them by length"},
       {"merge_path", !transposed, true, "rows may differ widely in length"}});
}

template <class T, class I>
std::shared_ptr<const Analysis> analyze_spmm(const Executor& executor, const PlanInput<T, I>& input,
                                             const std::shared_ptr<const Analysis>& /*of_spmv*/) {
  const CsrView<T, I>& a = input.a;
  if (input.options.width == 1) return nullptr;
  const std::int64_t width = input.options.width > 0 ? input.options.width : kWidestPanelBytes / sizeof(T);
  const bool prefers_groups =
      should_use_row_groups(executor, a, width) && !should_use_lockstep(executor, a, width);
  if (!prefers_groups && executor.settings().kernel != "row_groups") return nullptr;
  const auto analysis = std::make_shared<SpmmAnalysis<I>>();
  if (input.is_brief() || executor.capturing()) return analysis;
  const I* const order = a.nnz / kShortestClusteredMeanRow >= a.rows ? input.row_order() : nullptr;
  const bool is_scattered = order == nullptr && outgrows_cache<T>(executor, a.cols, width) &&
                            input.column_reuse() < kMaxScatteredReuse;
  analysis->schedule.emplace(executor, input.context, detail::pattern_of(a), order, is_scattered);
  return analysis;
}

template <class T, class I>
void spmm(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
          const DenseView<const T>& b, const DenseView<T>& c, const Scaling<T>& scaling) {
  if (a.transposed && choose_spmm(executor, a, analysis, b, c) == "transpose")
    return spmm(executor, Transposed<T, I>(executor, a).operand(), nullptr, b, c, scaling);
  for (std::int64_t first = 0; first < b.cols; first += kWidestSlab)
    multiply_slab(executor, a, analysis, slab_of(b, first), slab_of(c, first), scaling);
}

#define INSTANTIATE(T, I)                                                                             \
  template std::shared_ptr<const Analysis> analyze_spmm(const Executor&, const PlanInput<T, I>&,      \
                                                        const std::shared_ptr<const Analysis>&);      \
  template std::string_view choose_spmm(const Executor&, const SparseOperand<T, I>&, const Analysis*, \
                                        const DenseView<const T>&, const DenseView<T>&);              \
  template void spmm(const Executor&, const SparseOperand<T, I>&, const Analysis*,                    \
                     const DenseView<const T>&, const DenseView<T>&, const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
