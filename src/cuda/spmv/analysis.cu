#include "cuda/spmv/analysis.cuh"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

template <class I>
void flag_split_rows(const Executor& executor, const Tiling<I>& tiling, int* flag) {
  for_each(executor, tiling.count, [=] __device__(std::int64_t tile) {
    if (tiling.coordinates[tile].inside_row) *flag = 1;
  });
}

/// Empty where the format would not pay.
template <class T, class I>
std::optional<StagedMatrix<T>> stage(const Executor& executor, const PlanInput<T, I>& input,
                                     const KnownTiles<I>& tiles) {
  const Context& context = input.context;
  const CsrView<T, I>& a = input.a;
  const bool is_forced = executor.settings().kernel == "staged";
  if (a.nnz + kSegmentWeight * (a.rows + tiles.tiling.count) > kMaxStagedWeight ||
      a.cols > kMaxStagedWeight || (!is_forced && a.nnz < kMinStagedEntries) ||
      executor.settings().kernel == "merge_path")
    return std::nullopt;
  ValueTable<T> table = input.options.constant_values ? tabulate_values(executor, context, a.values, a.nnz)
                                                      : ValueTable<T>{ValueSource::in_place, {context, 0}};
  // Entries with values of their own gain only from a better order of the rows. Those that stay in place also
  // need rows long enough for a lane's neighbours to read theirs from the same sector.
  if (!is_forced && table.source == ValueSource::in_place && a.nnz < kShortestInPlaceMeanRow * a.rows)
    return std::nullopt;
  const I* const order = input.row_order();
  if (!is_forced && has_own_values(table.source) && order == nullptr) return std::nullopt;

  const Pattern<I> pattern = detail::pattern_of(a);
  LaneAssignment lanes = assign_lanes(executor, context, pattern, tiles, order,
                                      staged_tile_weight(executor, a.nnz + kSegmentWeight * a.rows));
  const ColumnCounts counts = count_tile_columns(executor, pattern, lanes);
  if (!is_forced && static_cast<double>(a.nnz) < kMinStagedReuse * counts.staged) return std::nullopt;
  return fill_staged(executor, context, a, std::move(lanes), counts, std::move(table));
}

}  // namespace

template <class I>
KnownTiles<I>::KnownTiles(const Executor& executor, const Context& context, const Pattern<I>& a, int stride)
    : tiling{a.row_offsets,
             static_cast<I>(a.rows),
             a.base,
             stride,
             kLongestUnsplit,
             1,
             ceil_div(a.rows + a.nnz, stride)},
      coordinates(context, tiling.count + 1) {
  const Scratch<int> is_split(executor, 1);
  executor.set_bytes(is_split.data(), 0, sizeof(int));
  launch(executor, find_coordinates<I>,
         {.blocks = ceil_div(coordinates.size() * kLanesPerStoredCoordinate, kBlockThreads)}, tiling,
         coordinates.data());
  tiling.coordinates = coordinates.data();
  flag_split_rows(executor, tiling, is_split.data());
  has_split_rows = executor.read(is_split.data()) != 0;
}

template <class T, class I>
SpmvAnalysis<T, I>::SpmvAnalysis(const Executor& executor, const PlanInput<T, I>& input)
    : tiles(executor, input.context, detail::pattern_of(input.a), spmv_tile_stride(executor, input.a)),
      has_seen_values(input.options.constant_values && !is_complex<T>) {
  const Pattern<I> pattern = detail::pattern_of(input.a);
  if constexpr (!is_complex<T>) staged = stage(executor, input, tiles);
  if (!staged) short_columns = shorten_columns(executor, input.context, pattern, tiles.tiling);
  if (!staged && !short_columns)
    popular_columns = find_popular_columns(executor, input.context, pattern, kPopularBytes / sizeof(T));
  executor.synchronize();
}

#define INSTANTIATE(T, I) template struct SpmvAnalysis<T, I>;
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
