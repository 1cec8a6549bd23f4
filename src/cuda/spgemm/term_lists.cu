#include "cuda/spgemm/term_lists.hpp"

#include "cuda/spgemm/input_rows.cuh"
#include "cuda/spgemm/tuning.hpp"
#include "kernels/primitives.hpp"

namespace gossamer::cuda {
namespace {

/// Those past a tile's own run belong to its last entry.
constexpr int kTermsAtOnce = kTermsPerTile + kTermsPerTile / 4;
constexpr int kTermsPerThread = kTermsAtOnce / kBlockThreads;
static_assert(kTermsAtOnce % kBlockThreads == 0);

template <class V>
__global__ void __launch_bounds__(kBlockThreads)
    sum_terms(const int2* factors, const std::int32_t* offsets, const std::int32_t* first_entries,
              DeviceTermValues<V> product, V* values) {
  __shared__ V terms[kTermsAtOnce];
  await_previous_kernel();
  const int first_entry = first_entries[blockIdx.x];
  const int end_entry = first_entries[blockIdx.x + 1];
  if (first_entry == end_entry) return;
  const int begin = blockIdx.x * kTermsPerTile;
  const int end = offsets[end_entry];
#pragma unroll 1
  for (int first = begin; first < end; first += kTermsAtOnce) {
    int2 own[kTermsPerThread];
#pragma unroll
    for (int k = 0; k < kTermsPerThread; ++k)
      own[k] = __ldg(factors + min(first + k * kBlockThreads + static_cast<int>(threadIdx.x), end - 1));
#pragma unroll
    for (int k = 0; k < kTermsPerThread; ++k) {
      terms[k * kBlockThreads + threadIdx.x] =
          scaled(product.coefficient(own[k].x), load_constant(product.matrix + own[k].y));
    }
    __syncthreads();
#pragma unroll 1
    for (int entry = (first == begin ? first_entry : end_entry - 1) + threadIdx.x; entry < end_entry;
         entry += kBlockThreads) {
      const int stop = min(load_constant(offsets + entry + 1) - first, kTermsAtOnce);
      V sum = first == begin ? V{} : values[entry];
#pragma unroll 8
      for (int k = max(load_constant(offsets + entry) - first, 0); k < stop; ++k) sum = sum + terms[k];
      values[entry] = sum;
    }
    __syncthreads();
  }
}

/// Writes the length of the row of B that each entry of A names, and raises *longest to that of A's rows.
template <class I>
void count_terms(const Executor& executor, const Term<I>& product, std::int32_t* counts,
                 std::int32_t* longest) {
  const Pattern<I>& a = product.selector;
  for_each(executor, std::max(a.rows, a.nnz), [=] __device__(std::int64_t k) {
    if (k < a.nnz) counts[k] = static_cast<std::int32_t>(input_row_range(product, static_cast<I>(k)).size());
    const auto length = static_cast<std::int32_t>(k < a.rows ? row_range(a, static_cast<I>(k)).size() : 0);
    if (length > *longest) atomicMax(longest, length);
  });
}

/// In A's stored order, with the entry of the result that each adds to.
template <class I>
void expand_terms(const Executor& executor, const Term<I>& product, const Pattern<I>& c,
                  const std::int32_t* first_terms, std::int64_t count, int2* factors, std::int32_t* entries,
                  std::int32_t* numbers) {
  const Pattern<I>& a = product.selector;
  const Pattern<I>& b = product.matrix;
  for_each(executor, count, [=] __device__(std::int64_t term) {
    const I a_entry = lower_bound(first_terms, I{0}, static_cast<I>(a.nnz), term + 1) - 1;
    const I b_entry = input_row_range(product, a_entry).begin + static_cast<I>(term - first_terms[a_entry]);
    const I row = lower_bound(a.row_offsets, I{0}, static_cast<I>(a.rows), a_entry + a.base + 1) - 1;
    const Range<I> output = row_range(c, row);
    entries[term] = static_cast<std::int32_t>(
        lower_bound(c.column_indices, output.begin, output.end, b.column_indices[b_entry] - b.base + c.base));
    factors[term] = {static_cast<int>(a_entry), static_cast<int>(b_entry)};
    numbers[term] = static_cast<std::int32_t>(term);
  });
}

/// Every entry of the result has a term.
void fill_lists(const Executor& executor, const int2* factors, const std::int32_t* sorted_entries,
                const std::int32_t* order, TermLists& lists) {
  const auto count = static_cast<std::int32_t>(lists.factors.size() / 2);
  const auto entries = static_cast<std::int32_t>(lists.offsets.size() - 1);
  std::int32_t* const offsets = lists.offsets.data();
  for_each(executor, count,
           [=, to = reinterpret_cast<int2*>(lists.factors.data())] __device__(std::int64_t k) {
             to[k] = factors[order[k]];
             if (k == 0) offsets[entries] = count;
             if (k == 0 || sorted_entries[k] != sorted_entries[k - 1])
               offsets[sorted_entries[k]] = static_cast<std::int32_t>(k);
           });
  for_each(executor, lists.first_entries.size(),
           [=, to = lists.first_entries.data()] __device__(std::int64_t tile) {
             to[tile] = lower_bound(offsets, 0, entries, tile * kTermsPerTile);
           });
}

}  // namespace

template <class I>
std::shared_ptr<const TermLists> list_terms(const Executor& executor, const Context& context,
                                            const Term<I>& product, const Pattern<I>& result,
                                            std::int64_t allowance) {
  const std::int64_t a_entries = product.selector.nnz;
  if (std::max(a_entries, result.nnz) > kMaxListedTerms || product.matrix.nnz > INT32_MAX) return nullptr;
  const Scratch<std::int32_t> first_terms(executor, a_entries + 2);
  std::int32_t* const longest_row = first_terms.data() + a_entries + 1;
  executor.set_bytes(longest_row, 0, sizeof(std::int32_t));
  count_terms(executor, product, first_terms.data(), longest_row);
  const std::int64_t count = counts_to_offsets(executor, first_terms.data(), a_entries, 0);
  if (count > kMaxListedTerms || (2 * count + result.nnz) * std::int64_t{sizeof(std::int32_t)} > allowance)
    return nullptr;
  if (executor.settings().kernel != "term_lists" &&
      count > kTermsPerKeptStep * (kStepsToStart + executor.read(longest_row)))
    return nullptr;

  const Scratch<int2> factors(executor, count);
  const Scratch<std::int32_t> unsorted(executor, 2 * count);
  const Scratch<std::int32_t> sorted(executor, 2 * count);
  expand_terms(executor, product, result, first_terms.data(), count, factors.data(), unsorted.data(),
               unsorted.data() + count);
  sort_pairs(executor, unsorted.data(), unsorted.data() + count, count, result.nnz - 1, sorted.data(),
             sorted.data() + count);
  const auto lists = std::make_shared<TermLists>(context, count, result.nnz, ceil_div(count, kTermsPerTile));
  fill_lists(executor, factors.data(), sorted.data(), sorted.data() + count, *lists);
  // The plan may next be used on another stream.
  executor.synchronize();
  return lists;
}

template <class T>
void values_by_term_lists(const Executor& executor, const TermValues<T>& product, const TermLists& lists,
                          T* values) {
  launch(executor, sum_terms<OnDevice<T>>,
         {.blocks = lists.first_entries.size() - 1, .dependent_launch = true},
         reinterpret_cast<const int2*>(lists.factors.data()), lists.offsets.data(),
         lists.first_entries.data(), input_values(&product, 1).terms[0], on_device(values));
}

#define INSTANTIATE(I)                                                                                  \
  template std::shared_ptr<const TermLists> list_terms(const Executor&, const Context&, const Term<I>&, \
                                                       const Pattern<I>&, std::int64_t);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T) \
  template void values_by_term_lists(const Executor&, const TermValues<T>&, const TermLists&, T*);
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace gossamer::cuda
