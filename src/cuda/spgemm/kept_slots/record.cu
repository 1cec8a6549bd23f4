// Cuts a product's result into segments, and records the steps of each.
#include <optional>

#include "cuda/primitives/scan.hpp"
#include "cuda/spgemm/classes.cuh"
#include "cuda/spgemm/input_rows.cuh"
#include "cuda/spgemm/kept_slots/kept_slots.hpp"
#include "cuda/spgemm/kept_slots/tasks.cuh"
#include "cuda/spgemm/kept_slots/tuning.hpp"

namespace gossamer::cuda {
namespace {

/// A lower bound, or else an estimate, of the length of the rows of B that A names.
template <class I>
std::int64_t typical_input_length(const OutputRows<I>& job, std::int64_t result_nnz) {
  const Term<I>& product = job.terms[0];
  return std::max(product.matrix.nnz / product.matrix.rows, result_nnz / product.selector.nnz);
}

/// Consecutive input rows with the same columns are cut into runs of up to kRun.
struct PlaceInRun {
  int place;
  /// In the first lane of a run.
  int rows;
};

/// Called by the whole warp, with an input row in each lane.
template <int kRun, class I>
__device__ PlaceInRun place_in_run(const SubWarp& group, I matrix_row, RowSummary<I> summary) {
  const unsigned starts =
      __ballot_sync(kAllLanes, !follows_equal_row(1, matrix_row, summary) || group.lane == 0);
  return {__clz(static_cast<int>(starts << (kWarpSize - 1 - lane_id()))) % kRun,
          min(distance_to_next(starts), kRun)};
}

template <class I>
struct Patterns {
  Pattern<I> a;
  Pattern<I> b;
  Pattern<I> c;
};

/// Appends the steps of one sub-warp to rounds that begin without products.
template <class I, int kRun>
struct StepWriter {
  using Step = KeptStep<I, kRun>;

  __device__ void append(const Step& step, int slot) {
    const RoundLayout<Step> layout(group);
    word ^= static_cast<unsigned>(slot ^ kNoSlot) << place * kSlotBits;
    reinterpret_cast<unsigned*>(round)[lane_id()] = word;
    if (group.lane == 0) round[layout.own_steps + place] = step;
    if (++place < kRoundSteps) return;
    round += layout.size;
    place = 0;
    word = ~0U;
  }

  SubWarp group;
  Step* round;
  int place = 0;
  unsigned word = ~0U;
};

/// Until there are rounds, it writes the size of each task's in place of their offset.
template <class I, int kRun>
__global__ void __launch_bounds__(kGroupBlockThreads)
    record(const __grid_constant__ Patterns<I> patterns, const RowSummary<I>* summaries, const I* rows,
           const __grid_constant__ Tasks<I> tasks) {
  using Step = KeptStep<I, kRun>;
  const Pattern<I>& b = patterns.b;
  const int b_to_c = patterns.c.base - b.base;
  tasks.deal(
      0, kSegmentClasses,
      [&](const SegmentClass& /*c*/, const SubWarp& group, std::int64_t task, std::int64_t number) {
        const bool active = number >= 0;
        const Segment<I> segment = active ? tasks.segments[number] : Segment<I>{0, 0};
        const I* const columns = patterns.c.column_indices + segment.begin;
        const bool is_part = active && segment.size < row_range(patterns.c, rows[number]).size();
        StepWriter<I, kRun> writer{group, tasks.rounds != nullptr
                                              ? static_cast<Step*>(tasks.rounds) + tasks.offsets[task]
                                              : nullptr};
        std::int64_t steps = 0;
        for (Range<I> left = active ? row_range(patterns.a, rows[number]) : Range<I>{0, 0};
             SubWarp::any(left.size() > 0);) {
          const I first = left.begin;
          left.begin += min(left.size(), I{group.size - group.size % kRun});
          const bool exists = group.lane < left.begin - first;
          const I b_row =
              exists ? load_constant(patterns.a.column_indices + first + group.lane) - patterns.a.base : -1;
          const Range<I> whole = exists ? row_range(b, b_row) : Range<I>{0, 0};
          PlaceInRun run{0, 1};
          if constexpr (kRun > 1)
            run = place_in_run<kRun>(group, b_row, exists ? summaries[b_row] : RowSummary<I>{});
          Range<I> entries = run.place == 0 ? whole : Range<I>{0, 0};
          if (is_part) {
            entries.begin = lower_bound(b.column_indices, entries.begin, entries.end, columns[0] - b_to_c);
            entries.end = lower_bound(b.column_indices, entries.begin, entries.end,
                                      std::int64_t{columns[segment.size - 1]} - b_to_c + 1);
          }
          steps += ceil_div(entries.size(), group.size);
          for (unsigned pending = group.ballot(entries.size() > 0 && writer.round != nullptr);
               SubWarp::any(pending != 0);) {
            const bool has_row = pending != 0;
            const int holder = has_row ? take_lowest(pending) : lane_id();
            const I begin = from_lane(entries.begin, holder);
            const auto size = static_cast<int>(from_lane(entries.size(), holder));
            Step step{first + (holder - group.first)};
            if constexpr (kRun > 1) {
              step.length = from_lane(whole.size(), holder);
              step.rows = from_lane(run.rows, holder);
            }
            for (int done = 0; has_row && done < size; done += group.size) {
              step.b_entry = begin + done;
              writer.append(
                  step,
                  done + group.lane < size
                      ? lower_bound(columns, 0, static_cast<int>(segment.size) - 1,
                                    load_constant(b.column_indices + step.b_entry + group.lane) + b_to_c)
                      : kNoSlot);
            }
          }
        }
        steps = greatest_in_warp(sum_over_lanes(steps, group.size));
        if (tasks.rounds == nullptr && lane_id() == 0)
          tasks.offsets[task] = ceil_div(steps, kRoundSteps) * RoundLayout<Step>(group).size;
      });
}

/// The rows with more input rows get the lower keys, so that they start first.
template <class I>
struct RankByInputRows {
  __device__ void operator()(std::int64_t k) const { keys[k] = __clzll(row_range(a, rows[k]).size()); }

  Pattern<I> a;
  const I* rows;
  I* keys;
};

struct CutTotals {
  /// How many input rows must be searched for the part that falls in a segment.
  unsigned long long searches;
  int largest_segment;
};

template <class I>
struct CountSegments {
  __device__ void operator()(std::int64_t k) const {
    const std::int64_t entries = row_range(patterns.c, rows[k]).size();
    const std::int64_t count = ceil_div(entries, kMaxSegmentEntries);
    counts[k] = count;
    atomicMax(&totals->largest_segment, static_cast<int>(ceil_div(entries, count)));
    if (count > 1)
      atomicAdd(&totals->searches,
                static_cast<unsigned long long>(count * row_range(patterns.a, rows[k]).size()));
  }

  Patterns<I> patterns;
  const I* rows;
  std::int64_t* counts;
  CutTotals* totals;
};

/// Over the listed rows. Without offsets, each is one segment.
template <class I>
struct CutRows {
  __device__ void operator()(std::int64_t k) const {
    const std::int64_t first = offsets != nullptr ? offsets[k] : k;
    Range<I> left = row_range(c, rows[k]);
    for (std::int64_t segment = offsets != nullptr ? offsets[k + 1] : k + 1; segment > first; --segment) {
      const auto size = static_cast<I>(left.size() / (segment - first));
      left.end -= size;
      segments[segment - 1] = {left.end, size};
      segment_rows[segment - 1] = rows[k];
    }
  }

  Pattern<I> c;
  const I* rows;
  const std::int64_t* offsets;
  Segment<I>* segments;
  I* segment_rows;
};

/// The list of classes.cuh that holds the rows of a class of segments.
constexpr int list_of(int segment_class) {
  return segment_class == 0 ? kClasses - 1 : kSegmentClasses - 1 - segment_class;
}

template <class I>
ClassLimits row_limits(const OutputRows<I>& job) {
  ClassLimits limits{};
  limits.entries[list_of(0)] = INT64_MAX;
  for (int c = 1; c < kSegmentClasses; ++c) limits.entries[list_of(c)] = kWarpSums >> (c - 1);
  limits.input_rows =
      std::max<std::int64_t>(kMaxShortInputRows, kOutlierFactor * (job.terms[0].selector.nnz / job.rows));
  return limits;
}

/// Enough lanes for most of an input row, and for the warp's sums to fit.
int lanes_for(int limit, std::int64_t input_length) {
  const std::int64_t covered = input_length <= kLongestWholeInputRow ? input_length : input_length * 3 / 4;
  int lanes = kMinGroupLanes;
  while (lanes < kWarpSize &&
         (lanes < std::min<std::int64_t>(covered, limit / 2) || kWarpSize / lanes * limit > kWarpSums))
    lanes *= 2;
  return lanes;
}

/// Fills the analysis's classes and segments, and returns the row of each segment. Gives nothing if that
/// would take more than `max_searches`.
template <class I>
std::optional<Scratch<I>> cut_into_segments(const Executor& executor, const Patterns<I>& patterns,
                                            const RowClasses<I>& lists, const unsigned long long* sizes,
                                            std::int64_t input_length, std::int64_t max_searches,
                                            SlotAnalysis<I>& analysis) {
  const auto long_count = static_cast<std::int64_t>(sizes[list_of(0)]);
  const Scratch<I> keys(executor, 2 * long_count);
  const Scratch<I> long_rows(executor, long_count);
  const Scratch<std::int64_t> offsets(executor, long_count + 1);
  SegmentClass* const classes = analysis.tasks.classes;
  classes[0] = {0, 0, 0, kWarpSize, 0};
  if (long_count > 0) {
    const I* const listed = lists.lists[list_of(0)].rows;
    for_each(executor, long_count, RankByInputRows<I>{patterns.a, listed, keys.data()});
    sort_pairs(executor, keys.data(), listed, long_count, 64, keys.data() + long_count, long_rows.data());
    const Scratch<CutTotals> device_totals(executor, 1);
    executor.set_bytes(device_totals.data(), 0, sizeof(CutTotals));
    for_each(executor, long_count,
             CountSegments<I>{patterns, long_rows.data(), offsets.data(), device_totals.data()});
    classes[0].segments = counts_to_offsets(executor, offsets.data(), long_count, 0);
    const CutTotals totals = executor.read(device_totals.data());
    if (totals.searches > static_cast<unsigned long long>(max_searches)) return std::nullopt;
    classes[0].limit = totals.largest_segment;
  }
  for (int c = 1; c < kSegmentClasses; ++c) {
    const SegmentClass& before = classes[c - 1];
    const auto limit = static_cast<int>(lists.limits.entries[list_of(c)]);
    classes[c] = {before.first_task + before.tasks(), before.first_segment + before.segments,
                  static_cast<std::int64_t>(sizes[list_of(c)]), lanes_for(limit, input_length), limit};
  }

  const std::int64_t count =
      classes[kSegmentClasses - 1].first_segment + classes[kSegmentClasses - 1].segments;
  analysis.segments = Array<Segment<I>>(analysis.segments.context(), count);
  analysis.tasks.segments = analysis.segments.data();
  Scratch<I> rows(executor, count);
  for (int c = 0; c < kSegmentClasses; ++c) {
    if (classes[c].segments == 0) continue;
    for_each(executor, static_cast<std::int64_t>(sizes[list_of(c)]),
             CutRows<I>{patterns.c, c == 0 ? long_rows.data() : lists.lists[list_of(c)].rows,
                        c == 0 ? offsets.data() : nullptr, analysis.tasks.segments + classes[c].first_segment,
                        rows.data() + classes[c].first_segment});
  }
  return rows;
}

}  // namespace

template <class I>
std::shared_ptr<const ProductAnalysis> keep_slots(const Executor& executor, const Context& context,
                                                  const OutputRows<I>& job, const Pattern<I>& result,
                                                  std::int64_t allowance) {
  const Patterns<I> patterns{job.terms[0].selector, job.terms[0].matrix, result};
  const ClassBuffer<I> lists(executor, job, result, row_limits(job), 0);
  const InputAnalyzer<I> inputs(executor, job, false);
  classify_rows(executor, job, result, {}, lists.classes());
  lists.examine_inputs(executor, job, inputs);
  unsigned long long sizes[kClasses];
  executor.copy(sizes, lists.classes().lists[0].size, sizeof sizes);
  if (executor.read(lists.order_faults()) > 0) return nullptr;

  const auto analysis = std::make_shared<SlotAnalysis<I>>(context);
  Tasks<I>& tasks = analysis->tasks;
  tasks.has_runs =
      inputs.analysis().rows != nullptr && executor.read(inputs.analysis().totals).has_runs(patterns.b.nnz);
  const std::int64_t step_bytes = tasks.has_runs ? sizeof(KeptStep<I, kMaxRun>) : sizeof(KeptStep<I, 1>);
  const auto rows =
      cut_into_segments(executor, patterns, lists.classes(), sizes, typical_input_length(job, result.nnz),
                        allowance / step_bytes, *analysis);
  if (!rows) return nullptr;

  analysis->offsets = Array<std::int64_t>(context, tasks.count() + 1);
  tasks.offsets = analysis->offsets.data();
  const auto walk = [&] {
    launch(executor, tasks.has_runs ? record<I, kMaxRun> : record<I, 1>,
           {.blocks = ceil_div(tasks.count(), kGroupBlockThreads / kWarpSize), .threads = kGroupBlockThreads},
           patterns, inputs.analysis().rows, rows->data(), tasks);
  };
  walk();
  const std::int64_t bytes = counts_to_offsets(executor, tasks.offsets, tasks.count(), 0) * step_bytes;
  if (bytes + rows->size() * std::int64_t{sizeof(Segment<I>) + sizeof *tasks.offsets} > allowance)
    return nullptr;
  analysis->rounds = Array<std::byte>(context, bytes);
  tasks.rounds = analysis->rounds.data();
  executor.set_bytes(tasks.rounds, 0xff, bytes);
  walk();
  // The plan may next be used on another stream.
  executor.synchronize();
  return analysis;
}

#define INSTANTIATE(I)                                        \
  template std::shared_ptr<const ProductAnalysis> keep_slots( \
      const Executor&, const Context&, const OutputRows<I>&, const Pattern<I>&, std::int64_t);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
