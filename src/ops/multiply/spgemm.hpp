// Sparse products in a symbolic and a numeric phase, into memory that the caller allocates between them.
// Arguments are trusted, and any size may be 0.
#pragma once

#include <memory>

#include "base/pattern.hpp"
#include "gossamer/context.hpp"

namespace gossamer::detail {

/// Writes every offset, waits for the total and returns it, or throws IndexOverflow. A result without rows
/// may have null offsets.
template <class I>
std::int64_t product_offsets(const Context& context, const ProductTerms<Pattern<I>>& terms,
                             const OffsetsOutput<I>& c);
template <class T, class I>
void product_entries(const Context& context, const ProductTerms<CsrView<T, I>>& terms,
                     const Scaling<T>& scaling, const EntriesOutput<T, I>& c);

class ProductAnalysis;

/// What makes product_values faster for these patterns, or null. `c` has its columns already, and no value is
/// read. It waits for the device, and keeps at most 1.5 times the memory of the operands and the result, plus
/// 48 MiB.
template <class T, class I>
std::shared_ptr<const ProductAnalysis> analyze_product(const Context& context,
                                                       const ProductTerms<CsrView<T, I>>& terms,
                                                       const Pattern<I>& c);
/// Recomputes the values, with the same bits whether or not `analysis` is null. It does not wait.
template <class T, class I>
void product_values(const Context& context, const ProductTerms<CsrView<T, I>>& terms,
                    const Scaling<T>& scaling, const Pattern<I>& c, T* values,
                    const ProductAnalysis* analysis);

}  // namespace gossamer::detail
