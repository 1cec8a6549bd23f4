// A plan of A B lists the terms of each entry of the result. All terms are then multiplied at once,
// so a long row of A delays nothing but its own additions.
#pragma once

#include "cuda/spgemm/pipeline.hpp"
#include "gossamer/array.hpp"
#include "kernels/spgemm.hpp"

namespace gossamer::cuda {

struct TermLists final : ProductAnalysis {
  TermLists(const Context& context, std::int64_t terms, std::int64_t entries, std::int64_t tiles)
      : factors(context, 2 * terms), offsets(context, entries + 1), first_entries(context, tiles + 1) {}

  /// For each term, an entry of A and one of B.
  Array<std::int32_t> factors;
  Array<std::int32_t> offsets;
  /// A tile has the entries of the result whose first terms lie in one run of kTermsPerTile.
  Array<std::int32_t> first_entries;
};

/// For a product without D. Null if the lists would take more than `allowance` bytes, or if kept slots would
/// be quicker and the context does not force this kernel. It waits.
template <class I>
std::shared_ptr<const TermLists> list_terms(const Executor& executor, const Context& context,
                                            const Term<I>& product, const Pattern<I>& result,
                                            std::int64_t allowance);

template <class T>
void values_by_term_lists(const Executor& executor, const TermValues<T>& product, const TermLists& lists,
                          T* values);

}  // namespace gossamer::cuda
