// The inverse of two triangles as an operator: by a sweep for each colour where there are few, and else by
// substitution.
#include <fmt/core.h>

#include <limits>
#include <memory>
#include <vector>

#include "base/checks.hpp"
#include "gossamer/preconditioners.hpp"
#include "kernels/primitives.hpp"
#include "ops/convert/materialize.hpp"
#include "ops/for_each-inl.hpp"
#include "ops/for_each_row.hpp"
#include "ops/solve/ordering.hpp"
#include "ops/solve/square.hpp"
#include "portable/solve/sweeps.hpp"

namespace gossamer {
namespace detail {
namespace {

/// Each takes two launches. With more, the one launch of a substitution is quicker.
constexpr std::size_t kMaxColors = 96;

/// The entries of a factor that lie off its diagonal.
template <class T>
struct StrictTriangle {
  Array<int> offsets;
  Array<int> columns;
  Array<T> values;
};

template <class T>
struct Sweeps {
  Array<int> order;
  /// The first row of each colour, and the count of rows.
  std::vector<int> bounds;
  StrictTriangle<T> lower;
  StrictTriangle<T> upper;
  /// The reciprocals of the products of the two diagonals.
  Array<T> scales;

  void apply(const Context& context, const T* b, T* x) const {
    const std::size_t last = bounds.size() - 2;
    const auto sweep = [&](const StrictTriangle<T>& triangle, std::size_t color, bool is_scaled) {
      const int first = bounds[color];
      // The rows of the colours at one end have twice the mean length.
      const portable::Rows rows{bounds[color + 1] - first, triangle.offsets.data() + first,
                                ceil_div(2 * triangle.values.size(), order.size())};
      for_each_row(context, rows,
                   portable::Sweep<T>{triangle.columns.data(), triangle.values.data(), order.data() + first,
                                      is_scaled ? scales.data() + first : nullptr, color == last, x});
    };
    // The first colour has nothing below the diagonal, and the last nothing above it.
    copy_dense<T>(context, vector_view(b, order.size()), vector_view(x, order.size()));
    for (std::size_t color = 1; color < last; ++color) sweep(lower, color, false);
    sweep(lower, last, true);
    for (std::size_t color = last; color-- > 0;) sweep(upper, color, true);
  }
};

/// One factor on its way into Sweeps.
template <class T, class I>
class TrianglePacker {
 public:
  TrianglePacker(const Context& context, const TriangularOperand<T, I>& a, RowReport& unfit)
      : context_(context),
        source_(context, a.matrix),
        csr_(source_.snapshot(context)),
        matrix_{pattern_of(csr_.view), a.upper},
        offsets_(context, a.matrix.rows() + 1),
        nearest_(context, a.matrix.rows()),
        reciprocals_(context, a.matrix.rows()) {
    for_rows(portable::InspectTriangle<T, I>{matrix_, csr_.view.values, a.diagonal == Diagonal::unit,
                                             offsets_.data(), nearest_.data(), reciprocals_.data(),
                                             unfit.word()});
  }

  const int* nearest() const { return nearest_.data(); }
  Array<T>& reciprocals() { return reciprocals_; }

  StrictTriangle<T> pack(const int* order, T* scales) {
    const std::int64_t nnz = counts_to_offsets(context_, offsets_.data(), matrix_.a.rows, 0);
    StrictTriangle<T> packed{std::move(offsets_), {context_, nnz}, {context_, nnz}};
    for_rows(portable::PackSweeps<T, I>{matrix_, csr_.view.values, reciprocals_.data(), order,
                                        packed.offsets.data(), packed.columns.data(), packed.values.data(),
                                        scales});
    return packed;
  }

 private:
  template <class Functor>
  void for_rows(const Functor& functor) const {
    run_functor(context_, matrix_.a.rows, functor, 1 + matrix_.a.nnz / matrix_.a.rows);
  }

  const Context& context_;
  Materializer<T, I> source_;
  typename Materializer<T, I>::Snapshot csr_;
  portable::Dependencies<I> matrix_;
  Array<int> offsets_;
  Array<int> nearest_;
  Array<T> reciprocals_;
};

/// Empty if there are too many colours.
std::vector<int> find_colors(const Context& context, int rows, const int* nearest_below,
                             const int* nearest_above) {
  std::vector<int> bounds{0};
  while (bounds.back() < rows) {
    if (bounds.size() > kMaxColors) return {};
    RowReport end(context);
    run_functor(context, rows - bounds.back(),
                portable::FindColorEnd{nearest_below, nearest_above, bounds.back(), end.word()});
    bounds.push_back(static_cast<int>(end.row()));
  }
  return bounds;
}

/// Null where the factors do not suit sweeps.
template <class T, class I>
std::shared_ptr<const Sweeps<T>> make_sweeps(const Context& context, const TriangularOperand<T, I>& lower,
                                             const TriangularOperand<T, I>& upper,
                                             ArrayView<const I> given_order) {
  const std::int64_t largest = std::max({given_order.size, lower.matrix.stored.nnz, upper.matrix.stored.nnz});
  if (given_order.size == 0 || largest >= std::numeric_limits<int>::max()) return nullptr;
  RowReport unfit(context);
  TrianglePacker<T, I> below(context, lower, unfit);
  TrianglePacker<T, I> above(context, upper, unfit);
  if (unfit.row() != kNotFound) return nullptr;
  std::vector<int> bounds =
      find_colors(context, static_cast<int>(given_order.size), below.nearest(), above.nearest());
  if (bounds.empty()) return nullptr;

  Array<int> order = converted_indices<int>(context, given_order.data, given_order.size);
  StrictTriangle<T> strict_lower = below.pack(order.data(), nullptr);
  StrictTriangle<T> strict_upper = above.pack(order.data(), below.reciprocals().data());
  return std::make_shared<const Sweeps<T>>(Sweeps<T>{std::move(order), std::move(bounds),
                                                     std::move(strict_lower), std::move(strict_upper),
                                                     std::move(below.reciprocals())});
}

template <class T, class I>
struct Substitutions {
  TriangularPlan<T, I> lower;
  TriangularPlan<T, I> upper;
  Array<I> order;

  void apply(const Context& context, const T* b, T* x) const {
    const std::int64_t rows = lower.rows();
    const bool is_reordered = order.size() > 0;
    const Scratch<T> reordered(context.executor(), order.size());
    gather(context, b, order.data(), order.size(), reordered.data());
    const auto work = vector_view(is_reordered ? reordered.data() : x, rows);
    solve_triangular(context, lower, vector_view(is_reordered ? reordered.data() : b, rows), work);
    solve_triangular(context, upper, work, work);
    run_functor(context, order.size(), portable::Scatter<T, I>{reordered.data(), {order.data()}, x});
  }
};

template <class I>
void check_order(const Context& context, ArrayView<const I> order, std::int64_t rows) {
  if (order.size == 0) return;
  check_memory(context, order.memory, "the order");
  const auto repeats = [&](const auto& executor) {
    return find_repeated(executor, order.data, rows, rows - 1);
  };
  if (order.size != rows || order.data == nullptr ||
      find_outside(context, order.data, rows, 0, rows - 1) != kNotFound ||
      dispatch(context, repeats) != kNotFound)
    throw InvalidArgument(fmt::format("the order must name each of the {} rows once, counted from 0", rows));
}

template <class T, class Method>
LinearOperator<T> operator_of(std::int64_t rows, std::shared_ptr<const Method> method) {
  auto apply = [method = std::move(method)](const Context& context, const T* b, T* x) {
    check_same_device(context, method->order.context(), "the preconditioner");
    method->apply(context, b, x);
  };
  return LinearOperator<T>({.rows = rows, .cols = rows, .apply = std::move(apply), .capturable = true});
}

}  // namespace
}  // namespace detail

template <class T, class I>
LinearOperator<T> invert_factors(const Context& context, const TriangularOperand<T, I>& lower,
                                 const TriangularOperand<T, I>& upper,
                                 ArrayView<const std::type_identity_t<I>> order) {
  using namespace detail;
  for (const auto* factor : {&lower, &upper}) check_square(context, factor->matrix, "a triangular solve");
  const std::int64_t rows = lower.matrix.rows();
  if (lower.upper || !upper.upper || upper.matrix.rows() != rows)
    throw InvalidArgument("the factors must be a lower and an upper triangle of one size, in that order");
  check_order(context, order, rows);
  if (auto sweeps = make_sweeps(context, lower, upper, order)) return operator_of<T>(rows, std::move(sweeps));

  Array<I> kept_order(context, order.size);
  copy_shifted<I>(context, order.data, order.size, 0, kept_order.data());
  const PlanOptions copying{.constant_values = true};
  return operator_of<T>(rows,
                        std::make_shared<const Substitutions<T, I>>(Substitutions<T, I>{
                            {context, lower, copying}, {context, upper, copying}, std::move(kept_order)}));
}

#define INSTANTIATE(T, I)                                                                         \
  template LinearOperator<T> invert_factors<T, I>(const Context&, const TriangularOperand<T, I>&, \
                                                  const TriangularOperand<T, I>&, ArrayView<const I>);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer
