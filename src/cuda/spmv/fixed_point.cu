// The transposed product in one pass. Each term is cut into digits of a wide fixed-point number, and these
// are added by integer atomics, so their order cannot matter. Such a sum is exact until it is rounded at the
// end.
//
// All columns first share one scale, guessed from a sample. If a term does not fit it, two more passes find
// each column's largest term and add again at that scale. A term may then lose bits far below that one's
// last.
#include <bit>
#include <limits>

#include "cuda/common/entries.cuh"
#include "cuda/common/grid_sync.cuh"
#include "cuda/common/merge_path.cuh"
#include "cuda/spmv/kernels.hpp"
#include "cuda/spmv/shares.hpp"
#include "cuda/spmv/tuning.hpp"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;
using Word = unsigned long long;

/// A real number as sign * significand * 2^(exponent - kBias).
template <class Real>
struct Parts {
  static constexpr int kPrecision = std::numeric_limits<Real>::digits;
  static constexpr int kNotFinite = 2 * std::numeric_limits<Real>::max_exponent - 1;
  static constexpr int kBias = kNotFinite / 2 + kPrecision - 1;
  static constexpr int kWords = sizeof(Real) / 2;

  __device__ explicit Parts(Real value) {
    AtomicWord<Real> bits;
    memcpy(&bits, &value, sizeof(bits));
    const int stored = static_cast<int>(bits >> (kPrecision - 1)) & kNotFinite;
    is_negative = bits >> (8 * sizeof(Real) - 1) != 0;
    exponent = max(stored, 1);
    significand = (bits & ((Word{1} << (kPrecision - 1)) - 1)) | Word{stored != 0} << (kPrecision - 1);
  }

  bool is_negative;
  int exponent;
  Word significand;
};

struct SharedScale {
  /// The largest exponent that fits.
  int top;
  int is_missed;
};

template <class V, class I>
struct Job {
  using Real = RealOf<V>;
  using P = Parts<Real>;
  static constexpr int kParts = is_complex<V> ? 2 : 1;

  Tiling<I> tiling;
  Entries<V, I> a;
  std::int64_t nnz;
  const V* x;
  /// Each part of each element of y has a sum, and the largest exponent among its terms.
  std::int64_t sum_count;
  Word* sums;
  int* tops;
  SharedScale* scale;
  /// What is left of a word takes the carries of as many terms as there are entries.
  int digit_bits;

  /// The exponent of a term whose last bit is the sum's last.
  __device__ int bottom_under(int top) const { return top + P::kPrecision - P::kWords * digit_bits; }

  /// How far above the product of the largest samples the shared scale lies. If that product ends just below
  /// a digit, most terms take two digits and not three.
  __device__ int margin() const {
    if (P::kWords > 2 && digit_bits >= kMinDigitBitsToSpare) return digit_bits + 2;
    return (P::kWords * digit_bits - P::kPrecision) / kSpareBitsPerMarginBit;
  }

  /// Those two digits lie side by side, so that two neighbouring sums share a sector, which the memory system
  /// takes as one request. A double's outer digits have an array of their own.
  __device__ Word* word_of(std::uint64_t sum, int digit) const {
    const int place = (digit + P::kWords - 1) % P::kWords;
    return sums + (place / 2 * sum_count + sum) * 2 + place % 2;
  }

  __device__ static Real part_of(V value, int part) {
    if constexpr (is_complex<V>) {
      return part == 0 ? value.re : value.im;
    } else {
      return value;
    }
  }

  __device__ void clear_sums() const {
    for (std::int64_t k = thread_in_grid(); k < sum_count * P::kWords / 2; k += threads_in_grid())
      reinterpret_cast<uint4*>(sums)[k] = {};
  }

  /// Calls visit(sum, term) with whole warps, for every term and for some zeros.
  template <class Visit>
  __device__ void for_each_term(Visit visit) const {
    __shared__ LocalOffset offsets[kFixedPointStride + 2];
    for (std::int64_t index = blockIdx.x; index < tiling.count; index += gridDim.x) {
      const PathCoordinate<I> begin = tiling.coordinates[index];
      const PathCoordinate<I> end = tiling.coordinates[index + 1];
      const auto complete_rows = static_cast<int>(end.row - begin.row);
      const Tile<I> tile{begin.row, begin.entry, static_cast<int>(end.entry - begin.entry), complete_rows,
                         complete_rows + (end.inside_row ? 1 : 0)};
      I columns[kFixedPointEntries];
      V values[kFixedPointEntries];
#pragma unroll
      for (int k = 0; k < kFixedPointEntries; ++k) {
        const int entry = threadIdx.x + k * kBlockThreads;
        columns[k] = entry < tile.entries ? a.column(tile.first_entry + entry) : 0;
        values[k] = entry < tile.entries ? a.value(tile.first_entry + entry) : V{};
      }
      __syncthreads();
      load_tile_offsets<kBlockThreads>(tiling, tile, offsets);
      __syncthreads();
#pragma unroll
      for (int k = 0; k < kFixedPointEntries; ++k) {
        const int entry = threadIdx.x + k * kBlockThreads;
        if (entry < tile.entries)
          values[k] = values[k] * load_constant(x + tile.first_row + row_holding(tile, offsets, entry));
      }
#pragma unroll
      for (int k = 0; k < kFixedPointEntries; ++k) {
        for (int part = 0; part < kParts; ++part)
          visit(static_cast<std::make_unsigned_t<I>>(columns[k]) * kParts + part, part_of(values[k], part));
      }
    }
  }

  /// Neighbouring lanes add the digits of one term, so that these travel together. The warp takes part.
  template <class Index>
  __device__ void add(Index sum, Word significand, bool is_negative, int shift) const {
    // A shift that puts the whole term below the sum's last bit may as well stop there.
    const Word packed =
        Word{is_negative} << 63 | Word(max(shift, -P::kPrecision) + P::kPrecision) << 54 | significand;
#pragma unroll
    for (int pass = 0; pass < 2; ++pass) {
      const int owner = (pass * kWarpSize + lane_id()) / 2;
      const Word term = from_lane(packed, owner);
      const Index its_sum = from_lane(sum, owner);
#pragma unroll
      for (int place = 0; place < P::kWords; place += 2) {
        const int word = (place + lane_id() % 2 + 1) % P::kWords;
        const int up = static_cast<int>(term >> 54 & 0x1ff) - P::kPrecision - word * digit_bits;
        const Word bits = term & ((Word{1} << 54) - 1);
        const Word digit =
            (up >= 0 ? bits << min(up, 63) : bits >> min(-up, 63)) & ((Word{1} << digit_bits) - 1);
        if (digit != 0) atomicAdd(word_of(its_sum, word), term >> 63 != 0 ? 0 - digit : digit);
      }
    }
  }

  __device__ Real total(std::int64_t sum) const {
    std::int64_t words[P::kWords];
#pragma unroll
    for (int k = 0; k < P::kWords; ++k) words[k] = static_cast<std::int64_t>(*word_of(sum, k));
    const int top = scale->is_missed != 0 ? tops[sum] : scale->top;
    if (top == P::kNotFinite) {
      constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
      return (words[0] != 0 ? kInfinity : 0) - (words[1] != 0 ? kInfinity : 0);
    }
    // With digits between -1/2 and 1/2 of their base, no two cancel.
#pragma unroll
    for (int k = 0; k + 1 < P::kWords; ++k) {
      const std::int64_t carry = (words[k] + (std::int64_t{1} << (digit_bits - 1))) >> digit_bits;
      words[k] -= carry * (std::int64_t{1} << digit_bits);
      words[k + 1] += carry;
    }
    double value = 0;
#pragma unroll
    for (int k = P::kWords - 1; k >= 0; --k)
      value = fma(value, static_cast<double>(Word{1} << digit_bits), static_cast<double>(words[k]));
    return static_cast<Real>(ldexp(value, bottom_under(top) - P::kBias));
  }
};

/// The largest exponent among some of an array's elements, or that of 1 if they are zero. The warp takes
/// part.
template <class V>
__device__ int sampled_exponent(const V* elements, std::int64_t count) {
  using Real = RealOf<V>;
  const auto* numbers = reinterpret_cast<const Real*>(elements);
  count *= sizeof(V) / sizeof(Real);
  int top = 0;
#pragma unroll
  for (int k = 0; k < kScaleSamplesPerLane; ++k) {
    // Multiples of the golden ratio are spread evenly and share no period with a grid.
    const Parts<Real> parts(numbers[__umul64hi((k * kWarpSize + lane_id()) * 0x9e3779b97f4a7c15ULL, count)]);
    if (parts.significand != 0 && parts.exponent != Parts<Real>::kNotFinite) top = max(top, parts.exponent);
  }
  top = greatest_in_warp(top);
  return top == 0 ? Parts<Real>::kNotFinite / 2 : top;
}

template <class V, class I>
__device__ void prepare_sums(const Job<V, I>& job, PathCoordinate<I>* coordinates) {
  using P = typename Job<V, I>::P;
  job.clear_sums();
  if (thread_in_grid() >= threads_in_grid() - kWarpSize) {
    const int top = sampled_exponent(job.a.values, job.nnz) + sampled_exponent(job.x, job.tiling.rows) -
                    P::kNotFinite / 2 + job.margin();
    if (lane_id() == 0) *job.scale = {min(max(top, 1), P::kNotFinite - 1), 0};
  }
  constexpr int kLanes = kLanesPerStoredCoordinate;
  for (std::int64_t thread = thread_in_grid(); (thread - lane_id()) / kLanes <= job.tiling.count;
       thread += threads_in_grid()) {
    const std::int64_t tile = min(thread / kLanes, job.tiling.count);
    coordinates[tile] = job.tiling.template find_coordinate<kLanes>(tile);
  }
}

template <class V, class I>
__device__ void add_at_shared_scale(const Job<V, I>& job) {
  using P = typename Job<V, I>::P;
  const int top = job.scale->top;
  const int bottom = job.bottom_under(top);
  bool is_missed = false;
  job.for_each_term([&](auto sum, RealOf<V> term) {
    const P parts(term);
    const bool fits = parts.exponent >= bottom && parts.exponent <= top;
    is_missed |= !fits && parts.significand != 0;
    job.add(sum, fits ? parts.significand : 0, parts.is_negative, fits ? parts.exponent - bottom : 0);
  });
  if (is_missed) job.scale->is_missed = 1;
}

template <class V, class I>
__device__ void find_column_scales(const Job<V, I>& job) {
  job.for_each_term([&](auto sum, RealOf<V> term) {
    const typename Job<V, I>::P parts(term);
    // A stale value from the cache costs only a needless atomic.
    if (parts.significand != 0 && job.tops[sum] < parts.exponent) atomicMax(job.tops + sum, parts.exponent);
  });
}

/// In a sum with an infinite term, the first word says that one was positive and the second that one was
/// negative. NaN counts as both.
template <class V, class I>
__device__ void add_at_column_scales(const Job<V, I>& job) {
  using P = typename Job<V, I>::P;
  job.for_each_term([&](auto sum, RealOf<V> term) {
    const P parts(term);
    const int top = job.tops[sum];
    if (parts.exponent == P::kNotFinite) {
      if (!(term < 0)) *job.word_of(sum, 0) = 1;
      if (!(term > 0)) *job.word_of(sum, 1) = 1;
    }
    const bool counts = top != P::kNotFinite && parts.significand != 0;
    job.add(sum, counts ? parts.significand : 0, parts.is_negative,
            counts ? parts.exponent - job.bottom_under(top) : 0);
  });
}

/// One cooperative launch, since a barrier for the grid takes a third of the time of a launch.
template <class V, class I>
__global__ void __launch_bounds__(kBlockThreads, kFixedPointBlocksPerSm)
    sum_columns(const __grid_constant__ Job<V, I> job, PathCoordinate<I>* coordinates, V* y,
                DeviceScaling<V> scaling) {
  constexpr int kParts = Job<V, I>::kParts;
  const Epilogue<V> epilogue = scaling.get();
  if (epilogue.changes_nothing()) return;
  prepare_sums(job, coordinates);
  sync_grid();
  add_at_shared_scale(job);
  sync_grid();
  if (job.scale->is_missed != 0) {
    job.clear_sums();
    for (std::int64_t k = thread_in_grid(); k < job.sum_count; k += threads_in_grid()) job.tops[k] = 0;
    sync_grid();
    find_column_scales(job);
    sync_grid();
    add_at_column_scales(job);
    sync_grid();
  }
  for (std::int64_t k = thread_in_grid(); k < job.sum_count / kParts; k += threads_in_grid()) {
    RealOf<V> parts[kParts];
    for (int part = 0; part < kParts; ++part) parts[part] = job.total(k * kParts + part);
    V sum;
    memcpy(&sum, parts, sizeof(sum));
    epilogue.apply(sum, y + k);
  }
}

}  // namespace

template <class T, class I>
void spmv_fixed_point(const Executor& executor, const SparseOperand<T, I>& a, const T* x, T* y,
                      const Scaling<T>& scaling) {
  using V = OnDevice<T>;
  using J = Job<V, I>;
  const CsrView<T, I>& stored = a.stored;
  const std::int64_t most_blocks = kFixedPointBlocksPerSm * max_cooperating_blocks(executor);
  const int stride = even_share(stored.rows + stored.nnz, most_blocks, kBlockThreads - 1, kFixedPointStride);
  const std::int64_t tiles = ceil_div(stored.rows + stored.nnz, stride);
  const std::int64_t sum_count = stored.cols * J::kParts;
  // One allocation, because each delays the first launch.
  const std::int64_t sum_words = sum_count * J::P::kWords;
  const auto coordinate_words =
      static_cast<std::int64_t>((tiles + 1) * sizeof(PathCoordinate<I>) / sizeof(Word) + 1);
  const Scratch<Word> words(executor, sum_words + coordinate_words + 1 + ceil_div(sum_count, 2));
  auto* const coordinates = reinterpret_cast<PathCoordinate<I>*>(words.data() + sum_words);
  auto* const scale = reinterpret_cast<SharedScale*>(words.data() + sum_words + coordinate_words);
  const J job{
      {stored.row_offsets, static_cast<I>(stored.rows), stored.base, stride, 0, 1, tiles, 0, coordinates},
      entries_of(a),
      stored.nnz,
      on_device(x),
      sum_count,
      words.data(),
      reinterpret_cast<int*>(scale + 1),
      scale,
      std::min(62 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(stored.nnz))), kMaxDigitBits)};

  launch(executor, sum_columns<V, I>,
         {.blocks = std::min(std::max(tiles, ceil_div(stored.cols, kBlockThreads)), most_blocks),
          .cooperative = true},
         job, coordinates, on_device(y), on_device(scaling));
}

#define INSTANTIATE(T, I)                                                                   \
  template void spmv_fixed_point(const Executor&, const SparseOperand<T, I>&, const T*, T*, \
                                 const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
