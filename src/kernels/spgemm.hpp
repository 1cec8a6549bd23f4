// SpGEMM, C = alpha A B + beta D, in a symbolic and a numeric phase. C has at least one row, and in the
// numeric phase at least one entry.
#pragma once

#include <memory>
#include <optional>

#include "gossamer/matrices.hpp"
#include "kernels/backends.hpp"

namespace gossamer::detail {

/// What a back end keeps of a product's patterns. Only the one that made it knows what it holds.
class ProductAnalysis {
 public:
  ProductAnalysis() = default;
  ProductAnalysis(const ProductAnalysis&) = delete;
  ProductAnalysis& operator=(const ProductAnalysis&) = delete;
  virtual ~ProductAnalysis() = default;
};

}  // namespace gossamer::detail

// clang-format off
GOSSAMER_DECLARE_KERNELS(

using detail::ProductAnalysis;

/// Writes C's row offsets and returns its number of entries. That number is right even if I cannot hold it,
/// but the offsets are then meaningless.
template <class I>
std::int64_t spgemm_symbolic(const Executor& executor, const ProductTerms<Pattern<I>>& terms,
                             const OffsetsOutput<I>& c);

/// Writes C's columns, sorted, and its values. Each value adds the terms (alpha a) b in A's stored order and
/// then beta d, without fused multiply-adds. If A's rows average 8192 entries or more, a back end may first
/// add up runs of terms separately.
template <class T, class I>
void spgemm_numeric(const Executor& executor, const ProductTerms<CsrView<T, I>>& terms,
                    const Scaling<T>& scaling, const EntriesOutput<T, I>& c);

/// For a pattern that spgemm_numeric wrote. Null where spgemm_values can use nothing. Its arrays belong to
/// `context`, whose executor this is.
template <class I>
std::shared_ptr<const ProductAnalysis> spgemm_analyze(const Executor& executor, const Context& context,
                                                      const ProductTerms<Pattern<I>>& terms,
                                                      const Pattern<I>& c, std::size_t value_bytes);

/// Recomputes only the values, bitwise the same, for a pattern that spgemm_numeric wrote.
template <class T, class I>
void spgemm_values(const Executor& executor, const ProductTerms<CsrView<T, I>>& terms,
                   const Scaling<T>& scaling, const Pattern<I>& c, T* values,
                   const ProductAnalysis* analysis = nullptr);

)
// clang-format on

namespace gossamer::cpu {

/// The result of both phases, found in one pass over the terms. Nothing where that would not pay.
template <class T, class I>
std::optional<CsrMatrix<T, I>> spgemm_in_one_pass(const Executor& executor, const Context& context,
                                                  const ProductTerms<CsrView<T, I>>& terms,
                                                  const Scaling<T>& scaling);

}  // namespace gossamer::cpu
