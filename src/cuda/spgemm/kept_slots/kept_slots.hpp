// A plan of A B keeps every step of the numeric phase: which entries of A and B it multiplies, and the slot
// of the sum that each product adds to. New values then need no index of either matrix, and no search.
#pragma once

#include "cuda/spgemm/pipeline.hpp"
#include "kernels/spgemm.hpp"

namespace gossamer::cuda {

/// For a product without D. Null if B is not canonical, or if the steps would take more than `allowance`
/// bytes.
template <class I>
std::shared_ptr<const ProductAnalysis> keep_slots(const Executor& executor, const Context& context,
                                                  const OutputRows<I>& job, const Pattern<I>& result,
                                                  std::int64_t allowance);

template <class T, class I>
void values_by_kept_slots(const Executor& executor, const TermValues<T>& product,
                          const NumericOutput<T, I>& out, const ProductAnalysis& analysis);

}  // namespace gossamer::cuda
