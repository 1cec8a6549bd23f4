// Analyses a matrix for products with dense matrices, and chooses their kernel.
#include "base/kernel_choice.hpp"
#include "cuda/primitives/transpose.hpp"
#include "cuda/spmm/group_panel.cuh"
#include "cuda/spmm/kernels.hpp"
#include "cuda/spmm/layouts.hpp"
#include "cuda/spmm/row_schedule.cuh"
#include "cuda/spmm/tuning.hpp"
#include "kernels/spmm.hpp"

namespace gossamer::cuda {
namespace {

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
  // A square matrix is often a mesh, and comparing its rows' 64-bit indices takes more than one panel saves.
  if (sizeof(I) > sizeof(std::int32_t) && a.rows == a.cols && width * sizeof(T) <= kLineBytes) return false;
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
  // With 64-bit indices, half groups lose more on graphs than they gain on meshes.
  if (sizeof(I) > sizeof(std::int32_t) && panel_for(width * sizeof(T)) == GroupPanel::half) return false;
  return kWarpSize / kGroupLanes * sizeof(T) >= kSectorBytes && bytes_read(a, width) >= kMinEvenBytes &&
         mean_length >= (may_read_in_place ? kLongestRowsInPlace : kShortestEvenMeanRow) &&
         mean_length < kLongestEvenMeanRow;
}

/// Whether a product is so large that a better order of the rows would repay finding one.
template <class T, class I>
bool may_repay_order(const Executor& executor, const CsrView<T, I>& a, std::int64_t width) {
  const std::int64_t row_bytes = width * std::int64_t{sizeof(T)};
  return a.rows == a.cols && row_bytes >= kNarrowestQuickOrderRowBytes &&
         a.nnz * row_bytes >=
             std::max(kMinQuickOrderBytesPerRow * a.rows,
                      std::int64_t{kMinQuickOrderBytesPerSm} * executor.properties().sm_count) &&
         a.cols * row_bytes >= kMinQuickOrderCaches * cached_bytes(executor) &&
         a.nnz / a.rows <= kLongestSegment;
}

template <class T>
DenseView<T> slab_of(DenseView<T> matrix, std::int64_t first_column) {
  matrix.data += first_column * matrix.column_stride;
  matrix.cols = std::min(matrix.cols - first_column, kWidestSlab);
  return matrix;
}

template <class T, class I>
std::string_view choose_among(const Executor& executor, const SparseOperand<T, I>& a,
                              const Analysis* analysis, const DenseView<const T>& b, const DenseView<T>& c,
                              bool may_order) {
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
  const bool can_order =
      may_order && !transposed && a.rows() == a.cols() && std::max(a.rows(), a.stored.nnz) < INT32_MAX;
  // Short rows may read a column-major B in place.
  const bool seeks_order = may_repay_order(executor, a.stored, width) &&
                           !(is_planned && schedule_in<I>(analysis) != nullptr) &&
                           (b.column_stride == 1 || a.stored.nnz > kLongestRowsInPlace * a.rows());
  const bool has_popular_rows = popular_rows_in<I>(analysis) != nullptr;
  return detail::choose_kernel(
      executor, "spmm",
      {{"transpose", transposed, true, "sums keep a fixed order only along stored rows"},
       {"dense_rows", !transposed, is_dense, "rows are so full that neighbours share most rows of B"},
       {"quick_order", can_order, seeks_order,
        "B outgrows the cache; unless the GPU finds scattered communities, it runs the next kernel"},
       {"entry_split", !transposed, has_few_long_rows,
        "rows are too few to fill the GPU unless they are split"},
       {"row_groups", !transposed, is_planned && is_clustered,
        "the plan has found an order in which rows share rows of B"},
       {"row_groups", !transposed, is_planned && has_popular_rows, "the plan has found popular rows of B"},
       {"row_groups", !transposed, is_planned, "the plan deals out the rows by their lengths"},
       {"even_rows", !transposed, may_be_even,
        "rows may be about equally long; if the GPU finds otherwise, it runs entry_split"},
       {"entry_split", !transposed, is_medium, "the product is too small to repay a schedule"},
       {"row_split", !transposed, is_small, "the product is too small to repay a second launch"},
       {"row_groups", !transposed, has_long_rows, "rows are long enough to repay sorting them by length"},
       {"merge_path", !transposed, true, "rows may differ widely in length"}});
}

template <class T, class I>
SpmmChoice choose(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
                  const DenseView<const T>& b, const DenseView<T>& c) {
  const std::string_view first = choose_among(executor, a, analysis, b, c, true);
  if (first != "quick_order") return {first, false};
  return {choose_among(executor, a, analysis, b, c, false), true};
}

}  // namespace

template <class T, class I>
std::string_view choose_spmm(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
                             const DenseView<const T>& b, const DenseView<T>& c) {
  return choose(executor, a, analysis, b, c).kernel;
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
  if (order == nullptr && analysis->schedule->findings().has_supernodes == 0)
    analysis->popular_rows = find_popular_rows(executor, input.context, detail::pattern_of(a),
                                               popular_row_capacity<T, I>(executor));
  return analysis;
}

template <class T, class I>
void spmm(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis,
          const DenseView<const T>& b, const DenseView<T>& c, const Scaling<T>& scaling) {
  if (a.transposed && choose_spmm(executor, a, analysis, b, c) == "transpose")
    return spmm(executor, Transposed<T, I>(executor, a).operand(), nullptr, b, c, scaling);
  for (std::int64_t first = 0; first < b.cols; first += kWidestSlab) {
    const DenseView<const T> input = slab_of(b, first);
    const DenseView<T> output = slab_of(c, first);
    multiply_slab(executor, choose(executor, a, analysis, input, output), a, analysis, input, output,
                  scaling);
  }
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
