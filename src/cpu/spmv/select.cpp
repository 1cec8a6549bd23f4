// Analyses a matrix for products with vectors, and chooses their kernel.
#include "base/kernel_choice.hpp"
#include "cpu/runtime/machine.hpp"
#include "cpu/spmv/scatter.hpp"
#include "cpu/spmv/sell_build.hpp"
#include "cpu/spmv/tuning.hpp"
#include "kernels/spmv.hpp"

namespace gossamer::cpu {
namespace {

template <class T, class I>
bool has_many_short_rows(const CsrView<T, I>& a) {
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < a.rows; ++row) count += entries_of(a, row).size() < Slice::kLanes ? 1 : 0;
  return static_cast<double>(count) >= kMinShortRowShare * static_cast<double>(a.rows);
}

/// Whether most of a sample of slices would reach too far for 16-bit indices.
template <class T, class I>
bool has_wide_rows(const CsrView<T, I>& a) {
  constexpr std::int64_t kSamples = 64;
  constexpr std::int64_t kSampledEntries = 256;
  std::int64_t wide = 0;
  for (std::int64_t sample = 0; sample < kSamples; ++sample) {
    const I* const first = a.column_indices + part_of(a.nnz - kSampledEntries, kSamples, sample).begin;
    const auto [lowest, highest] = std::minmax_element(first, first + kSampledEntries);
    wide += *highest - *lowest >= kMaxNarrowColumns ? 1 : 0;
  }
  return 2 * wide > kSamples;
}

/// Whether a sample suggests that the values have short codes.
template <class T, class I>
bool has_few_values(const CsrView<T, I>& a) {
  constexpr std::int64_t kSamples = 64;
  std::vector<T> seen;
  for (std::int64_t sample = 0; sample < kSamples; ++sample) {
    const T value = a.values[part_of(a.nnz, kSamples, sample).begin];
    if (std::ranges::find(seen, value) == seen.end()) seen.push_back(value);
  }
  return std::ssize(seen) <= kMaxFewValues;
}

/// Long rows with scattered columns wait for x, so a copy with local columns repays itself slowly. The
/// exception is floats that find x in L2.
template <class T, class I>
bool waits_for_x(const CsrView<T, I>& a, bool outgrows_cache) {
  return a.nnz >= kShortestScatteredMeanRow * a.rows && (outgrows_cache || sizeof(T) > sizeof(float)) &&
         !has_few_values(a);
}

/// Whether x stays in L2 while the matrix passes through. Local columns then add little to a plain copy, and
/// more than double its cost.
bool stays_cached(std::int64_t bytes_of_x) {
  return bytes_of_x <= std::min(kMinClusteredBytesOfX, l2_cache_bytes() / 2);
}

/// For constant values in wide rows that share few columns with their neighbours, and have no better order.
template <class T, class I>
std::shared_ptr<const Analysis> analyze_scattered(const Executor& executor, const PlanInput<T, I>& input,
                                                  bool outgrows_cache) {
  const CsrView<T, I>& a = input.a;
  const std::int64_t bytes_of_x = a.cols * std::int64_t{sizeof(T)};
  const bool may_stay =
      input.options.width == 1 && executor.settings().kernel != "sell" && waits_for_x(a, outgrows_cache);
  if (may_stay && stays_cached(bytes_of_x)) return build_sell(executor, input.context, a, true);
  if (may_stay && input.options.products < kProductsToRepayLocalColumns) return nullptr;
  const double min_uses = bytes_of_x >= kMinDistantBytesOfX ? kMinUsesOfDistantX : kMinUsesWithinPartition;
  if (uses_within_partition(executor, pattern_of(a)) >= min_uses)
    return build_local_sell<T, I>(executor, input.context, a, nullptr);
  return may_stay ? nullptr : build_sell(executor, input.context, a, true);
}

template <class T>
std::string_view reason_for(const SellMatrix<T>& sell) {
  if (sell.places) return "the plan has a copy of the matrix, in an order in which rows share elements of x";
  if (sell.local_columns)
    return "the plan has a copy of the matrix, whose rows gather the elements of x that they share";
  if (sell.codes) return "the plan has a copy of the matrix, with short codes for its few distinct values";
  if (sell.floats) return "the plan has a copy of the matrix, whose values are all exact as floats";
  if (sell.packed) return "the plan has a copy of the matrix, with most values in seven bytes";
  if (sell.values) return "the plan has a copy of the matrix that is laid out for vector instructions";
  return "the plan has grouped the short rows by length and shortened the indices";
}

}  // namespace

template <class T, class I>
std::shared_ptr<const Analysis> analyze_spmv(const Executor& executor, const PlanInput<T, I>& input) {
  if constexpr (!is_complex<T>) {
    const std::int64_t width = input.options.width;
    const bool copies = input.options.constant_values;
    // A copy changes the sums of SpMM, which must not depend on the number of products.
    if (input.is_brief() && (width == 1 || !copies)) return nullptr;
    const CsrView<T, I>& a = input.a;
    if (width > (copies ? kMaxSellColumns : 1) || a.cols > INT32_MAX) return nullptr;
    if (copies && a.cols > kMaxNarrowColumns && std::max(a.rows, a.cols) <= a.nnz && a.nnz < INT32_MAX) {
      const bool outgrows_cache = a.cols > kMinClusteredBytesOfX / std::int64_t{sizeof(T)};
      if (const I* const order = outgrows_cache ? input.row_order() : nullptr)
        return build_local_sell(executor, input.context, a, order);
      if (has_wide_rows(a) && input.column_reuse() < kMinNearbyReuse)
        return analyze_scattered(executor, input, outgrows_cache);
    }
    if (copies || executor.settings().kernel == "sell" || has_many_short_rows(a))
      return build_sell(executor, input.context, a, copies);
  }
  return nullptr;
}

template <class T, class I>
std::string_view choose_spmv(const Executor& executor, const SparseOperand<T, I>& a,
                             const Analysis* analysis) {
  return detail::choose_kernel(
      executor, "spmv",
      {{"scatter", a.transposed, true, "a transposed matrix without a plan is read in its stored order"},
       {"sell", analysis != nullptr, true, analysis != nullptr ? reason_for(as_sell<T>(*analysis)) : ""},
       {"row_split", !a.transposed, true, "no plan has found a better layout"}});
}

template <class T, class I>
void spmv(const Executor& executor, const SparseOperand<T, I>& a, const Analysis* analysis, const T* x, T* y,
          const Scaling<T>& scaling) {
  const Epilogue<T> epilogue(scaling);
  if (epilogue.changes_nothing()) return;
  const std::string_view kernel = choose_spmv(executor, a, analysis);
  if (kernel == "scatter") return spmv_scatter(executor, a, x, y, epilogue);
  const auto input = vector_view(x, a.cols());
  const auto output = vector_view(y, a.rows());
  if constexpr (!is_complex<T>) {
    if (kernel == "sell")
      return sell_product<T, I>(executor, as_sell<T>(*analysis), a.stored, input, output, epilogue);
  }
  multiply_rows<T, I>(executor, {a, input, output, epilogue}, dot_kernel());
}

#define INSTANTIATE(T, I)                                                                              \
  template std::shared_ptr<const Analysis> analyze_spmv(const Executor&, const PlanInput<T, I>&);      \
  template std::string_view choose_spmv(const Executor&, const SparseOperand<T, I>&, const Analysis*); \
  template void spmv(const Executor&, const SparseOperand<T, I>&, const Analysis*, const T*, T*,       \
                     const Scaling<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
