#include "ops/krylov/set_ups.hpp"

#include "base/type_lists.hpp"
#include "gossamer/multigrid.hpp"
#include "gossamer/preconditioners.hpp"
#include "ops/for_each.hpp"
#include "ops/krylov/workspace.hpp"

namespace gossamer::detail {
namespace {

template <class T, class I>
SetUp<T> factor(const Context& context, const CsrView<T, I>& a, bool may_drop) {
  try {
    const std::optional<LuInverse<T>> found = invert_by_lu(context, a, may_drop);
    if (!found) return {.failure = "its factors would be too large"};
    return {.made = found->inverse, .lu = found->findings};
  } catch (const OutOfMemory& error) {
    // The methods that follow need little.
    return {.failure = error.what()};
  }
}

}  // namespace

template <class T>
template <class I>
SetUps<T>::SetUps(const Context& context, const CsrView<T, I>& a, std::shared_ptr<const void> owner)
    : owner_(std::move(owner)),
      matrix_(a),
      product_(plan(context, a, kSolverPlan)),
      found_(inspect(context, a, product_)) {}

template <class T>
const SetUp<T>& SetUps<T>::get(const Context& context, Preconditioning kind) {
  if (const auto kept = made_.find(kind); kept != made_.end()) return kept->second;
  SetUp<T> set_up;
  try {
    set_up = std::visit([&](const auto& a) { return make(context, a, kind); }, matrix_);
  } catch (const PivotError& error) {
    set_up.failure = error.what();
  } catch (const IndexOverflow& error) {
    set_up.failure = error.what();
  }
  return made_.emplace(kind, std::move(set_up)).first->second;
}

template <class T>
SetUps<T> SetUps<T>::with_scaled_rows(const Context& context) const {
  const auto scale = [&]<class I>(const CsrView<T, I>& a) {
    Array<I> numbers(context, a.rows + 1);
    run_functor(context, a.rows + 1, portable::Progression<I>{0, 1, numbers.data()});
    const CsrView<T, I> scales{a.rows, a.rows, a.rows, numbers.data(), numbers.data(), row_scales()};
    const auto copy = std::make_shared<const CsrMatrix<T, I>>(multiply(context, scales, a));
    return SetUps(context, copy->view(), copy);
  };
  return std::visit(scale, matrix_);
}

template <class T>
LinearOperator<T> SetUps<T>::scaling() const {
  const T* weights = found_.weights.data();
  const std::int64_t rows = traits().rows;
  const auto product = [weights, rows](const Context& context, const T* x, T* y) {
    run_pass(context, rows,
             portable::DiagonalProduct<OnDevice<T>>{{}, on_device(weights), on_device(x), on_device(y)});
  };
  return LinearOperator<T>({rows, rows, product, product, true, weights});
}

template <class T>
template <class I>
SetUp<T> SetUps<T>::make(const Context& context, const CsrView<T, I>& a, Preconditioning kind) const {
  using Kind = Preconditioning;
  if (kind == Kind::scaling) return {scaling()};
  if (kind == Kind::jacobi) return {gossamer::jacobi(context, a)};
  if (kind == Kind::amg) return {gossamer::amg(context, a).as_operator(context)};
  if (kind == Kind::ic0) return {gossamer::ic0(context, a, Ordering::natural).inverse};
  if (kind == Kind::multicolor_ilu0) return {gossamer::ilu0(context, a, Ordering::multicolor).inverse};
  if (kind == Kind::ilut || kind == Kind::lu) return factor(context, a, kind == Kind::ilut);
  if (kind == Kind::none)
    return {LinearOperator<T>(std::get<Plan<T, I>>(product_.plan()), plan(context, adjoint(a), kSolverPlan))};
  std::optional<PivotBoost<T>> boost;
  if (traits().diagonal == MatrixTraits::Signs::some_zero) {
    const double typical = traits().mean_row_norm;
    boost = {portable::kEpsilon<OnDevice<T>> * typical, static_cast<RealOf<T>>(1e-3 * typical)};
  }
  return {gossamer::ilu0(context, a, Ordering::natural, boost).inverse};
}

#define INSTANTIATE(T) template class SetUps<T>;
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I) \
  template SetUps<T>::SetUps(const Context&, const CsrView<T, I>&, std::shared_ptr<const void>);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::detail
