#pragma once

#include "kernels/backends.hpp"

namespace gossamer::detail {

/// In a valid pattern the offsets rise from the base to base + nnz, and every column exists. A canonical one
/// is valid, and each of its rows ascends strictly by column.
enum class PatternKind { invalid, valid, canonical };

}  // namespace gossamer::detail

// clang-format off
GOSSAMER_DECLARE_KERNELS(

/// Trusts no index. It makes one pass over the arrays, and waits once. There is at least one row.
template <class I>
detail::PatternKind classify(const Executor& executor, const Pattern<I>& a);

)
// clang-format on
