// Builds the staged format, second half: lists each tile's distinct columns, and writes the rounds.
#include <bit>

#include "cuda/primitives/scan.hpp"
#include "cuda/spmv/value_set.cuh"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

/// A slot of a ColumnSet: a word's number, its bits, and the place of its first column.
constexpr int kSlotBytes = 2 * sizeof(int) + sizeof(std::uint16_t);

template <class I>
struct TileEntries {
  const I* columns;
  int base;
  StagedTile* tiles;
  const LaneShape* shapes;
  const std::int32_t* sources;
  int slots_log2;

  __device__ int column(int source, LaneShape shape, int step) const {
    return static_cast<int>(columns[source + (step << shape.lanes_log2)] - base);
  }

  /// Calls visit(slice, shape, source) with whole warps, for the slices of this block's tile.
  template <class Visit>
  __device__ void for_each_lane(Visit visit) const {
    for (int slice = tiles[blockIdx.x].first_slice + warp_id(); slice < tiles[blockIdx.x + 1].first_slice;
         slice += warps_in_block())
      visit(slice, shapes[slice * kWarpSize + lane_id()], sources[slice * kWarpSize + lane_id()]);
  }
};

/// The bits of a word, with every run of 2^kStagedRunLog2 that has one filled.
__device__ unsigned whole_runs(unsigned bits) {
  static_assert(kStagedRunLog2 == 3);
  bits |= bits >> 4;
  bits |= bits >> 2;
  bits |= bits >> 1;
  return (bits & 0x01010101U) * 0xff;
}

/// The nonzero words of a bitmap of columns, hashed in shared memory. Their order differs from run to run,
/// which changes where an element of x is staged and nothing else.
struct ColumnSet {
  /// The whole block takes part.
  template <class I>
  __device__ explicit ColumnSet(const TileEntries<I>& entries)
      : slots_log2(entries.slots_log2),
        words(shared_memory<int>()),
        bits(shared_memory<unsigned>() + slots()),
        places(reinterpret_cast<std::uint16_t*>(bits + slots())) {
    for (int slot = threadIdx.x; slot < slots(); slot += blockDim.x) {
      words[slot] = -1;
      bits[slot] = 0;
    }
    __syncthreads();
    entries.for_each_lane([&](int, LaneShape shape, int source) {
      for (int first = 0; first < shape.steps; first += kStepsPerRound) {
        int columns[kStepsPerRound];
#pragma unroll
        for (int k = 0; k < kStepsPerRound; ++k)
          columns[k] = entries.column(source, shape, min(first + k, shape.steps - 1));
#pragma unroll
        for (const int column : columns) atomicOr(bits + slot_of(column), 1U << column % kWordBits);
      }
    });
    __syncthreads();
  }

  __device__ int slots() const {
    return 1 << slots_log2;
  }

  /// Claims one if the column's word is new.
  __device__ int slot_of(int column) const {
    const int word = column / kWordBits;
    for (int slot = word * 0x9e3779b1U >> (kWordBits - slots_log2), stride = 1;;
         slot = (slot + stride++) & (slots() - 1)) {
      int held = *static_cast<volatile int*>(words + slot);
      if (held < 0) held = atomicCAS(words + slot, -1, word);
      if (held < 0 || held == word) return slot;
    }
  }

  __device__ int place_of(int column) const {
    const int slot = slot_of(column);
    return places[slot] + rank_in_word(bits[slot], column);
  }

  int slots_log2;
  int* words;
  unsigned* bits;
  std::uint16_t* places;
};

struct Totals {
  unsigned long long staged;
  std::int64_t listed;
  int largest;
};

template <class I>
__global__ void __launch_bounds__(kBuildThreads)
    count_columns(TileEntries<I> entries, std::int32_t* listed, Totals* totals) {
  __shared__ int counts[2];
  if (threadIdx.x < 2) counts[threadIdx.x] = 0;
  const ColumnSet set(entries);
  int single = 0;
  int in_runs = 0;
  for (int slot = threadIdx.x; slot < set.slots(); slot += blockDim.x) {
    single += __popc(set.bits[slot]);
    in_runs += __popc(whole_runs(set.bits[slot]));
  }
  single = __reduce_add_sync(kAllLanes, single);
  in_runs = __reduce_add_sync(kAllLanes, in_runs);
  if (lane_id() == 0) {
    atomicAdd(counts, single);
    atomicAdd(counts + 1, in_runs);
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  const bool uses_runs = counts[1] <= min(counts[0] + counts[0] / kStagedRunWaste, set.slots());
  const int staged = counts[uses_runs ? 1 : 0];
  entries.tiles[blockIdx.x].run_log2 = uses_runs ? kStagedRunLog2 : 0;
  listed[blockIdx.x] = uses_runs ? staged >> kStagedRunLog2 : staged;
  atomicAdd(&totals->staged, static_cast<unsigned long long>(staged));
  atomicMax(&totals->largest, staged);
}

/// Gives each word its places in shared memory, and lists the columns that go there.
__device__ void list_columns(const ColumnSet& set, const StagedTile& tile, std::int32_t* listed) {
  __shared__ int taken;
  if (threadIdx.x == 0) taken = 0;
  __syncthreads();
  for (int slot = threadIdx.x; slot < set.slots(); slot += blockDim.x) {
    if (tile.run_log2 > 0) set.bits[slot] = whole_runs(set.bits[slot]);
    const int count = __popc(set.bits[slot]);
    const int through = inclusive_sum(count);
    const int before = from_lane(lane_id() == kWarpSize - 1 ? atomicAdd(&taken, through) : 0, kWarpSize - 1);
    set.places[slot] = static_cast<std::uint16_t>(before + through - count);
    std::int32_t* to = listed + tile.first_listed + (set.places[slot] >> tile.run_log2);
    for (unsigned firsts = set.bits[slot] & (tile.run_log2 > 0 ? 0x01010101U : kAllLanes); firsts != 0;)
      *to++ = set.words[slot] * kWordBits + take_lowest(firsts);
  }
  __syncthreads();
}

template <class T>
struct RoundsOutput {
  const std::int32_t* first_rounds;
  const std::int32_t* first_values;
  std::int32_t* listed;
  RoundColumns* columns;
  /// Each is null unless it is wanted.
  T* values;
  std::uint32_t* codes;
  ValueSet<T> table;
};

template <class T, class I>
__global__ void __launch_bounds__(kBuildThreads)
    write_rounds(TileEntries<I> entries, const T* values, RoundsOutput<T> out) {
  const ColumnSet set(entries);
  list_columns(set, entries.tiles[blockIdx.x], out.listed);
  entries.for_each_lane([&](int slice, LaneShape shape, int source) {
    int next_round = out.first_rounds[slice];
    int next_value = out.first_values[slice];
    for (int first = 0; __any_sync(kAllLanes, first < shape.steps); first += kStepsPerRound) {
      int columns[kStepsPerRound] = {};
      T loaded[kStepsPerRound] = {};
#pragma unroll
      for (int k = 0; k < kStepsPerRound; ++k) {
        if (first + k >= shape.steps) continue;
        columns[k] = entries.column(source, shape, first + k);
        if (out.values != nullptr || out.codes != nullptr)
          loaded[k] = values[source + ((first + k) << shape.lanes_log2)];
      }
      unsigned places[kStepsPerRound] = {};
      std::uint32_t codes = 0;
#pragma unroll
      for (int k = 0; k < kStepsPerRound; ++k) {
        const unsigned lanes = __ballot_sync(kAllLanes, first + k < shape.steps);
        if (first + k < shape.steps) {
          places[k] = set.place_of(columns[k]);
          if (out.values != nullptr) out.values[next_value + rank_among(lanes)] = loaded[k];
          if (out.codes != nullptr) codes |= out.table.code_of(loaded[k]) << 8 * k;
        }
        next_value += __popc(lanes);
      }
      const unsigned active = __ballot_sync(kAllLanes, first < shape.steps);
      if (first < shape.steps) {
        out.columns[next_round + rank_among(active)] = {places[0] | places[1] << 16,
                                                        places[2] | places[3] << 16};
        if (out.codes != nullptr) out.codes[next_round + rank_among(active)] = codes;
      }
      next_round += __popc(active);
    }
  });
}

template <class I>
TileEntries<I> tile_entries(const Pattern<I>& a, LaneAssignment& lanes) {
  return {a.column_indices,     a.base,
          lanes.tiles.data(),   lanes.shapes.data(),
          lanes.sources.data(), static_cast<int>(std::bit_width(static_cast<unsigned>(lanes.max_entries)))};
}

template <class I>
Grid grid_for(const TileEntries<I>& entries, const LaneAssignment& lanes) {
  return {.blocks = lanes.tiles.size() - 1,
          .threads = kBuildThreads,
          .shared_bytes = std::size_t{kSlotBytes} << entries.slots_log2};
}

}  // namespace

int staged_tile_weight(const Executor& executor, std::int64_t total) {
  const auto slots = static_cast<int>(std::bit_floor<unsigned>(max_shared_bytes(executor) / kSlotBytes));
  const int heaviest = std::min(kStagedTileWeight, slots - slots / 32 - kLongestSegment);
  const std::int64_t share = total / (kStagedTilesPerSm * executor.properties().sm_count);
  return static_cast<int>(std::clamp<std::int64_t>(share, kLongestSegment, heaviest));
}

template <class I>
ColumnCounts count_tile_columns(const Executor& executor, const Pattern<I>& a, LaneAssignment& lanes) {
  const TileEntries<I> entries = tile_entries(a, lanes);
  const Scratch<std::int32_t> listed(executor, lanes.tiles.size());
  const Scratch<Totals> totals(executor, 1);
  executor.set_bytes(totals.data(), 0, sizeof(Totals));
  launch(executor, count_columns<I>, grid_for(entries, lanes), entries, listed.data(), totals.data());
  counts_to_offsets(executor, listed.data(), listed.size() - 1, 0, &totals.data()->listed);
  for_each(executor, listed.size(),
           [tiles = entries.tiles, firsts = listed.data()] __device__(std::int64_t k) {
             tiles[k].first_listed = firsts[k];
           });
  const Totals found = executor.read(totals.data());
  return {found.listed, static_cast<std::int64_t>(found.staged), found.largest};
}

template <class T, class I>
StagedMatrix<T> fill_staged(const Executor& executor, const Context& context, const CsrView<T, I>& a,
                            LaneAssignment lanes, const ColumnCounts& counts, ValueTable<T> table) {
  const std::int64_t rounds = lanes.rounds;
  const ValueSource source = table.source;
  StagedMatrix<T> staged{std::move(lanes),
                         {context, counts.listed},
                         {context, rounds},
                         std::move(table),
                         {context, source == ValueSource::copy ? a.nnz : 0},
                         {context, source == ValueSource::codes ? rounds : 0},
                         counts.largest};
  const TileEntries<I> entries = tile_entries(detail::pattern_of(a), staged.lanes);
  launch(executor, write_rounds<T, I>, grid_for(entries, staged.lanes), entries, a.values,
         {staged.lanes.first_rounds.data(),
          staged.lanes.first_values.data(),
          staged.listed_columns.data(),
          staged.columns.data(),
          staged.values.data(),
          staged.codes.data(),
          {reinterpret_cast<typename ValueSet<T>::Bits*>(staged.table.places.data())}});
  if (source != ValueSource::in_place) staged.lanes.sources = {context, 0};
  return staged;
}

#define INSTANTIATE(I) \
  template ColumnCounts count_tile_columns(const Executor&, const Pattern<I>&, LaneAssignment&);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                                     \
  template StagedMatrix<T> fill_staged(const Executor&, const Context&, const CsrView<T, I>&, \
                                       LaneAssignment, const ColumnCounts&, ValueTable<T>);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
