// Finds doubles that fit fewer bytes without any loss.
#include <atomic>
#include <cmath>
#include <limits>

#include "cpu/spmv/sell_build.hpp"
#include "cpu/spmv/tuning.hpp"

namespace gossamer::cpu {
namespace {

/// A subnormal float is slow to widen on some processors, so it does not count.
bool is_float(double value) {
  const double size = std::abs(value);
  return size == 0 || (size >= std::numeric_limits<float>::min() &&
                       size <= std::numeric_limits<float>::max() && static_cast<float>(value) == value);
}

}  // namespace

std::uint16_t find_value_base(std::span<const std::span<const double>> rows) {
  std::uint64_t lowest = UINT64_MAX;
  std::uint64_t highest = 0;
  for (const std::span<const double> row : rows) {
    for (const double value : row) {
      lowest = std::min(lowest, std::bit_cast<std::uint64_t>(value));
      highest = std::max(highest, std::bit_cast<std::uint64_t>(value));
    }
  }
  const auto base = static_cast<std::uint16_t>((lowest - 1) >> Packing::kBaseShift);
  const std::uint64_t bits = Packing(base).base;
  // This leaves out zeros, and NaN, whose bits may change on the way.
  const bool fits = std::isnormal(std::bit_cast<double>(bits)) &&
                    std::isnormal(std::bit_cast<double>(highest)) && (bits ^ highest) >> 63 == 0 &&
                    (highest - bits) >> Packing::kBits == 0;
  return fits ? base : 0;
}

bool should_use_floats(const Executor& executor, std::span<const double> values) {
  if (std::ssize(values) < kMinNarrowedEntries) return false;
  std::atomic<bool> are_floats = true;
  parallel_ranges(executor, std::ssize(values), 1, [&](Range own) {
    if (are_floats && !std::ranges::all_of(values.subspan(own.begin, own.size()),
                                           [](double value) { return is_float(value); }))
      are_floats = false;
  });
  return are_floats;
}

bool should_use_packing(std::span<const double> values) {
  constexpr std::int64_t kSamples = 32;
  constexpr std::int64_t kRun = 128;
  if (std::ssize(values) < kMinPackedEntries) return false;
  std::int64_t fitting = 0;
  std::vector<std::uint64_t> seen;
  for (std::int64_t sample = 0; sample < kSamples; ++sample) {
    const auto run = values.subspan(part_of(std::ssize(values), kSamples, sample).begin, kRun);
    fitting += find_value_base({&run, 1}) != 0 ? 1 : 0;
    for (const double value : run) seen.push_back(std::bit_cast<std::uint64_t>(value));
  }
  std::ranges::sort(seen);
  // Values that repeat may get a dictionary instead.
  const std::int64_t repeats = std::ssize(std::ranges::unique(seen));
  return 4 * fitting >= 3 * kSamples && 2 * repeats < kSamples * kRun;
}

}  // namespace gossamer::cpu
