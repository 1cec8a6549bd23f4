// Multigrid of the C++ API: its checks and errors, and the copy of A that the set-up starts from.
#include "gossamer/multigrid.hpp"

#include <fmt/core.h>

#include <limits>

#include "base/checks.hpp"
#include "gossamer/restructure.hpp"
#include "ops/convert/materialize.hpp"
#include "ops/for_each-inl.hpp"
#include "ops/for_each_row.hpp"
#include "ops/multigrid/aggregation.hpp"
#include "ops/solve/square.hpp"
#include "portable/multigrid/values.hpp"

namespace gossamer {
namespace detail {

template <class T>
struct MultigridState {
  multigrid::Recipe<portable::DoubleOf<T>> recipe;
  multigrid::Hierarchy<portable::DoubleOf<T>> hierarchy;
  bool is_adjoint = false;
};

namespace multigrid {
namespace {

constexpr int kMaxNearNullVectors = 16;

template <class T, class I>
Sparse<DoubleOf<T>> widen(const Context& context, const CsrView<T, I>& a) {
  check_fits<int>(std::max(a.rows + 1, a.nnz), 0, "rows or entries in a matrix for multigrid");
  Array<int> offsets(context, a.rows + 1);
  Array<int> columns(context, a.nnz);
  portable::ImportMatrix<T, I> copy{pattern_of(a), a.values, offsets.data(), columns.data()};
  Sparse<DoubleOf<T>> result(context, share_pattern(a.cols, std::move(offsets), std::move(columns)));
  copy.values = result.values.data();
  run_functor(context, std::max(a.rows + 1, a.nnz), copy);
  return result;
}

template <class W>
portable::RowFaults inspect(const Context& context, const Sparse<W>& a, const SharedPattern& expected) {
  Array<std::int64_t> words(context, sizeof(portable::RowFaults) / sizeof(std::int64_t));
  copy_shifted<std::int64_t>(context, nullptr, words.size(), kNotFound, words.data());
  auto* const faults = reinterpret_cast<portable::RowFaults*>(words.data());
  for_each_row(context, a.each_row(),
               portable::InspectRow<W>{a.columns(), a.values.data(),
                                       expected != nullptr ? expected->view() : Pattern<int>{}, faults});
  return context.executor().read(faults);
}

/// A canonical copy, which has the `expected` pattern unless that is null.
template <class T, class I>
Sparse<DoubleOf<T>> checked_copy(const Context& context, const SparseOperand<T, I>& a,
                                 const SharedPattern& expected) {
  using portable::kNoPivot;
  Sparse<DoubleOf<T>> copy = widen(context, Materializer<T, I>(context, a).snapshot(context).view);
  portable::RowFaults faults = inspect(context, copy, expected);
  if (faults.not_canonical != kNoPivot) {
    copy = widen(context, gossamer::sum_duplicates(context, copy.view()).view());
    faults = inspect(context, copy, expected);
  }
  if (faults.other_pattern != kNoPivot) {
    throw InvalidArgument(
        fmt::format("row {} of A, counted from 0, stores other columns than it did at the set-up; a new "
                    "pattern needs a new set-up",
                    faults.other_pattern));
  }
  if (faults.not_finite != kNoPivot)
    refuse_row(static_cast<std::int64_t>(faults.not_finite), "holds NaN or an infinity");
  if (faults.no_diagonal != kNoPivot) {
    refuse_row(static_cast<std::int64_t>(faults.no_diagonal),
               "has a zero on the diagonal, by which multigrid must divide; use ilu0 with a boost");
  }
  if (expected != nullptr) copy.pattern = expected;
  return copy;
}

template <class T>
void check_options(const Context& context, std::int64_t rows, const AmgOptions<T>& options) {
  if (options.block_size < 0 || options.block_size > kMaxNearNullVectors ||
      rows % std::max(options.block_size, 1) != 0) {
    throw InvalidArgument(fmt::format("the block size is {}, but must be from 1 to {} and divide A's {} rows",
                                      options.block_size, kMaxNearNullVectors, rows));
  }
  if (options.degree < 0 || options.degree > portable::kMaxSmootherDegree) {
    throw InvalidArgument(fmt::format("the smoother's degree is {}, but must be from 1 to {}", options.degree,
                                      portable::kMaxSmootherDegree));
  }
  const DenseView<const T>& vectors = options.near_null_space;
  if (vectors.rows == 0 && vectors.cols == 0) return;
  check_dense(context, vectors, "the near-null space");
  if (vectors.rows != rows || vectors.cols < 1 || vectors.cols > kMaxNearNullVectors) {
    throw InvalidArgument(
        fmt::format("the near-null space is {} x {}, but must have {} rows and 1 to {} columns", vectors.rows,
                    vectors.cols, rows, kMaxNearNullVectors));
  }
}

template <class T>
Recipe<DoubleOf<T>> make_recipe(const Context& context, const SharedPattern& pattern,
                                const AmgOptions<T>& options) {
  const DenseView<const T>& given = options.near_null_space;
  const std::int64_t rows = pattern->cols;
  // A lone vector says that the problem is scalar.
  const int block_size = options.block_size > 0 ? options.block_size
                         : given.cols == 1      ? 1
                                                : find_block_size(context, pattern->view());
  const int width = given.cols > 0 ? static_cast<int>(given.cols) : block_size;
  Array<DoubleOf<T>> vectors(context, rows * width);
  RowReport not_finite(context);
  run_functor(
      context, rows,
      portable::ImportNearNullSpace<T>{given, given.conjugated, width, vectors.data(), not_finite.word()});
  if (const std::int64_t row = given.cols > 0 ? not_finite.row() : kNotFound; row != kNotFound)
    throw InvalidArgument(fmt::format("row {} of the near-null space holds NaN or an infinity", row));

  const int usual_degree = options.smoother == Smoother::chebyshev ? kChebyshevDegree : kJacobiSweeps;
  // Taking a small pivot for noise costs a solver an iteration or two, but dividing by noise would ruin it.
  // In double precision the noise is that of the cycle's floats, squared.
  const double epsilon = std::is_same_v<T, DoubleOf<T>> ? 1e-14 : std::numeric_limits<float>::epsilon();
  return {pattern,
          block_size,
          width,
          std::make_shared<const Array<DoubleOf<T>>>(std::move(vectors)),
          options.smoother,
          options.degree > 0 ? options.degree : usual_degree,
          epsilon};
}

template <class T>
std::shared_ptr<const MultigridState<T>> make_state(const Context& context, Sparse<DoubleOf<T>> a,
                                                    Recipe<DoubleOf<T>> recipe) {
  Hierarchy<DoubleOf<T>> hierarchy = set_up(context, std::move(a), recipe);
  return std::make_shared<const MultigridState<T>>(
      MultigridState<T>{std::move(recipe), std::move(hierarchy)});
}

template <class T>
LinearOperator<T> operator_of(const Context& context,
                              std::shared_ptr<const Hierarchy<DoubleOf<T>>> hierarchy) {
  const std::int64_t rows = hierarchy->row_scales.size();
  auto workspace = std::make_shared<Array<T>>(context, workspace_size(*hierarchy));
  auto apply = [hierarchy = std::move(hierarchy), workspace = std::move(workspace)](const Context& caller,
                                                                                    const T* b, T* x) {
    check_same_device(caller, workspace->context(), "the preconditioner");
    apply_cycle(caller, *hierarchy, workspace->data(), b, x);
  };
  return LinearOperator<T>({.rows = rows, .cols = rows, .apply = std::move(apply), .capturable = true});
}

}  // namespace
}  // namespace multigrid
}  // namespace detail

template <ValueType T>
template <IndexType I>
Multigrid<T>::Multigrid(const Context& context, const SparseOperand<T, I>& a, const AmgOptions<T>& options) {
  using namespace detail::multigrid;
  detail::check_square(context, a, "multigrid");
  check_options(context, a.rows(), options);
  Sparse<DoubleOf<T>> copy = checked_copy(context, a, nullptr);
  Recipe<DoubleOf<T>> recipe = make_recipe(context, copy.pattern, options);
  state_ = make_state<T>(context, std::move(copy), std::move(recipe));
}

template <ValueType T>
template <class I>
void Multigrid<T>::update(const Context& context, const SparseOperand<T, I>& a) {
  using namespace detail::multigrid;
  detail::check_same_device(context, state_->hierarchy.row_scales.context(), "the preconditioner");
  detail::check_square(context, a, "multigrid");
  if (state_->is_adjoint)
    throw InvalidArgument(
        "the adjoint of a multigrid cycle takes no new values; update the original instead");
  if (a.rows() != rows())
    throw InvalidArgument(fmt::format("A has {} rows, but had {} at the set-up", a.rows(), rows()));
  state_ = make_state<T>(context, checked_copy(context, a, state_->recipe.pattern), state_->recipe);
}

template <ValueType T>
std::int64_t Multigrid<T>::rows() const {
  return state_->hierarchy.row_scales.size();
}

template <ValueType T>
int Multigrid<T>::block_size() const {
  return state_->recipe.block_size;
}

template <ValueType T>
std::vector<MultigridLevel> Multigrid<T>::levels() const {
  std::vector<MultigridLevel> sizes{{rows(), state_->recipe.pattern->columns.size()}};
  for (const detail::multigrid::Coarsening& level : state_->recipe.coarsenings)
    sizes.push_back({level.coarse->cols, level.coarse->columns.size()});
  return sizes;
}

template <ValueType T>
LinearOperator<T> Multigrid<T>::as_operator(const Context& context) const {
  detail::check_same_device(context, state_->hierarchy.row_scales.context(), "the preconditioner");
  return detail::multigrid::operator_of<T>(context, {state_, &state_->hierarchy});
}

template <ValueType T>
Multigrid<T>::operator LinearOperator<T>() const {
  return as_operator(state_->hierarchy.row_scales.context());
}

template <ValueType T>
Multigrid<T> Multigrid<T>::adjoint(const Context& context) const {
  using namespace detail::multigrid;
  detail::check_same_device(context, state_->hierarchy.row_scales.context(), "the preconditioner");
  Multigrid result = *this;
  result.state_ = std::make_shared<const detail::MultigridState<T>>(
      detail::MultigridState<T>{state_->recipe, adjoint_of(context, state_->hierarchy), !state_->is_adjoint});
  return result;
}

#define INSTANTIATE(T) template class Multigrid<T>;
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                                             \
  template Multigrid<T>::Multigrid(const Context&, const SparseOperand<T, I>&, const AmgOptions<T>&); \
  template void Multigrid<T>::update(const Context&, const SparseOperand<T, I>&);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer
