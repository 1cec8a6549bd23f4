#include "cuda/spmv/cached_x.cuh"

#include "cuda/common/async_copy.cuh"
#include "cuda/common/carry_out.cuh"
#include "cuda/common/load_order.cuh"
#include "cuda/common/prefetch.cuh"
#include "cuda/spmv/tuning.hpp"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;

constexpr int kPartitionThreads = kPartitionWarps * kWarpSize;

template <class V>
struct Product {
  const Segment* segments;
  const std::uint32_t* segment_ends;
  const WarpRange* ranges;
  const ColumnList* lists;
  const std::int32_t* listed_columns;
  const ShortQuad* columns;
  const V* values;
  const std::uint32_t* codes;
  const V* table;
  const std::int32_t* partial_rows;
  const V* x;
  V* y;
  int rows;
  int cols;
  CarryOuts<V> carry_outs;
  DeviceScaling<V> scaling;
};

/// What a lane knows of its fragment.
template <int kQuads>
struct Fragment {
  ShortQuad columns[kQuads];
  std::uint32_t codes[kQuads];
  Segment segment;
  int number;
};

/// Loads a warp's range, 32 fragments at a time. Past its end, lanes repeat its last fragment.
template <class V, ValueSource kSource, bool kHasRowFragments>
class RangeLoader {
 public:
  static constexpr int kQuads = quads_per_fragment(kSource);

  __device__ RangeLoader(const Product<V>& p, WarpRange begin, WarpRange end)
      : p_(p),
        first_(begin.first_fragment),
        count_(end.first_fragment - first_),
        segment_(begin.first_segment),
        last_segment_(end.first_segment - 1) {
#pragma unroll
    for (int k = 0; k < kEndWords; ++k) {
      const int own = (k * kWarpSize + lane_id()) * kWordBits;
      if (own >= count_) continue;
      const std::uint32_t* const words = p.segment_ends + static_cast<unsigned>(first_ + own) / kWordBits;
      ends_[k] = __funnelshift_r(load_once(words), load_once(words + 1), first_) &
                 kAllLanes >> max(own + kWordBits - count_, 0);
    }
  }

  __device__ int chunks() const {
    return ceil_div(count_, kWarpSize);
  }

  /// The lanes in whose fragment a segment ends.
  __device__ unsigned ends(int chunk) const {
    return from_lane(chunk < kWarpSize ? ends_[0] : ends_[kEndWords - 1], chunk);
  }

  /// The loop would wait for each chunk to come from memory.
  __device__ void prefetch() const {
    constexpr int kPerLine = kLineBytes / sizeof(ShortQuad);
    static_assert(sizeof(Segment) == sizeof(ShortQuad));
    const int own = lane_id() * kPerLine;
    if (own < count_ * kQuads) prefetch_to_l2(p_.columns + first_ * kQuads + own);
    if (own < count_ * kQuads && kSource == ValueSource::codes)
      prefetch_to_l2(p_.codes + first_ * kQuads + own);
    if (segment_ + own <= last_segment_) prefetch_to_l2(p_.segments + segment_ + own);
  }

  /// The calls come in the order of the chunks.
  __device__ Fragment<kQuads> load(int chunk) {
    Fragment<kQuads> fragment{};
    fragment.number = first_ + min(chunk * kWarpSize + lane_id(), count_ - 1);
    const unsigned ending = ends(chunk);
    const Segment* const segment = p_.segments + min(segment_ + rank_among(ending), last_segment_);
    segment_ += __popc(ending);
    if constexpr (kQuads == 1 || kHasRowFragments) {
      const int2 both = __ldg(reinterpret_cast<const int2*>(segment));
      fragment.segment = {both.x, both.y};
    } else {
      fragment.segment.destination = load_constant(&segment->destination);
    }
    if constexpr (kQuads == 1) {
      fragment.columns[0] = __ldcs(p_.columns + fragment.number);
    } else {
      const uint4 columns = __ldcs(reinterpret_cast<const uint4*>(p_.columns) + fragment.number);
      memcpy(fragment.columns, &columns, sizeof(columns));
    }
    if constexpr (kSource == ValueSource::codes) {
      const uint2 codes = __ldcs(reinterpret_cast<const uint2*>(p_.codes) + fragment.number);
      memcpy(fragment.codes, &codes, sizeof(codes));
    }
    return fragment;
  }

  __device__ Quad<V> load_values(const Fragment<kQuads>& fragment) const {
    Quad<V> values{};
    if constexpr (has_own_values(kSource)) {
      const V* const first = p_.values + (fragment.number * kQuadEntries + fragment.segment.value_shift);
#pragma unroll
      for (int k = 0; k < kQuadEntries; ++k) {
        if (element_of(fragment.columns[0], k) != kPadding) values.at[k] = load_constant(first + k);
      }
    }
    return values;
  }

 private:
  static constexpr int kEndWords = 2 / kQuads;
  static_assert(kMaxPartitionQuads / kPartitionWarps + kMaxSegmentQuads <=
                kEndWords * kWarpSize * kWordBits * kQuads);

  const Product<V>& p_;
  int first_;
  int count_;
  int segment_;
  int last_segment_;
  /// Each lane keeps those of a chunk or two.
  unsigned ends_[kEndWords] = {};
};

/// Sums a fragment's quads, and then the segments.
template <class V, ValueSource kSource, bool kHasRowFragments>
class FragmentSums {
 public:
  static constexpr int kQuads = quads_per_fragment(kSource);

  __device__ void take(const Fragment<kQuads>& fragment, const Quad<V>& values, const V* table,
                       const V* cached) {
    destination = fragment.segment.destination;
    Quad<V> terms[kQuads];
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad) {
#pragma unroll
      for (int k = 0; k < kQuadEntries; ++k) {
        V term = cached[element_of(fragment.columns[quad], k)];
        if constexpr (kSource == ValueSource::codes)
          term = table[fragment.codes[quad] >> 8 * k & 0xff] * term;
        if constexpr (has_own_values(kSource)) term = values.at[k] * term;
        sums_[quad] = k == 0 ? term : sums_[quad] + term;
        terms[quad].at[k] = term;
      }
    }
    if constexpr (kHasRowFragments)
      sums_[0] = sum_short_row(terms, fragment.segment.value_shift & (kQuadEntries - 1));
  }

  /// The sum of the lane's segment, if it is among the `ends`. The whole warp takes part.
  __device__ V scan(unsigned ends) {
    const unsigned starts = __funnelshift_l(ends_before_, ends, 1);
    ends_before_ = ends;
    if constexpr (kHasRowFragments) {
      return sums_[0];
    } else if constexpr (kQuads == 2) {
      return scan_.add_chunk(sums_[0], sums_[1], starts);
    } else {
      scan_.add_chunk(sums_[0], starts);
      return scan_.finish_row(lane_id(), sums_[0], (starts >> lane_id() & 1) == 0);
    }
  }

  int destination;

 private:
  V sums_[kQuads];
  unsigned ends_before_ = kAllLanes;
  std::conditional_t<kQuads == 2, QuadPairScan<V>, QuadScan<V>> scan_;
};

/// The whole block starts copying its elements of x.
template <class V>
__device__ void start_caching(const Product<V>& p, const ColumnList& list, V* cached) {
  if (threadIdx.x == 0) cached[kPadding] = V{};
#pragma unroll 1
  for (int first = threadIdx.x; first < list.cached; first += kCacheLoads * kPartitionThreads) {
    int columns[kCacheLoads];
#pragma unroll
    for (int k = 0; k < kCacheLoads; ++k)
      columns[k] = load_once(p.listed_columns + list.first +
                             (min(first + k * kPartitionThreads, list.cached - 1) >> list.run_log2));
#pragma unroll
    for (int k = 0; k < kCacheLoads; ++k) {
      const int place = first + k * kPartitionThreads;
      const int column = min(columns[k] + (first & ((1 << list.run_log2) - 1)), p.cols - 1);
      if (place < list.cached) start_async_element(p.x + column, cached + place + 1);
    }
  }
}

/// Equal values are multiplied here, once for each column. That also keeps an infinite one away from the
/// padding.
template <ValueSource kSource, class V>
__device__ void finish_caching(const Product<V>& p, const ColumnList& list, V* cached) {
  const V factor = kSource == ValueSource::equal ? load_constant(p.values) : V{};
  finish_own_async_copies();
  if constexpr (kSource == ValueSource::equal) {
    // A thread takes the elements that it has copied, so it need not wait for the others.
#pragma unroll 4
    for (int place = threadIdx.x; place < list.cached; place += kPartitionThreads)
      cached[place + 1] *= factor;
  }
  __syncthreads();
}

template <class V, ValueSource kSource, bool kHasRowFragments = false>
__global__ void __launch_bounds__(kPartitionThreads, kResidentPartitions<quads_per_fragment(kSource)>)
    spmv_partitions(const __grid_constant__ Product<V> p) {
  V* const table = shared_memory<V>();
  V* const cached = table + (kSource == ValueSource::codes ? kValueCodes : 0);
  // No kernel writes a plan, so these loads need not wait for the one before.
  const ColumnList list = p.lists[blockIdx.x];
  const WarpRange* const range = p.ranges + warp_in_grid();
  RangeLoader<V, kSource, kHasRowFragments> loader(p, range[0], range[1]);
  if (const int line = threadIdx.x * (kLineBytes / sizeof(int)); line < list.cached >> list.run_log2)
    prefetch_to_l2(p.listed_columns + list.first + line);
  loader.prefetch();
  if constexpr (kSource == ValueSource::codes) {
#pragma unroll 1
    for (int k = threadIdx.x; k < kValueCodes; k += kPartitionThreads)
      table[k] = ValueSet<V>::value_at(p.table + k);
  }
  await_previous_kernel();
  const Epilogue<V> epilogue = p.scaling.get();
  if (epilogue.changes_nothing()) return;
  start_caching(p, list, cached);
  // Values are found through their segment, which is therefore loaded a chunk earlier.
  constexpr int kAhead = has_own_values(kSource) ? 2 : 1;
  const auto first = loader.load(0);
  auto next = kAhead > 1 ? loader.load(1) : first;
  const Quad<V> first_values = loader.load_values(first);
  finish_caching<kSource>(p, list, cached);

  FragmentSums<V, kSource, kHasRowFragments> sums;
  sums.take(first, first_values, table, cached);
#pragma unroll 1
  for (int chunk = 0; chunk < loader.chunks(); ++chunk) {
    const Quad<V> values = loader.load_values(next);
    const auto later = loader.load(chunk + kAhead);
    send_loads_first();
    const unsigned ends = loader.ends(chunk);
    const V sum = sums.scan(ends);
    if ((ends >> lane_id() & 1) != 0) {
      if (sums.destination < p.rows) {
        epilogue.apply(sum, p.y + sums.destination);
      } else {
        p.carry_outs.sums[sums.destination - p.rows] = sum;
      }
    }
    if (chunk + 1 == loader.chunks()) break;
    sums.take(kAhead > 1 ? next : later, values, table, cached);
    next = later;
  }
#pragma unroll 1
  for (std::int64_t tile = thread_in_grid(); tile < p.carry_outs.tiles; tile += threads_in_grid())
    p.carry_outs.rows[tile] = p.partial_rows[tile];
}

template <class V>
auto* kernel_for(const CachedXMatrix<V>& a) {
  if (has_own_values(a.table.source)) return spmv_partitions<V, ValueSource::in_place>;
  if (a.table.source == ValueSource::equal)
    return a.has_row_fragments ? spmv_partitions<V, ValueSource::equal, true>
                               : spmv_partitions<V, ValueSource::equal>;
  return a.has_row_fragments ? spmv_partitions<V, ValueSource::codes, true>
                             : spmv_partitions<V, ValueSource::codes>;
}

}  // namespace

template <class T>
void spmv_cached_x(const Executor& executor, const CachedXMatrix<T>& a, const T* values,
                   const DenseView<const T>& x, const DenseView<T>& y, const Scaling<T>& scaling) {
  const ValueSource source = a.table.source;
  const CarryOutBuffer<T> carry_outs(executor, a.partial_rows.size(), 1);
  const Product<T> product{a.segments.data(),
                           a.segment_ends.data(),
                           a.ranges.data(),
                           a.lists.data(),
                           a.listed_columns.data(),
                           a.columns.data(),
                           source == ValueSource::copy ? a.values.data() : values,
                           a.codes.data(),
                           a.table.places.data(),
                           a.partial_rows.data(),
                           x.data,
                           y.data,
                           static_cast<int>(y.rows),
                           static_cast<int>(x.rows),
                           carry_outs.carry_outs(),
                           on_device(scaling)};
  launch(executor, kernel_for(a),
         {.blocks = a.lists.size(),
          .threads = kPartitionThreads,
          .shared_bytes = static_cast<std::size_t>(a.table.places.size() + 1 + a.max_cached) * sizeof(T),
          .dependent_launch = true},
         product);
  if (a.partial_rows.size() > 0) carry_outs.add_to(executor, {y.data, 1, 1}, on_device(scaling));
}

#define INSTANTIATE(T)                                                                                       \
  template void spmv_cached_x(const Executor&, const CachedXMatrix<T>&, const T*, const DenseView<const T>&, \
                              const DenseView<T>&, const Scaling<T>&);
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace gossamer::cuda
