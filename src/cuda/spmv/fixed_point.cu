// The transposed product in one pass. Each term is split into digits of a wide fixed-point number, and these
// are added by integer atomics, so their order cannot matter. Such a sum is exact until it is rounded at the
// end.
//
// All columns first share one scale, guessed from a sample. A sum stands if the bits that its terms lost at
// that scale lie well below its own last. For any other, two more passes find its largest term and add again
// at that one's scale. A term may then lose bits far below that one's last.
#include <bit>
#include <limits>

#include "cuda/common/entries.cuh"
#include "cuda/common/grid_sync.cuh"
#include "cuda/common/load_order.cuh"
#include "cuda/spmv/kernels.hpp"
#include "cuda/spmv/tuning.hpp"
#include "cuda/spmv/warp_tile.cuh"

namespace gossamer::cuda {
namespace {

using namespace spmv_tuning;
using Word = unsigned long long;

/// Exponents are biased, as a double stores them. A number of exponent e is less than 2^(e - kBias).
constexpr int kBias = 1022;
constexpr int kNotFinite = 2047;

__device__ int exponent_of(double number) {
  return max(__double2hiint(number) >> 20 & kNotFinite, 1);
}

/// Or the nearest that is a normal double.
__device__ double power_of_two(int power) {
  return __hiloint2double(min(max(power + kBias + 1, 1), kNotFinite - 1) << 20, 0);
}

/// Takes the nearest integer out of a number below 2^51.
__device__ Word take_digit(double& number) {
  constexpr double kRounder = 0x1.8p52;
  const double rounded = number + kRounder;
  number -= rounded - kRounder;
  return __double_as_longlong(rounded) - __double_as_longlong(kRounder);
}

struct SharedScale {
  /// The largest exponent that fits.
  int top;
  int has_misfits;
  int has_sums_to_repeat;
};

enum class Fit { whole, loses_bits, too_large };

/// A sum for each part of each element of y. A float's has two digits, the inner ones. A double's has an
/// outer digit above them and one below, which few terms reach.
template <class Real>
struct Sums {
  static constexpr int kDigits = sizeof(Real) / 2;
  static constexpr bool kHasOuterDigits = kDigits > 2;

  std::int64_t count;
  Word* words;
  /// At first it counts the terms of each sum that lost bits, and is negative if one was too large. Then it
  /// is 0 for a sum that stands, and otherwise the largest exponent among its terms.
  int* tops;
  SharedScale* scale;
  /// What is left of a word takes the carries of as many terms as there are entries.
  int digit_bits;

  /// Two neighbouring sums have their inner digits in one sector, which the memory system takes as one
  /// request.
  __device__ Word* inner(std::uint64_t sum, int place) const { return words + sum * 2 + place; }
  __device__ Word* outer(std::uint64_t sum, int place) const { return inner(count + sum, place); }

  /// The power of two by which add() wants its terms multiplied.
  __device__ int shift_for(int top) const { return kBias - top + kDigits / 2 * digit_bits; }

  /// How far above the product of the largest samples the shared scale lies.
  __device__ int margin() const {
    if (kHasOuterDigits && digit_bits >= kMinDigitBitsToSpare) return digit_bits + 2;
    return (kDigits * digit_bits - std::numeric_limits<Real>::digits) / kSpareBitsPerMarginBit;
  }

  /// What the first tiles of a banded matrix add to comes last, and so is still in L2.
  __device__ void clear() const {
    for (std::int64_t k = thread_in_grid(); k < count; k += threads_in_grid()) {
      __stcs(tops + k, 0);
      if constexpr (kHasOuterDigits) __stcs(reinterpret_cast<uint4*>(outer(k, 0)), uint4{});
    }
    for (std::int64_t k = count - 1 - thread_in_grid(); k >= 0; k -= threads_in_grid())
      *reinterpret_cast<uint4*>(inner(k, 0)) = {};
  }

  __device__ void clear(std::int64_t sum) const {
    *inner(sum, 0) = *inner(sum, 1) = 0;
    if constexpr (kHasOuterDigits) *outer(sum, 0) = *outer(sum, 1) = 0;
  }

  /// The higher inner digit counts the units of `term`. The whole warp takes part.
  template <class Index>
  __device__ Fit add(Index sum, double term) const {
    const double base = power_of_two(digit_bits);
    bool fits = true;
    if (!(fabs(term) < base)) {
      fits = kHasOuterDigits && fabs(term) < base * base;
      term = fits ? term * power_of_two(-digit_bits) : 0;
      if (fits) atomicAdd(outer(sum, 1), take_digit(term));
      term *= base;
    }
    const Word high = take_digit(term);
    term *= base;
    const Word low = take_digit(term);
    if (kHasOuterDigits && term != 0) {
      term *= base;
      atomicAdd(outer(sum, 0), take_digit(term));
    }
    // Two lanes add the even one's term and then the odd one's, so that a term's digits travel together.
    const bool is_odd = lane_id() % 2 != 0;
    const Word received = from_partner(is_odd ? low : high, 1);
    const Index partners_sum = from_partner(sum, 1);
    if (const Word digit = is_odd ? received : low; digit != 0)
      atomicAdd(inner(is_odd ? partners_sum : sum, is_odd), digit);
    if (const Word digit = is_odd ? high : received; digit != 0)
      atomicAdd(inner(is_odd ? sum : partners_sum, is_odd), digit);
    return !fits ? Fit::too_large : term == 0 ? Fit::whole : Fit::loses_bits;
  }

  /// In such a sum, one digit says that a term was positive and one that a term was negative. NaN counts as
  /// both.
  __device__ void add_not_finite(std::uint64_t sum, double term) const {
    if (!(term < 0)) *inner(sum, 0) = 1;
    if (!(term > 0)) *inner(sum, 1) = 1;
  }

  /// A finite sum, in units of its lowest digit.
  __device__ double units(std::int64_t sum) const {
    constexpr int kLow = kHasOuterDigits ? 1 : 0;
    std::int64_t digits[kDigits];
#pragma unroll
    for (int place = 0; place < 2; ++place) {
      digits[kLow + place] = static_cast<std::int64_t>(*inner(sum, place));
      if constexpr (kHasOuterDigits) digits[3 * place] = static_cast<std::int64_t>(*outer(sum, place));
    }
    // With digits between -1/2 and 1/2 of their base, no two cancel.
#pragma unroll
    for (int k = 0; k + 1 < kDigits; ++k) {
      const std::int64_t carry = (digits[k] + (std::int64_t{1} << (digit_bits - 1))) >> digit_bits;
      digits[k] -= carry * (std::int64_t{1} << digit_bits);
      digits[k + 1] += carry;
    }
    double value = 0;
#pragma unroll
    for (int k = kDigits - 1; k >= 0; --k)
      value = fma(value, power_of_two(digit_bits), static_cast<double>(digits[k]));
    return value;
  }

  __device__ Real total(std::int64_t sum) const {
    const int own_top = scale->has_sums_to_repeat != 0 ? tops[sum] : 0;
    if (own_top == kNotFinite) {
      constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
      return (*inner(sum, 0) != 0 ? kInfinity : 0) - (*inner(sum, 1) != 0 ? kInfinity : 0);
    }
    const int top = own_top != 0 ? own_top : scale->top;
    return static_cast<Real>(ldexp(units(sum), top - kBias - kDigits * digit_bits));
  }
};

template <class V, class I>
struct Terms {
  static constexpr int kParts = is_complex<V> ? 2 : 1;

  WarpTiling<I> tiling;
  Entries<V, I> a;
  std::int64_t nnz;
  const V* x;

  /// Calls visit(sum, term) with whole warps, for every term and for some zeros. The warp's first tile is
  /// given.
  template <class Visit>
  __device__ void for_each(WarpTile<I> tile, Visit visit) const {
    for (std::int64_t index = warp_in_grid(); index < tiling.count;) {
      tile.prefetch_rows(tiling.row_offsets);
      tile.prefetch_rows(x);
      for (int row = 0, entry = tile.begin; row < tile.rows; row += kWarpSize)
        entry = visit_rows(tile, row, entry, visit);
      index += threads_in_grid() / kWarpSize;
      if (index < tiling.count) tile = tiling.find_tile(index);
    }
  }

 private:
  /// Takes a row for each lane, and returns the entry after theirs.
  template <class Visit>
  __device__ int visit_rows(const WarpTile<I>& tile, int first_row, int first_entry, Visit& visit) const {
    const I row = tile.first_row + min(first_row + lane_id(), tile.rows - 1);
    const auto row_end = static_cast<int>(min(tiling.offset_of(row + 1) - tile.origin, I{tile.end}));
    const V factor = load_constant(x + row);
    const int end = from_lane(row_end, kWarpSize - 1);
    // The even lanes, whose terms are added together, have neighbouring entries. So have the odd ones.
    const int own = lane_id() / 2 + lane_id() % 2 * (kWarpSize / 2);
#pragma unroll 1
    for (int first = first_entry; first < end; first += kFixedPointLoads * kWarpSize) {
      std::make_unsigned_t<I> columns[kFixedPointLoads];
      V values[kFixedPointLoads];
#pragma unroll
      for (int k = 0; k < kFixedPointLoads; ++k) {
        const I entry = tile.origin + min(first + k * kWarpSize + own, end - 1);
        columns[k] = a.column(entry);
        values[k] = a.value(entry);
      }
      send_loads_first();
#pragma unroll
      for (int k = 0; k < kFixedPointLoads; ++k) {
        if (first + k * kWarpSize >= end) break;
        const int entry = first + k * kWarpSize + own;
        int holder = 0;
#pragma unroll
        for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
          holder += from_lane(row_end, holder + distance - 1) <= entry ? distance : 0;
        const V product = values[k] * from_lane(factor, holder);
        const V term = entry < end ? product : V{};
        if constexpr (is_complex<V>) {
          visit(2 * columns[k], term.re);
          visit(2 * columns[k] + 1, term.im);
        } else {
          visit(columns[k], term);
        }
      }
    }
    return end;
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
    // Multiples of the golden ratio lie evenly and share no period with a grid.
    const double number = numbers[__umul64hi((k * kWarpSize + lane_id()) * 0x9e3779b97f4a7c15ULL, count)];
    if (number != 0 && isfinite(number)) top = max(top, exponent_of(number));
  }
  top = greatest_in_warp(top);
  return top == 0 ? exponent_of(1) : top;
}

template <class V, class I>
__device__ void guess_scale(const Terms<V, I>& terms, const Sums<RealOf<V>>& sums) {
  const int top = sampled_exponent(terms.a.values, terms.nnz) + sampled_exponent(terms.x, terms.tiling.rows) -
                  exponent_of(1) + sums.margin();
  // The factor for that scale must be a normal double.
  if (lane_id() == 0) *sums.scale = {min(max(top, sums.shift_for(kBias)), kNotFinite - 1), 0, 0};
}

template <class V, class I>
__device__ void add_at_shared_scale(const Terms<V, I>& terms, const WarpTile<I>& tile,
                                    const Sums<RealOf<V>>& sums) {
  const double factor = power_of_two(sums.shift_for(sums.scale->top));
  bool has_misfits = false;
  terms.for_each(tile, [&](auto sum, double term) {
    const double shifted = term * factor;
    const Fit fit = sums.add(sum, shifted);
    if (fit == Fit::whole && (shifted != 0 || term == 0)) return;
    has_misfits = true;
    // With more entries, the count could wrap round.
    if (fit == Fit::too_large || terms.nnz > INT32_MAX) {
      atomicOr(sums.tops + sum, INT32_MIN);
    } else {
      atomicAdd(sums.tops + sum, 1);
    }
  });
  if (has_misfits) sums.scale->has_misfits = 1;
}

/// A term loses at most half a unit. So those of a sum that stands lose at most an eighth of its last bit.
template <class Real>
__device__ void find_sums_to_repeat(const Sums<Real>& sums) {
  const double units_per_loss = power_of_two(std::numeric_limits<Real>::digits + 2);
  for (std::int64_t k = thread_in_grid(); k < sums.count; k += threads_in_grid()) {
    const int losses = sums.tops[k];
    if (losses == 0) continue;
    const bool stands = losses > 0 && fabs(sums.units(k)) >= losses * units_per_loss;
    sums.tops[k] = stands ? 0 : exponent_of(0);
    if (stands) continue;
    sums.clear(k);
    sums.scale->has_sums_to_repeat = 1;
  }
}

template <class V, class I>
__device__ void add_at_column_scales(const Terms<V, I>& terms, const WarpTile<I>& tile,
                                     const Sums<RealOf<V>>& sums) {
  terms.for_each(tile, [&](auto sum, double term) {
    // A stale value from the cache costs only a needless atomic.
    const int top = sums.tops[sum];
    if (top != 0 && top < exponent_of(term)) atomicMax(sums.tops + sum, exponent_of(term));
  });
  sync_grid();
  terms.for_each(tile, [&](auto sum, double term) {
    const int top = sums.tops[sum];
    if (!__any_sync(kAllLanes, top != 0)) return;
    if (!isfinite(term)) sums.add_not_finite(sum, term);
    // In two factors, since one may be too large for a double.
    const int shift = sums.shift_for(top);
    const bool is_added = top != 0 && top != kNotFinite;
    sums.add(sum, !is_added ? 0 : term * power_of_two(shift / 2) * power_of_two(shift - shift / 2));
  });
  sync_grid();
}

/// One cooperative launch, since a barrier for the grid takes a third of the time of a launch.
template <class V, class I>
__global__ void __launch_bounds__(kFixedPointThreads, kFixedPointBlocksPerSm)
    sum_columns(const __grid_constant__ Terms<V, I> terms, const __grid_constant__ Sums<RealOf<V>> sums, V* y,
                DeviceScaling<V> scaling) {
  constexpr int kParts = Terms<V, I>::kParts;
  if (scaling.get().changes_nothing()) return;
  sums.clear();
  if (thread_in_grid() >= threads_in_grid() - kWarpSize) guess_scale(terms, sums);
  const WarpTile<I> tile =
      warp_in_grid() < terms.tiling.count ? terms.tiling.find_tile(warp_in_grid()) : WarpTile<I>({}, {});
  sync_grid();
  add_at_shared_scale(terms, tile, sums);
  sync_grid();
  if (sums.scale->has_misfits != 0) {
    find_sums_to_repeat(sums);
    sync_grid();
    if (sums.scale->has_sums_to_repeat != 0) add_at_column_scales(terms, tile, sums);
  }
  const Epilogue<V> epilogue = scaling.get();
  // Backwards, since L2 holds what the last tiles have added to.
  for (std::int64_t k = sums.count / kParts - 1 - thread_in_grid(); k >= 0; k -= threads_in_grid()) {
    RealOf<V> parts[kParts];
    for (int part = 0; part < kParts; ++part) parts[part] = sums.total(k * kParts + part);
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
  constexpr int kWarps = kFixedPointThreads / kWarpSize;
  const CsrView<T, I>& stored = a.stored;
  const std::int64_t most_blocks = kFixedPointBlocksPerSm * max_cooperating_blocks(executor);
  // The last warp has no tile in a small matrix, since it guesses the scale.
  const WarpTiling<I> tiling(detail::pattern_of(stored), most_blocks * kWarps - 1, 0);
  const Terms<V, I> terms{tiling, entries_of(a), stored.nnz, on_device(x)};
  const std::int64_t count = stored.cols * terms.kParts;
  const std::int64_t digits = count * Sums<RealOf<V>>::kDigits;
  // One allocation, because each delays the launch.
  const Scratch<Word> words(
      executor, digits + ceil_div<std::int64_t>(count * sizeof(int) + sizeof(SharedScale), sizeof(Word)));
  auto* const tops = reinterpret_cast<int*>(words.data() + digits);
  const int digit_bits = 62 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(stored.nnz)));
  launch(executor, sum_columns<V, I>,
         {.blocks = std::min(std::max(tiling.count / kWarps + 1, ceil_div(stored.cols, kFixedPointThreads)),
                             most_blocks),
          .threads = kFixedPointThreads,
          .cooperative = true},
         terms,
         {count, words.data(), tops, reinterpret_cast<SharedScale*>(tops + count),
          std::min(digit_bits, kMaxDigitBits)},
         on_device(y), on_device(scaling));
}

#define INSTANTIATE(T, I)                                                                   \
  template void spmv_fixed_point(const Executor&, const SparseOperand<T, I>&, const T*, T*, \
                                 const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cuda
