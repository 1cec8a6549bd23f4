#include "ops/krylov/inspection.hpp"

#include <fmt/core.h>

#include "base/type_lists.hpp"
#include "gossamer/solver.hpp"
#include "ops/krylov/workspace.hpp"
#include "portable/krylov/inspection.hpp"

namespace gossamer::detail {
namespace {

using namespace portable;

/// The weights keep a few huge rows, as of a penalty method, from hiding all the others.
template <class T>
bool passes_for_hermitian(Workspace& workspace, const LinearOperator<T>& a, const OnDevice<T>* weights) {
  using V = OnDevice<T>;
  // Well above the rounding of an assembly, and below what a method would notice.
  const double tolerance = std::pow(kEpsilon<V>, 0.7);
  const Context& context = workspace.context();
  Vectors<T> probes(context, a.rows(), 4);
  run_pass(context, a.rows(), MakeProbes<V>{{}, weights, probes[0], probes[1]});
  apply(context, a, probes[0], probes[2]);
  apply(context, a, probes[1], probes[3]);
  const auto sums =
      workspace.tally(a.rows(), CompareProbes<V>{{}, probes[0], probes[1], probes[2], probes[3]});
  return modulus(sums[0]) <= tolerance * root_of(sums[1]);
}

}  // namespace

template <class T>
bool is_hermitian(const Context& context, const LinearOperator<T>& a) {
  if (a.rows() != a.cols()) return false;
  Workspace workspace(context);
  return passes_for_hermitian(workspace, a, nullptr);
}

template <class T, class I>
Inspection<T> inspect(const Context& context, const CsrView<T, I>& a, const LinearOperator<T>& product) {
  using Signs = MatrixTraits::Signs;
  Inspection<T> found{{a.rows, a.nnz, is_complex<T>}, {context, a.rows}, {context, a.rows}};
  Workspace workspace(context);
  const auto sums = workspace.tally(a.rows, InspectRows<OnDevice<T>, I>{{},
                                                                        a.row_offsets,
                                                                        a.column_indices,
                                                                        on_device(a.values),
                                                                        a.base,
                                                                        on_device(found.weights.data()),
                                                                        on_device(found.row_scales.data())});
  const auto count = [&](RowTally which) { return static_cast<std::int64_t>(real_part(sums[which])); };
  MatrixTraits& traits = found.traits;
  traits.is_finite = count(kRowsNotFinite) == 0;
  if (!traits.is_finite) return found;
  traits.is_hermitian = passes_for_hermitian(workspace, product, on_device(found.weights.data()));
  if (count(kZeroDiagonals) > 0) traits.diagonal = Signs::some_zero;
  if (count(kNegativeDiagonals) == a.rows) traits.diagonal = Signs::negative;
  if (count(kPositiveDiagonals) == a.rows) traits.diagonal = Signs::positive;
  traits.rows_sum_to_zero = a.rows > 0 && count(kRowsWithSum) == 0;
  const double coupled = real_part(sums[kCoupledRows]);
  traits.relative_row_sum = coupled > 0 ? real_part(sums[kRelativeRowSums]) / coupled : 1;
  traits.mean_row_norm = real_part(sums[kRowNorms]) / std::max(static_cast<double>(a.rows), 1.0);
  return found;
}

std::string MatrixTraits::text() const {
  const std::string size = fmt::format("{0} x {0} with {1} entries", rows, nnz);
  if (!is_finite) return size + ", not all finite";
  constexpr std::array kDiagonals{"a positive diagonal", "a negative diagonal", "a diagonal of mixed signs",
                                  "zeros on the diagonal"};
  return fmt::format("{}, {}{}, with {}{}", size, is_hermitian ? "" : "not ",
                     is_complex ? "Hermitian" : "symmetric",
                     kDiagonals.at(static_cast<std::size_t>(diagonal)),
                     rows_sum_to_zero ? " and rows that sum to zero" : "");
}

#define INSTANTIATE(T) template bool is_hermitian(const Context&, const LinearOperator<T>&);
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I) \
  template Inspection<T> inspect(const Context&, const CsrView<T, I>&, const LinearOperator<T>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::detail
