// How the rows of a pattern are dealt to blocks, and then to warps.
//
// A block takes a chunk: some neighbouring rows and segments, sorted by length. A plan has listed the chunks.
// Without one, a block makes its own of a few rows and a sample for each warp. Warps draw tasks from the
// chunk, longest first: a long row or a segment alone, and short rows of about one length side by side. Which
// it is depends only on the row, so a plan changes no sum.
#pragma once

#include "cuda/common/split_rows.cuh"
#include "gossamer/array.hpp"
#include "kernels/analysis.hpp"

namespace gossamer::cuda {

/// Dense rows of up to this many bytes in all stay in an H100's L2, nearly enough, while every SM gathers
/// from them.
inline constexpr std::int64_t kCachedBytes = 60 << 20;

/// Where a chunk starts in a list of parts: first those that take a warp, and then the others.
struct ChunkBounds {
  std::int64_t first_long;
  std::int64_t first_short;
};

struct ChunkList {
  Array<RowEntries> parts;
  /// One more than there are chunks, or none if the plan has no such list.
  Array<ChunkBounds> bounds;
  int threads = 0;
  /// Unless this is 0, all the segments of a row come together at the start of one chunk, and a chunk has no
  /// more segments than this.
  int max_segments = 0;
};

struct PatternPlan final : detail::Analysis {
  explicit PatternPlan(const Context& context)
      : large{{context, 0}, {context, 0}},
        small{{context, 0}, {context, 0}},
        split_rows(context, 0),
        segment_numbers(context, 0) {}

  bool holds_values() const override { return false; }

  /// A block has an SM and its L1 to itself. That is best if L2 holds the dense rows of all the columns.
  ChunkList large;
  /// All SMs stay within a narrow window of the rows, and L2 needs to hold only what those gather.
  ChunkList small;
  /// The rows that have several segments, in any order.
  Array<unsigned> split_rows;
  /// How many segments those rows have, and at the sample of each its number. A row's numbers are
  /// consecutive.
  unsigned segment_count = 0;
  Array<unsigned> segment_numbers;
};

/// What a kernel asks of its blocks. It goes over the entries in passes, each for a part of the dense columns
/// or of the batch.
struct BlockNeeds {
  /// So many passes in a row take panels of one dense operand.
  unsigned panels;
  /// What a pass gathers for each entry.
  std::int64_t gathered_bytes;
  int max_threads;
};

/// The blocks of one launch.
struct RowBlocks {
  /// Both null without a plan.
  const RowEntries* parts = nullptr;
  const ChunkBounds* bounds = nullptr;
  /// Without a plan, and if not null, this gets for each sample the row that has the first of several
  /// segments there, if any.
  unsigned* split_rows = nullptr;
  unsigned chunks;
  /// Neighbouring blocks take so many passes over one chunk.
  unsigned inner_passes = 1;
  int rows_per_chunk = 0;
  int samples_per_chunk = 0;
  int max_segments = 0;
  int threads = 128;
  /// How many parts a block can list in its shared memory.
  int capacity = threads;

  RowBlocks(const CsrPattern& pattern, const SplitRows& a, const BlockNeeds& needs) {
    const auto* plan = static_cast<const PatternPlan*>(pattern.plan);
    if (plan == nullptr) {
      const std::int64_t warps = std::max<std::int64_t>(a.samples, ceil_div(pattern.rows, kRowsPerWarp));
      chunks = static_cast<unsigned>(ceil_div(warps, threads / kWarpSize));
      rows_per_chunk = static_cast<int>(ceil_div(pattern.rows, std::int64_t{chunks}));
      samples_per_chunk = static_cast<int>(ceil_div(a.samples, chunks));
      return;
    }
    const bool fits_l2 = plan->large.bounds.size() > 0 && pattern.cols * needs.gathered_bytes <= kCachedBytes;
    const ChunkList& list = fits_l2 ? plan->large : plan->small;
    parts = list.parts.data();
    bounds = list.bounds.data();
    chunks = static_cast<unsigned>(list.bounds.size() - 1);
    inner_passes = fits_l2 ? 1 : needs.panels;
    max_segments = list.max_segments;
    threads = std::min(list.threads, needs.max_threads);
    // Many small blocks share an SM, and their lists must leave it its L1.
    capacity = fits_l2 ? threads : threads * 3 / 4;
  }

  /// The list comes first in the dynamic shared memory.
  __host__ __device__ unsigned list_bytes() const { return capacity * sizeof(RowEntries); }

  /// The last lane of each warp holds its segment.
  static constexpr int kRowsPerWarp = kWarpSize - 1;
};

/// What a warp takes at a time. Each of its sub-warps has a part, or none.
struct RowTask {
  RowEntries part;
  int number;
  int subwarp_log2;

  __device__ int rank() const { return lane_id() & ((1 << subwarp_log2) - 1); }
  /// Past the last entry, that one is read again. A part without entries has `begin` 0.
  __device__ unsigned entry(int k) const { return part.begin + max(min(k, part.count - 1), 0); }
};

/// Whole warps use it, and the whole block makes it. Values that a warp shares come from greatest_in_warp(),
/// by which the compiler knows that: they need no register, and no shuffle needs a check.
class RowTasks {
 public:
  __device__ RowTasks(const SplitRows& a, const RowBlocks& blocks, int short_subwarp_log2)
      : short_subwarp_log2_(short_subwarp_log2) {
    const unsigned visit = blockIdx.x / blocks.inner_passes;
    const unsigned chunk = visit % blocks.chunks;
    pass_ = visit / blocks.chunks * blocks.inner_passes + blockIdx.x % blocks.inner_passes;
    if (threadIdx.x == 0) drawn() = 2 * warps_in_block();
    if (blocks.parts == nullptr) {
      sort(a, find_own_part(a, blocks, chunk));
      return;
    }
    const ChunkBounds bounds = blocks.bounds[chunk];
    parts_ = blocks.parts + bounds.first_long;
    long_count_ = greatest_in_warp(static_cast<int>(bounds.first_short - bounds.first_long));
    count_ = greatest_in_warp(static_cast<int>(blocks.bounds[chunk + 1].first_long - bounds.first_long));
    // Each task would otherwise start by waiting for the next one's parts.
    if (count_ <= blocks.capacity) {
      if (static_cast<int>(threadIdx.x) < count_)
        shared_memory<RowEntries>()[threadIdx.x] = parts_[threadIdx.x];
      parts_ = shared_memory<RowEntries>();
    }
    __syncthreads();
  }

  __device__ unsigned pass() const { return pass_; }
  __device__ bool has(const RowTask& task) const { return first_index(task.number) < count_; }

  // A warp holds its next task too, so that the first entries of that are on their way in time.
  __device__ RowTask first() const { return load(warp_id()); }
  __device__ RowTask second() const { return load(warps_in_block() + warp_id()); }
  /// Of atomicAdd(), the compiler would first add up the lanes' shares, though only one lane has any.
  __device__ RowTask draw() const { return load(lane_id() == 0 ? atomicInc(&drawn(), INT_MAX) : 0); }

 private:
  __device__ static unsigned& drawn() {
    __shared__ unsigned count;
    return count;
  }

  __device__ int first_index(int task) const {
    return min(task, long_count_) + (max(task - long_count_, 0) << (kWarpSizeLog2 - short_subwarp_log2_));
  }

  __device__ RowTask load(int number) const {
    RowTask task{RowEntries::none(), greatest_in_warp(number), 0};
    task.subwarp_log2 = task.number < long_count_ ? kWarpSizeLog2 : short_subwarp_log2_;
    const int index = first_index(task.number) + (lane_id() >> task.subwarp_log2);
    if (index < count_) task.part = parts_[index];
    return task;
  }

  __device__ RowEntries find_own_part(const SplitRows& a, const RowBlocks& blocks, unsigned chunk) const {
    const int index = warp_id() * RowBlocks::kRowsPerWarp + lane_id();
    RowEntries own = RowEntries::none();
    if (lane_id() < RowBlocks::kRowsPerWarp && index < blocks.rows_per_chunk)
      own = a.short_row(std::int64_t{chunk} * blocks.rows_per_chunk + index);
    const unsigned sample = chunk * blocks.samples_per_chunk + warp_id();
    if (__any_sync(kAllLanes, warp_id() < blocks.samples_per_chunk && sample < a.samples)) {
      bool is_first = false;
      const RowEntries segment = a.segment_at(sample, is_first);
      if (lane_id() == RowBlocks::kRowsPerWarp) {
        own = segment;
        if (pass_ == 0 && blocks.split_rows != nullptr)
          blocks.split_rows[sample] = is_first && !own.is_whole() ? own.row : RowEntries::kNone;
      }
    }
    return own;
  }

  /// A counting sort by class of length. Every thread brings a part, which need not exist.
  __device__ void sort(const SplitRows& a, const RowEntries& part) {
    constexpr int kLongClasses = 8;
    __shared__ int class_sizes[kWarpSize];
    if (threadIdx.x < kWarpSize) class_sizes[threadIdx.x] = 0;
    __syncthreads();
    const int doublings = 31 - __clz(max((part.count - 1) >> a.short_row_log2(), 1));
    const int kind = a.takes_warp(part) ? max(kLongClasses - 1 - doublings, 0)
                                        : kWarpSize - 1 - ((part.count * 16 + 15) >> a.short_row_log2());
    const int rank = part.exists() ? atomicAdd(&class_sizes[kind], 1) : 0;
    __syncthreads();
    const int size = class_sizes[lane_id()];
    const int end = inclusive_sum(size);
    const int begin = from_lane(end - size, kind);
    if (part.exists()) shared_memory<RowEntries>()[begin + rank] = part;
    parts_ = shared_memory<RowEntries>();
    long_count_ = greatest_in_warp(lane_id() < kLongClasses ? end : 0);
    count_ = greatest_in_warp(end);
    __syncthreads();
  }

  const RowEntries* parts_;
  int long_count_;
  int count_;
  int short_subwarp_log2_;
  unsigned pass_;
};

}  // namespace gossamer::cuda
