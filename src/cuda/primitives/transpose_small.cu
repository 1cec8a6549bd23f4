// A whole radix sort by column in one launch, for matrices that stay in L2. Each warp owns a run of entries.
// For each digit it counts its run, the grid synchronises, and the warp moves its entries to their places.
#include <bit>
#include <utility>

#include "cuda/common/grid_sync.cuh"
#include "cuda/primitives/transpose_sorts.cuh"
#include "cuda/primitives/tuning.hpp"

namespace gossamer::cuda {
namespace {

constexpr int kWarps = kSortThreads / kWarpSize;
constexpr int kBinsPerLoad = sizeof(int4) / sizeof(int);

struct alignas(16) Record {
  int column;
  int row;
  int source;
  int padding;
};

struct Passes {
  int count;
  int digit_bits;
  /// Entries to a warp.
  int run;
  /// Two arrays of all the entries, which the passes write alternately.
  Record* records;
  /// By block, then by bin.
  int* block_counts;

  __host__ __device__ int bins() const { return 1 << digit_bits; }
  std::size_t shared_bytes() const { return (kWarps + 2) * bins() * sizeof(int); }
};

template <class I>
class Sorter {
 public:
  __device__ Sorter(const Pattern<I>& a, const Passes& passes)
      : a_(a),
        passes_(passes),
        begin_((static_cast<int>(blockIdx.x) * kWarps + warp_id()) * passes.run),
        end_(min(begin_ + passes.run, static_cast<int>(a.nnz))),
        counters_(shared_memory<int>() + warp_id() * passes.bins()),
        totals_(shared_memory<int>() + kWarps * passes.bins()),
        before_block_(totals_ + passes.bins()) {}

  __device__ Record* output_of(int pass) const { return passes_.records + (pass & 1) * a_.nnz; }

  /// Leaves each warp's counter at the count of the block's earlier warps.
  __device__ void count(int pass) const {
    for (int bin = lane_id(); bin < passes_.bins(); bin += kWarpSize) counters_[bin] = 0;
    __syncwarp();
    walk([&](int entry) { return pass == 0 ? column_of(entry) : output_of(pass - 1)[entry].column; },
         [&](bool exists, int column) {
           if (exists) atomicAdd(counters_ + digit_of(column, pass), 1);
         });
    __syncthreads();
    if (const int bin = threadIdx.x; bin < passes_.bins()) {
      int sum = 0;
#pragma unroll 8
      for (int warp = 0; warp < kWarps; ++warp) {
        int& counter = shared_memory<int>()[warp * passes_.bins() + bin];
        const int own = counter;
        counter = sum;
        sum += own;
      }
      passes_.block_counts[blockIdx.x * passes_.bins() + bin] = sum;
      totals_[bin] = before_block_[bin] = 0;
    }
  }

  /// Converts the counters to the places of each warp's first entries.
  __device__ void place() const {
    const int loads_log2 = passes_.digit_bits - std::countr_zero(unsigned{kBinsPerLoad});
    const int load = threadIdx.x & ((1 << loads_log2) - 1);
    int totals[kBinsPerLoad] = {};
    int before[kBinsPerLoad] = {};
#pragma unroll 8
    for (unsigned block = threadIdx.x >> loads_log2; block < gridDim.x; block += kSortThreads >> loads_log2) {
      const int4 loaded = reinterpret_cast<const int4*>(passes_.block_counts)[(block << loads_log2) + load];
      const int counts[] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
      for (int k = 0; k < kBinsPerLoad; ++k) {
        totals[k] += counts[k];
        before[k] += block < blockIdx.x ? counts[k] : 0;
      }
    }
#pragma unroll
    for (int k = 0; k < kBinsPerLoad; ++k) {
      if (totals[k] != 0) atomicAdd(totals_ + load * kBinsPerLoad + k, totals[k]);
      if (before[k] != 0) atomicAdd(before_block_ + load * kBinsPerLoad + k, before[k]);
    }
    __syncthreads();
    if (const int first = warp_id() * kWarpSize; first < passes_.bins()) {
      int earlier = 0;
#pragma unroll 4
      for (int bin = lane_id(); bin < first; bin += kWarpSize) earlier += totals_[bin];
      const bool exists = first + lane_id() < passes_.bins();
      const int total = exists ? totals_[first + lane_id()] : 0;
      const int start = __reduce_add_sync(kAllLanes, earlier) + inclusive_sum(total) - total;
      if (exists) before_block_[first + lane_id()] += start;
    }
    __syncthreads();
  }

  __device__ void move_given() const {
    if (begin_ >= end_) return;
    const int first_row = row_of_entry(a_, begin_);
    const int last_row = row_of_entry(a_, end_ - 1);
    move(0, [&](int entry) {
      const int row = lower_bound(a_.row_offsets + 1, first_row, last_row, entry + 1 + a_.base);
      return Record{column_of(entry), row, entry};
    });
  }

  __device__ void move_again(int pass) const {
    move(pass, [&](int entry) { return output_of(pass - 1)[entry]; });
  }

  template <class V>
  __device__ void unpack(const Transposition<V, I>& job) const {
    struct Fetched {
      Record record;
      int previous_column;
      V value;
    };
    const Record* const sorted = output_of(passes_.count - 1);
    int entry = begin_ + lane_id();
    walk(
        [&](int at) {
          const Record record = sorted[at];
          return Fetched{record, at > 0 ? sorted[at - 1].column : -1,
                         job.values != nullptr ? load_constant(job.a_values + record.source) : V{}};
        },
        [&](bool exists, const Fetched& fetched) {
          if (exists) {
            job.out.column_indices[entry] = fetched.record.row;
            if (job.out.sources != nullptr) job.out.sources[entry] = fetched.record.source;
            if (job.values != nullptr) job.values[entry] = fetched.value;
          }
          start_columns(job.out.row_offsets, fetched.previous_column + 1, exists ? fetched.record.column : -1,
                        entry);
          entry += kWarpSize;
        });
    for (std::int64_t column = sorted[a_.nnz - 1].column + 1 + thread_in_grid(); column <= a_.cols;
         column += threads_in_grid())
      job.out.row_offsets[column] = static_cast<I>(a_.nnz);
  }

 private:
  __device__ int column_of(int entry) const {
    return static_cast<int>(load_constant(a_.column_indices + entry) - a_.base);
  }
  __device__ int digit_of(int column, int pass) const {
    return column >> (pass * passes_.digit_bits) & (passes_.bins() - 1);
  }

  /// Calls use(exists, load(entry)) with the whole warp, for 32 entries of its run at a time.
  template <class Load, class Use>
  __device__ void walk(Load load, Use use) const {
#pragma unroll 1
    for (int first = begin_; first < end_; first += kSortLoadsInFlight * kWarpSize) {
      decltype(load(0)) loaded[kSortLoadsInFlight] = {};
#pragma unroll
      for (int k = 0; k < kSortLoadsInFlight; ++k) {
        if (first + k * kWarpSize < end_) loaded[k] = load(min(first + k * kWarpSize + lane_id(), end_ - 1));
      }
#pragma unroll
      for (int k = 0; k < kSortLoadsInFlight; ++k) {
        if (first + k * kWarpSize < end_) use(first + k * kWarpSize + lane_id() < end_, loaded[k]);
      }
    }
  }

  template <class Load>
  __device__ void move(int pass, Load load) const {
    walk(load, [&](bool exists, const Record& record) {
      const int digit = digit_of(record.column, pass);
      unsigned alike = __ballot_sync(kAllLanes, exists);
#pragma unroll
      for (int bit = 0; bit < kWidestDigit; ++bit) {
        const bool set = (digit >> bit & 1) != 0;
        alike &= __ballot_sync(kAllLanes, set) ^ (set ? 0 : kAllLanes);
      }
      const int moved = counters_[digit];
      __syncwarp();
      if (exists) {
        output_of(pass)[before_block_[digit] + moved + rank_among(alike)] = record;
        if (rank_among(alike) == 0) counters_[digit] = moved + __popc(alike);
      }
      __syncwarp();
    });
  }

  /// The columns from `first` to `last` start at `entry`. The warp shares out runs of empty ones.
  __device__ static void start_columns(I* offsets, int first, int last, int entry) {
    if (first <= last) offsets[last] = entry;
    for (unsigned owners = __ballot_sync(kAllLanes, first < last); owners != 0;) {
      const int owner = take_lowest(owners);
      const int end = from_lane(last, owner);
      const int offset = from_lane(entry, owner);
      for (int column = from_lane(first, owner) + lane_id(); column < end; column += kWarpSize)
        offsets[column] = offset;
    }
  }

  const Pattern<I>& a_;
  const Passes& passes_;
  int begin_;
  int end_;
  int* counters_;
  int* totals_;
  int* before_block_;
};

template <class V, class I>
__global__ void __launch_bounds__(kSortThreads, 1)
    sort_by_column(const __grid_constant__ Transposition<V, I> job, const __grid_constant__ Passes passes) {
  const Sorter<I> sorter(job.a, passes);
#pragma unroll 1
  for (int pass = 0; pass < passes.count; ++pass) {
    sorter.count(pass);
    sync_grid();
    sorter.place();
    pass == 0 ? sorter.move_given() : sorter.move_again(pass);
    sync_grid();
  }
  sorter.unpack(job);
}

}  // namespace

template <class V, class I>
void transpose_in_one_launch(const Executor& executor, const Transposition<V, I>& job) {
  const auto nnz = static_cast<int>(job.a.nnz);
  const int blocks = std::min(ceil_div(nnz, kSortThreads), max_cooperating_blocks(executor));
  const int bits = std::bit_width(static_cast<unsigned>(job.a.cols - 1) | (kBinsPerLoad - 1));
  const bool widest =
      blocks <= kMaxBlocksAtWidest &&
      std::cmp_less_equal(Passes{.digit_bits = kWidestDigit}.shared_bytes(), max_shared_bytes(executor));
  Passes passes{.count = ceil_div(bits, widest ? kWidestDigit : kWidestDigit - 1)};
  passes.digit_bits = ceil_div(bits, passes.count);
  passes.run = ceil_div(nnz, blocks * kSortThreads) * kWarpSize;
  const int record_count = std::min(passes.count, 2) * nnz;
  const Scratch<Record> scratch(executor, record_count + blocks * passes.bins() / kBinsPerLoad);
  passes.records = scratch.data();
  passes.block_counts = reinterpret_cast<int*>(scratch.data() + record_count);
  launch(
      executor, sort_by_column<V, I>,
      {.blocks = blocks, .threads = kSortThreads, .shared_bytes = passes.shared_bytes(), .cooperative = true},
      job, passes);
}

#define INSTANTIATE(T, I) \
  template void transpose_in_one_launch(const Executor&, const Transposition<OnDevice<T>, I>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
