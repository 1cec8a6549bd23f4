// The memory of one solve, and the passes that every method uses.
#pragma once

#include <algorithm>
#include <array>

#include "base/checks.hpp"
#include "gossamer/linear_operator.hpp"
#include "gossamer/plan.hpp"
#include "kernels/krylov.hpp"
#include "ops/dispatch.hpp"
#include "ops/primitives.hpp"
#include "portable/krylov/vectors.hpp"

namespace gossamer::detail {

/// For a matrix that an iterative method multiplies by.
inline constexpr PlanOptions kSolverPlan{.constant_values = true, .width = 1, .products = 200};

/// Vectors of one length in one allocation. They are not initialised.
template <class T>
class Vectors {
 public:
  Vectors(const Context& context, std::int64_t length, std::int64_t count)
      : stride_((length + kAlignment - 1) / kAlignment * kAlignment + kAlignment),
        memory_(context, element_count(count, stride_)) {}

  OnDevice<T>* operator[](std::int64_t k) { return on_device(memory_.data() + k * stride_); }
  /// Sets `count` of them to zero.
  void clear(std::int64_t first, std::int64_t count) {
    scale_dense<T>(memory_.context(), vector_view(memory_.data() + first * stride_, count * stride_), T(0));
  }

 private:
  /// In elements. One more unit keeps vectors whose length is a power of two out of each other's cache sets.
  static constexpr std::int64_t kAlignment = 256 / sizeof(T);

  std::int64_t stride_;
  Array<T> memory_;
};

/// y = A x, for vectors as the passes see them.
template <class T>
void apply(const Context& context, const LinearOperator<T>& a, const OnDevice<T>* x, OnDevice<T>* y) {
  a.definition().apply(context, reinterpret_cast<const T*>(x), reinterpret_cast<T*>(y));
}

/// A pass without sums needs no reduction.
template <class Pass>
void run_pass(const Context& context, std::int64_t count, const Pass& pass, const Reduction& reduction = {}) {
  dispatch(context, [&](const auto& executor) { run_pass(executor, count, pass, reduction); });
}

/// out = a x + b y
template <class V>
void combine(const Context& context, std::int64_t count, double a, const V* x, double b, const V* y, V* out) {
  run_pass(context, count, portable::Combination<V>{{}, a, x, b, y, out});
}

/// out = a x
template <class V>
void rescale(const Context& context, std::int64_t count, double a, const V* x, V* out) {
  combine<V>(context, count, a, x, 0, x, out);
}

/// The scalars of a method and its sums, in the context's memory.
class Workspace {
 public:
  explicit Workspace(const Context& context);

  const Context& context() const { return memory_.context(); }
  Reduction reduction() { return {block()->partial_sums, &block()->arrivals}; }
  double* history() { return block()->history; }

  /// A state begins with its Progress.
  template <class State>
  State* state() {
    static_assert(sizeof(State) <= sizeof(Block::state));
    return reinterpret_cast<State*>(block()->state);
  }
  template <class State>
  void set_state(const State& value) {
    context().executor().copy(state<State>(), &value, sizeof(State));
  }
  /// It waits.
  template <class State>
  State read_state() {
    return context().executor().read(state<State>());
  }

  /// `where` is this context, or one that records for it.
  template <class Pass>
  void run(const Context& where, std::int64_t count, const Pass& pass) {
    run_pass(where, count, pass, reduction());
  }

  /// Runs a portable::Tally, and waits for its sums.
  template <class Pass>
  auto tally(std::int64_t count, Pass pass) {
    using Totals = std::array<typename Pass::Sum, Pass::kSums>;
    pass.totals = reinterpret_cast<typename Pass::Sum*>(block()->totals);
    run(context(), count, pass);
    return context().executor().read(reinterpret_cast<const Totals*>(pass.totals));
  }

  /// out = x - y, where a null y is zero. It waits, and returns the norm.
  template <class V>
  double difference(std::int64_t count, const V* x, const std::type_identity_t<V>* y, V* out) {
    auto* const norm = reinterpret_cast<double*>(block()->totals);
    run(context(), count, portable::Difference<V>{{}, x, y, out, norm});
    return context().executor().read(norm);
  }

 private:
  struct alignas(64) Block {
    std::byte state[512];
    std::byte totals[sizeof(Complex<double>) * portable::kMaxPassSums];
    std::byte partial_sums[Reduction::kBytes];
    double history[portable::kMaxIterationsPerLook];
    unsigned arrivals;
  };

  Block* block() { return memory_.data(); }

  Array<Block> memory_;
};

KrylovTuning krylov_tuning(const Context& context);

/// Refuses vectors that do not fit a matrix of this shape or that overlap, and graph capture.
template <class T>
void check_system(const Context& context, Shape a, ArrayView<const T> b, ArrayView<T> x);
/// Refuses NaN, infinity and negative numbers.
void check_tolerance(double value, const char* name);
void check_count(std::int64_t value, std::int64_t least, const char* name);

/// A power of two near `norm`, which T can hold together with its reciprocal.
template <class T>
double unit_near(double norm) {
  constexpr int kLargest = std::numeric_limits<RealOf<T>>::max_exponent - 8;
  return std::ldexp(1.0, std::clamp(std::ilogb(norm), -kLargest, kLargest));
}

}  // namespace gossamer::detail
