// Searches for the first bad index.
#include <atomic>
#include <limits>

#include "cpu/runtime/executor.hpp"
#include "kernels/primitives.hpp"

namespace gossamer::cpu {
namespace {

template <class Predicate>
std::int64_t find_first(const Executor& executor, std::int64_t count, const Predicate& is_bad) {
  std::atomic<std::int64_t> first = count;
  parallel_ranges(executor, count, 1, [&](Range range) {
    // With no early exit inside a batch, the compiler makes vector code of it.
    constexpr std::int64_t kBatch = 256;
    std::int64_t k = range.begin;
    for (; k + kBatch <= range.end; k += kBatch) {
      unsigned found = 0;
      for (std::int64_t j = 0; j < kBatch; ++j) found |= static_cast<unsigned>(is_bad(k + j));
      if (found != 0) break;
    }
    while (k < range.end && !is_bad(k)) ++k;
    if (k == range.end) return;
    std::int64_t known = first;
    while (k < known && !first.compare_exchange_weak(known, k)) {
    }
  });
  return first < count ? first.load() : detail::kNotFound;
}

}  // namespace

template <class I>
std::int64_t find_outside(const Executor& executor, const I* indices, std::int64_t count, std::int64_t lowest,
                          std::int64_t highest) {
  const auto least = static_cast<I>(lowest);
  const auto greatest = static_cast<I>(std::min<std::int64_t>(highest, std::numeric_limits<I>::max()));
  return find_first(executor, count,
                    [=](std::int64_t k) { return indices[k] < least || indices[k] > greatest; });
}

template <class I>
std::int64_t find_reversed(const Executor& executor, const I* begins, const I* ends, std::int64_t count) {
  return find_first(executor, count, [=](std::int64_t k) { return ends[k] < begins[k]; });
}

template <class I>
std::int64_t find_repeated(const Executor& executor, const I* indices, std::int64_t count,
                           std::int64_t highest) {
  const Scratch<bool> seen(executor, highest + 1);
  std::fill_n(seen.data(), seen.size(), false);
  for (std::int64_t k = 0; k < count; ++k) {
    if (std::exchange(seen.data()[indices[k]], true)) return k;
  }
  return detail::kNotFound;
}

#define INSTANTIATE(I)                                                                                     \
  template std::int64_t find_outside(const Executor&, const I*, std::int64_t, std::int64_t, std::int64_t); \
  template std::int64_t find_reversed(const Executor&, const I*, const I*, std::int64_t);                  \
  template std::int64_t find_repeated(const Executor&, const I*, std::int64_t, std::int64_t);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
