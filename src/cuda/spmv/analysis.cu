#include "cuda/spmv/analysis.cuh"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

struct TileFindings {
  unsigned long long sampled_windows;
  bool has_split_rows;
};

/// Half a warp finds each tile's start, and counts the windows among a sample of the columns there.
template <class I>
__global__ void __launch_bounds__(kBlockThreads)
    analyze_tiles(Pattern<I> a, WarpTiling<I> tiling, PathCoordinate<I>* coordinates,
                  TileFindings* findings) {
  constexpr int kLanes = WarpTiling<I>::kSearchLanes;
  const std::int64_t tile = thread_in_grid() / kLanes;
  const PathCoordinate<I> start = tiling.find_start(min(tile, tiling.count));
  if (tile <= tiling.count && lane_id() % kLanes == 0) coordinates[tile] = start;
  if (start.inside_row) findings->has_split_rows = true;

  const std::int64_t entry = min(start.entry + std::int64_t{lane_id() % kLanes * kSampleSpacing}, a.nnz - 1);
  const I window_and_half = a.column_indices[entry] >> kWindowLog2 << 1 | lane_id() / kLanes;
  const bool is_new = rank_among(__match_any_sync(kAllLanes, window_and_half)) == 0;
  const int windows = __syncthreads_count(is_new && tile < tiling.count);
  if (threadIdx.x == 0) atomicAdd(&findings->sampled_windows, static_cast<unsigned long long>(windows));
}

/// Empty where the products that the plan expects would not save the time that it takes to make.
template <class T, class I>
std::optional<CachedXMatrix<T>> try_cached_x(const Executor& executor, const PlanInput<T, I>& input,
                                             const KnownTiles<I>& tiles, ValueTable<T> table) {
  const auto repays = [&](const Nanoseconds& cost, const Nanoseconds& saving) {
    const auto products =
        static_cast<double>(input.options.products > 0 ? input.options.products : kUsualProducts);
    return cost.of(input.a.rows, input.a.nnz) <= products * saving.of(input.a.rows, input.a.nnz);
  };
  const ValueSource source = table.source;
  const I* order = nullptr;
  if (tiles.has_scattered_columns) {
    const Nanoseconds& saving =
        has_own_values(source) ? kClusteredOwnValuesSaving : kClusteredFewValuesSaving;
    if (repays(kClusteredCost, saving)) order = input.row_order();
    if (order == nullptr) return std::nullopt;
  } else if (has_own_values(source) ||
             !repays(kStoredOrderCost, source == ValueSource::equal ? kEqualValuesSaving : kCodesSaving)) {
    return std::nullopt;
  }
  return make_cached_x(executor, input.context, input.a, tiles, order, std::move(table), false);
}

}  // namespace

template <class I>
KnownTiles<I>::KnownTiles(const Executor& executor, const Context& context, const Pattern<I>& a,
                          const WarpTiling<I>& given)
    : tiling(given), coordinates(context, tiling.count + 1) {
  const Scratch<TileFindings> findings(executor, 1);
  executor.set_bytes(findings.data(), 0, sizeof(TileFindings));
  launch(executor, analyze_tiles<I>,
         {.blocks = ceil_div(coordinates.size() * tiling.kSearchLanes, kBlockThreads)}, a, tiling,
         coordinates.data(), findings.data());
  const TileFindings found = executor.read(findings.data());
  has_split_rows = found.has_split_rows;
  has_scattered_columns = static_cast<std::int64_t>(found.sampled_windows) > kMaxBandedWindows * tiling.count;
}

template <class T, class I>
SpmvAnalysis<T, I>::SpmvAnalysis(const Executor& executor, const PlanInput<T, I>& input)
    : tiles(executor, input.context, detail::pattern_of(input.a), spmv_tiling(executor, input.a)),
      has_seen_values(input.options.constant_values && !is_complex<T>) {
  const Context& context = input.context;
  const Pattern<I> pattern = detail::pattern_of(input.a);
  const std::string_view forced = executor.settings().kernel;
  std::optional<ColumnSample<I>> sample;
  if (const int capacity = popular_capacity<T>(executor);
      tiles.has_scattered_columns && may_have_popular_columns(pattern, capacity))
    sample.emplace(executor, pattern, capacity);
  const double popular_share = sample ? sample->popular_share() : 0;

  if constexpr (!is_complex<T>) {
    ValueTable<T> table = has_seen_values ? tabulate_values(executor, context, input.a.values, pattern.nnz)
                                          : ValueTable<T>{ValueSource::in_place, {context, 0}};
    has_equal_values = table.source == ValueSource::equal;
    if (forced == "cached_x") {
      cached_x = make_cached_x(executor, context, input.a, tiles, input.row_order(), std::move(table), true);
    } else if (forced != "merge_path" && popular_share < kAmplePopularShare) {
      cached_x = try_cached_x(executor, input, tiles, std::move(table));
    }
  }
  // A context that forces the kernel gets short columns at any size.
  if (!cached_x && popular_share >= kMinPopularShare) {
    popular_columns = std::move(*sample).list_popular(context);
  } else if (!cached_x && (forced == "merge_path" ||
                           (pattern.nnz >= kMinRewrittenEntries && !tiles.has_scattered_columns))) {
    short_columns = shorten_columns(executor, context, pattern, tiles);
  }
  executor.synchronize();
}

#define INSTANTIATE(T, I) template struct SpmvAnalysis<T, I>;
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
