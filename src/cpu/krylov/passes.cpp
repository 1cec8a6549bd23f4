// Fused passes. The vectors are cut into parts by their length alone, and each part is summed in fixed lanes.
#include <algorithm>

#include "cpu/runtime/executor.hpp"
#include "cpu/runtime/simd.hpp"
#include "kernels/krylov.hpp"
#include "portable/krylov/instantiate.hpp"

namespace gossamer::cpu {
namespace {

constexpr std::int64_t kMinPartLength = 1024;
/// Enough to keep several vector additions in flight. Parts start at multiples of it.
constexpr std::ptrdiff_t kMaxLanes = 32;
constexpr std::int64_t kWorkPerElement = 2;
constexpr std::int64_t kMaxSmallEntries = 1 << 14;

/// One lane's view of sums that are stored with their lanes side by side, as vector registers hold them.
template <class Sum, std::ptrdiff_t Lanes>
struct LaneSums {
  Sum* first;

  Sum& operator[](int k) const { return first[k * Lanes]; }
};

template <class Pass>
constexpr bool kIsVectorized = Pass::kUnrolled && !is_complex<typename Pass::Sum>;

/// It takes a copy of the pass, so that the compiler knows that no store changes it.
template <class Pass>
[[gnu::flatten]] void run_part(const Pass pass, Range part, typename Pass::Sum* part_sums) {
  using Sum = typename Pass::Sum;
  constexpr std::ptrdiff_t kLanes = !kIsVectorized<Pass> ? 1 : Pass::kSums > 2 ? kMaxLanes / 4 : kMaxLanes;
  Sum lanes[std::max(Pass::kSums, 1) * kLanes]{};
  // Temporaries in the body of a vector loop itself would be made into arrays, which GCC fails to vectorise.
  const auto apply = [&](std::int64_t element, std::ptrdiff_t lane) {
    pass.apply(element, pass.load(element), LaneSums<Sum, kLanes>{lanes + lane});
  };
  std::int64_t i = part.begin;
  if constexpr (kLanes > 1) {
    for (; i + kLanes <= part.end; i += kLanes) {
#pragma omp simd
      for (std::ptrdiff_t lane = 0; lane < kLanes; ++lane) apply(i + lane, lane);
    }
  }
  for (; i < part.end; ++i) apply(i, 0);
  for (int k = 0; k < Pass::kSums; ++k) {
    part_sums[k] = lanes[k * kLanes];
    for (std::ptrdiff_t lane = 1; lane < kLanes; ++lane)
      part_sums[k] = part_sums[k] + lanes[k * kLanes + lane];
  }
}

#ifdef __x86_64__
/// The same arithmetic, and so the same bits, in wider registers.
template <class Pass>
[[gnu::target("avx2"), gnu::flatten]] void run_part_with_avx2(const Pass pass, Range part,
                                                              double* part_sums) {
  run_part(pass, part, part_sums);
}
#endif

template <class Pass>
auto* part_function() {
#ifdef __x86_64__
  static const bool has_avx2 = instruction_set().starts_with("avx");
  if constexpr (kIsVectorized<Pass>) {
    if (has_avx2) return &run_part_with_avx2<Pass>;
  }
#endif
  return &run_part<Pass>;
}

}  // namespace

template <class Pass>
void run_pass(const Executor& executor, std::int64_t count, const Pass& given, const Reduction& reduction) {
  using Sum = typename Pass::Sum;
  Pass pass = given;
  if (!pass.begin()) return pass.skip();
  auto* const partial = static_cast<Sum*>(reduction.partial_sums);
  const std::int64_t parts = std::clamp<std::int64_t>(count / kMinPartLength, 1, Reduction::kMaxParts);
  auto* const function = part_function<Pass>();
  parallel_ranges(executor, parts, count / parts * kWorkPerElement, [&](Range own) {
    for (std::int64_t part = own.begin; part < own.end; ++part) {
      const Range groups = part_of(ceil_div(count, kMaxLanes), parts, part);
      function(pass, {groups.begin * kMaxLanes, std::min(groups.end * kMaxLanes, count)},
               partial + part * Pass::kSums);
    }
  });
  if constexpr (Pass::kSums > 0) {
    Sum sums[Pass::kSums]{};
    for (std::int64_t k = 0; k < parts * Pass::kSums; ++k)
      sums[k % Pass::kSums] = sums[k % Pass::kSums] + partial[k];
    pass.finish(sums);
  }
}

detail::KrylovTuning krylov_tuning(const Executor& /*executor*/) {
  return {.is_queued = false, .max_graph_rows = 0, .max_small_entries = kMaxSmallEntries};
}

GOSSAMER_INSTANTIATE_PASSES()

}  // namespace gossamer::cpu
