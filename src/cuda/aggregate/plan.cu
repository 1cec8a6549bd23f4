// Lists a pattern's rows and segments in chunks of equal work, for the kernels of row_tasks.cuh.
#include "cuda/common/row_tasks.cuh"
#include "kernels/aggregate.hpp"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace {

/// What a row costs, in entries.
constexpr int kRowWeight = 7;
/// A larger chunk has more rows than L1 could serve.
constexpr std::int64_t kMaxChunkWeight = 100 << 10;
/// With more columns, L2 could not hold even one cache line for each.
constexpr std::int64_t kMaxColumnsForLargeChunks = kCachedBytes / kLineBytes;
constexpr std::int64_t kMaxWarps = 32;
/// A small pattern has fewer blocks and warps, since a large batch would start all of them for each member.
constexpr std::int64_t kMinWeightPerWarp = 128;
/// With shorter rows, the lists would dwarf the pattern.
constexpr std::int64_t kMinMeanRow = 2;

/// A small chunk has a few dozen rows, so long rows make it heavier.
struct SmallChunk {
  std::int64_t weight;
  int threads;
};
constexpr SmallChunk kForShortRows{1280, 128};
constexpr SmallChunk kForLongRows{8192, 256};
constexpr std::int64_t kLongMeanRow = 48;

/// A block counts the segments of each row in shared memory.
constexpr std::int64_t kMaxSegmentsPerChunk = 1024;

/// A chunk's parts are sorted by window, and then by class of length. Window 0 has those that take a warp.
constexpr int kClassBits = 6;
constexpr int kLastClass = (1 << kClassBits) - 1;
/// Rows that are sorted together stay this close in the order given.
constexpr int kWindowWeightLog2 = 12;
constexpr int kKeyBits = kClassBits + 6;
static_assert((kMaxChunkWeight >> kWindowWeightLog2) + 1 < 1 << (kKeyBits - kClassBits));

struct LongRows {
  unsigned split_count;
  unsigned segment_count;
  unsigned longest;
};

/// For each place in the order of rows, the parts and the weight that come before it.
struct Visits {
  SplitRows a;
  std::int64_t* parts_before;
  std::int64_t* weight_before;
};

struct MeasureRows {
  Visits visits;
  LongRows* found;
  unsigned* split_rows;
  unsigned* segment_numbers;

  __device__ void operator()(std::int64_t visit) const {
    const SplitRows& a = visits.a;
    const unsigned row = a.order.map(static_cast<unsigned>(visit));
    const unsigned parts = a.is_long(a.length(row)) ? a.segments_of(row).count : 1;
    visits.parts_before[visit] = parts;
    visits.weight_before[visit] = std::int64_t{a.length(row)} + kRowWeight;
    if (parts == 1) return;
    split_rows[atomicAdd(&found->split_count, 1U)] = row;
    atomicMax(&found->longest, a.length(row));
    const RowSegments segments = a.segments_of(row);
    const unsigned first = atomicAdd(&found->segment_count, parts);
    for (unsigned k = 0; k < parts; ++k) segment_numbers[segments.sample(k)] = first + k;
  }
};

/// Lists each row's parts, with the keys to sort them by.
struct ListParts {
  Visits visits;
  std::int64_t chunk_weight;
  bool keeps_rows_together;
  RowEntries* parts;
  std::int64_t* keys;
  std::int64_t* places;

  __device__ void operator()(std::int64_t visit) const {
    const SplitRows& a = visits.a;
    const std::int64_t place = visits.parts_before[visit];
    const std::int64_t weight = visits.weight_before[visit];
    if (const RowEntries whole = a.short_row(visit); whole.exists()) return put(place, whole, weight);
    const unsigned row = a.order.map(static_cast<unsigned>(visit));
    const RowSegments segments = a.segments_of(row);
    for (unsigned k = 0; k < segments.count; ++k) {
      const RowEntries part = a.segment(row, segments, k);
      put(place + k, part, weight + (keeps_rows_together ? 0 : part.begin - (a.offsets[row] - a.base)));
    }
  }

  __device__ void put(std::int64_t place, const RowEntries& part, std::int64_t weight) const {
    const SplitRows& a = visits.a;
    const bool takes_warp = a.takes_warp(part);
    const std::int64_t window = takes_warp ? 0 : 1 + (weight % chunk_weight >> kWindowWeightLog2);
    // Segments have class 0 to themselves, so the stable sort leaves those of a row side by side.
    const int iterations = takes_warp ? part.count >> (a.span_log2 - kWarpSizeLog2) : ceil_div(part.count, 4);
    const int length_class = part.is_whole() ? max(kLastClass - iterations, 1) : 0;
    parts[place] = part;
    keys[place] = weight / chunk_weight << kKeyBits | window << kClassBits | length_class;
    places[place] = place;
  }
};

struct PlaceParts {
  const RowEntries* listed;
  const std::int64_t* sorted_keys;
  const std::int64_t* sorted_places;
  std::int64_t count;
  std::int64_t chunks;
  RowEntries* parts;
  ChunkBounds* bounds;

  __device__ void operator()(std::int64_t k) const {
    if (k < count) parts[k] = listed[sorted_places[k]];
    if (k > chunks) return;
    bounds[k] = {lower_bound(sorted_keys, std::int64_t{0}, count, k << kKeyBits),
                 lower_bound(sorted_keys, std::int64_t{0}, count, k << kKeyBits | 1 << kClassBits)};
  }
};

/// Fills in the parts and the bounds of a list that has space for them.
void sort_into_chunks(const Executor& executor, const Visits& visits, std::int64_t chunk_weight,
                      ChunkList& list) {
  const std::int64_t count = list.parts.size();
  const std::int64_t chunks = list.bounds.size() - 1;
  const Scratch<RowEntries> listed(executor, count);
  const Scratch<std::int64_t> pairs(executor, 4 * count);
  std::int64_t* const keys = pairs.data();
  std::int64_t* const places = keys + count;
  std::int64_t* const sorted_keys = places + count;
  std::int64_t* const sorted_places = sorted_keys + count;
  for_each(executor, visits.a.rows,
           ListParts{visits, chunk_weight, list.max_segments > 0, listed.data(), keys, places});
  sort_pairs(executor, keys, places, count, (chunks << kKeyBits) - 1, sorted_keys, sorted_places);
  for_each(executor, std::max(count, chunks + 1),
           PlaceParts{listed.data(), sorted_keys, sorted_places, count, chunks, list.parts.data(),
                      list.bounds.data()});
}

}  // namespace

std::shared_ptr<const Analysis> analyze_pattern(const Executor& executor, const Context& context,
                                                const CsrPattern& pattern) {
  if (pattern.nnz < kMinMeanRow * pattern.rows) return nullptr;
  const SplitRows a(pattern);
  const Scratch<std::int64_t> sums(executor, 2 * (pattern.rows + 1));
  const Visits visits{a, sums.data(), sums.data() + pattern.rows + 1};
  const Scratch<LongRows> found(executor, 1);
  const Scratch<unsigned> split_rows(executor, a.samples);
  const auto plan = std::make_shared<PatternPlan>(context);
  plan->segment_numbers = {context, a.samples};
  executor.set_bytes(found.data(), 0, sizeof(LongRows));
  for_each(executor, pattern.rows,
           MeasureRows{visits, found.data(), split_rows.data(), plan->segment_numbers.data()});
  const std::int64_t parts = counts_to_offsets(executor, visits.parts_before, pattern.rows, 0);
  const std::int64_t weight = counts_to_offsets(executor, visits.weight_before, pattern.rows, 0);
  const LongRows long_rows = executor.read(found.data());

  plan->segment_count = long_rows.segment_count;
  plan->split_rows = {context, long_rows.split_count};
  executor.copy(plan->split_rows.data(), split_rows.data(), long_rows.split_count * sizeof(unsigned));

  const SmallChunk small = pattern.nnz >= kLongMeanRow * pattern.rows ? kForLongRows : kForShortRows;
  plan->small = {{context, parts}, {context, ceil_div(weight, small.weight) + 1}, small.threads};
  sort_into_chunks(executor, visits, small.weight, plan->small);
  if (pattern.cols <= kMaxColumnsForLargeChunks) {
    const std::int64_t sms = executor.properties().sm_count;
    const std::int64_t chunks =
        std::min(ceil_div(weight, sms * kMaxChunkWeight) * sms, ceil_div(weight, 4 * kMinWeightPerWarp));
    const std::int64_t large_weight = ceil_div(weight, chunks);
    const std::int64_t warps = std::min(ceil_div(large_weight, kMinWeightPerWarp), kMaxWarps);
    // A row has at most two segments for each span of its entries.
    const std::int64_t segments = 2 * (large_weight + long_rows.longest) >> a.span_log2;
    const bool merges_in_block = long_rows.split_count > 0 && long_rows.longest <= large_weight / 2 &&
                                 segments <= kMaxSegmentsPerChunk;
    plan->large = {{context, parts},
                   {context, chunks + 1},
                   static_cast<int>(warps * kWarpSize),
                   merges_in_block ? static_cast<int>(segments) : 0};
    sort_into_chunks(executor, visits, large_weight, plan->large);
  }
  executor.synchronize();
  return plan;
}

}  // namespace gossamer::cuda
