// A sparse LU with pivoting, for the systems that defeat cheaper preconditioners. It computes in double
// precision.
#pragma once

#include <optional>

#include "gossamer/linear_operator.hpp"

namespace gossamer::detail {

struct LuFindings {
  /// Some row was a combination of the others. That says nothing of A if entries were dropped.
  bool is_singular = false;
  bool has_dropped = false;
};

template <class T>
struct LuInverse {
  /// Where A is singular, it ignores the dependent equations, and sets as many unknowns to zero.
  LinearOperator<T> inverse;
  LuFindings findings;
};

/// A is square, valid and finite. With `may_drop`, small entries are dropped once the fill is heavy, as in
/// ILUT. There is no result beyond the limits of portable/lu/tuning.hpp. It waits.
template <class T, class I>
std::optional<LuInverse<T>> invert_by_lu(const Context& context, const CsrView<T, I>& a, bool may_drop);

/// The same by a dense LU. A has rows, and at least as many columns. W is double or complex double.
template <class W>
LuInverse<W> invert_densely(const Context& context, const CsrView<W, int>& a);

}  // namespace gossamer::detail
