// The masked and the top-k product. Every matrix has an entry and counts from 0, and none has far more
// columns than all have entries. Their rows are sorted and free of duplicates, but for A's in a top-k
// product.
#pragma once

#include <functional>

#include "kernels/backends.hpp"

namespace gossamer::detail {

/// Makes the arrays for a result, once its number of entries is known.
template <class T, class I>
using AllocateEntries = std::function<EntriesOutput<T, I>(std::int64_t nnz)>;

}  // namespace gossamer::detail

// clang-format off
GOSSAMER_DECLARE_KERNELS(

/// The cell of A B at each entry of the mask, or portable::no_terms(). It goes through the terms of each row.
/// `expected_terms` is an estimate, by which the work may be shared out.
template <class T, class I>
void masked_by_rows(const Executor& executor, const CsrView<T, I>& a, const CsrView<T, I>& b, const Pattern<I>& mask,
                    double expected_terms, T* sums);

/// The same bits, by intersecting a row of A with a row of B's transpose for each entry of the mask.
template <class T, class I>
void masked_by_dots(const Executor& executor, const CsrView<T, I>& a, const CsrView<T, I>& b_transposed,
                    const Pattern<I>& mask, T* sums);

/// What a term costs in masked_by_dots, if it costs 1 in masked_by_rows.
double cost_of_dot_term(const Executor& executor);

/// Keeps the first k of each row in the order of portable::Rank, where k is from 1 to B's columns. Returns
/// whether it has also sorted the rows by column.
template <class T, class I>
bool top_k_product(const Executor& executor, const CsrView<T, I>& a, const CsrView<T, I>& b, std::int64_t k,
                   I* row_offsets, const detail::AllocateEntries<T, I>& allocate);

)
// clang-format on
