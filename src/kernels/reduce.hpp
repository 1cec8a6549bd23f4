// The reductions of portable/reductions.hpp, over rows or columns. There is at least one of those.
#pragma once

#include "kernels/backends.hpp"
#include "portable/measures.hpp"

// clang-format off
GOSSAMER_DECLARE_KERNELS(

template <class Reduction>
void reduce_segments(const Executor& executor, const portable::Segments& segments, const Reduction& reduction);

)
// clang-format on

namespace gossamer::cpu {

/// Each column is a segment. A GPU has no such kernel, since its threads would meet in no fixed order.
template <class I, class Reduction>
void reduce_columns(const Executor& executor, const Pattern<I>& a, const Reduction& reduction);

}  // namespace gossamer::cpu
