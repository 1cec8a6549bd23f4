// The parts of making a SellMatrix.
#pragma once

#include "cpu/common/sell.hpp"

namespace gossamer::cpu {

/// A has at least one entry, and its columns fit 32 bits.
template <class T, class I>
std::shared_ptr<const SellMatrix<T>> build_sell(const Executor& executor, const Context& context,
                                                const CsrView<T, I>& a, bool with_values);

/// A copy with values and local columns, whose row k is row order[k] unless that is null. A has fewer rows
/// and columns than entries, and those fit 32 bits.
template <class T, class I>
std::shared_ptr<const SellMatrix<T>> build_local_sell(const Executor& executor, const Context& context,
                                                      const CsrView<T, I>& a, const I* order);

/// Groups the windows into partitions, and replaces each of `columns` by its place in its partition's list.
/// Clustered partitions have too few columns in common to share any.
LocalColumns number_locally(const Executor& executor, const Context& context,
                            const std::vector<SliceWindow>& windows, const std::int32_t* offsets,
                            std::int32_t* columns, std::int64_t cols, bool is_clustered);

/// Estimates how often a partition of the stored rows would use each element that it gathers.
template <class I>
double uses_within_partition(const Executor& executor, const Pattern<I>& a);

/// Replaces the values by codes and dictionaries if few slots differ, as in a stencil or an unweighted graph.
template <class T>
void encode_values(const Executor& executor, const Context& context, SellMatrix<T>& sell);

}  // namespace gossamer::cpu
