// The order of each method's products and passes. The passes themselves are in portable/krylov/.
#include "base/type_lists.hpp"
#include "ops/krylov/method.hpp"
#include "ops/multiply/plan_state.hpp"
#include "portable/krylov/bicgstab.hpp"
#include "portable/krylov/gmres.hpp"
#include "portable/krylov/inspection.hpp"
#include "portable/krylov/minres.hpp"

namespace gossamer::detail {
namespace {

using namespace portable;

template <class T>
class Cg final : public Method {
  using V = OnDevice<T>;

 public:
  explicit Cg(const System<T>& system) : s_(system), vectors_(s_.context(), s_.rows, 2) {}

  void start(const Progress& progress) override {
    s_.workspace.set_state(CgState<V>{progress, s_.options.require_definite});
    rescale(s_.context(), s_.rows, 1, project(s_.context()), p_);
  }

  LoopBody body() override {
    LoopBody body = s_.body_of([this](const Context& where) { iterate(where); });
    if (s_.is_preconditioned() && s_.diagonal() == nullptr) return body;
    if (const auto* plan = std::get_if<1>(&s_.a.plan())) offer_resident(*plan->state(), body);
    if (const auto* plan = std::get_if<2>(&s_.a.plan())) offer_resident(*plan->state(), body);
    return body;
  }

 private:
  const V* project(const Context& where) {
    const V* z = s_.precondition(where, s_.r, q_);
    s_.workspace.run(where, s_.rows, CgProjection<V>{{}, state_, s_.r, z});
    return z;
  }

  void iterate(const Context& where) {
    const auto run = [&](const auto& pass) { s_.workspace.run(where, s_.rows, pass); };
    apply(where, s_.a, p_, q_);
    run(CgCurvature<V>{{}, state_, p_, q_});
    if (s_.diagonal() != nullptr) {
      run(CgResidual<V, true>{{}, state_, s_.r, q_, s_.diagonal(), false});
    } else {
      run(CgResidual<V, false>{{}, state_, s_.r, q_, nullptr, s_.is_preconditioned()});
      if (s_.is_preconditioned()) project(where);
    }
    run(CgDirection<V>{{}, state_, s_.x, p_, s_.is_preconditioned() ? q_ : s_.r});
  }

  template <class I>
  void offer_resident(const PlanState<T, I>& plan, LoopBody& body) {
    const CgVectors<V> vectors{state_, s_.x, s_.r, p_, q_, s_.diagonal()};
    dispatch(s_.context(), [&](const auto& executor) {
      if constexpr (requires { resident_cg(executor, plan.pattern(), vectors, Reduction{}, 1); }) {
        const SparseOperand<T, I> a = plan.present(s_.context(), gathered_);
        const CountLongRows<I> long_rows{
            {}, a.stored.row_offsets, longest_resident_row(executor, s_.rows, a.stored.nnz)};
        body.prefers_resident = a.stored.nnz <= krylov_tuning(executor).max_small_entries &&
                                s_.workspace.tally(s_.rows, long_rows)[0] == 0;
        body.resident = [this, a, vectors](int count) { run_resident(a, vectors, count); };
      }
    });
  }

  template <class I>
  void run_resident(const SparseOperand<T, I>& a, const CgVectors<V>& vectors, int count) {
    dispatch(s_.context(), [&](const auto& executor) {
      if constexpr (requires { resident_cg(executor, a, vectors, Reduction{}, 1); })
        resident_cg(executor, a, vectors, s_.workspace.reduction(), count);
    });
  }

  System<T> s_;
  Vectors<T> vectors_;
  V* p_ = vectors_[0];
  V* q_ = vectors_[1];
  CgState<V>* state_ = s_.workspace.template state<CgState<V>>();
  std::optional<Array<T>> gathered_;
};

template <class T>
class Minres final : public Method {
  using V = OnDevice<T>;

 public:
  explicit Minres(const System<T>& system) : s_(system), vectors_(s_.context(), s_.rows, 6) {}

  void start(const Progress& progress) override {
    s_.workspace.set_state(MinresState{progress});
    vectors_.clear(0, 4);
    rescale<V>(s_.context(), s_.rows, 1, s_.r, current_);
    advance(s_.context());
  }

  LoopBody body() override {
    return s_.body_of([this](const Context& where) {
      apply(where, s_.a, v_, y_);
      s_.workspace.run(where, s_.rows, MinresAlpha<V>{{}, state_, y_, last_, v_});
      s_.workspace.run(where, s_.rows, MinresLanczos<V>{{}, state_, y_, last_, current_});
      advance(where);
    });
  }

 private:
  void advance(const Context& where) {
    const V* z = s_.precondition(where, current_, y_);
    s_.workspace.run(where, s_.rows, MinresBeta<V>{{}, state_, current_, z});
    s_.workspace.run(where, s_.rows, MinresUpdate<V>{{}, state_, s_.x, s_.r, v_, w_, last_w_, current_, z});
  }

  System<T> s_;
  Vectors<T> vectors_;
  V* v_ = vectors_[0];
  V* w_ = vectors_[1];
  V* last_w_ = vectors_[2];
  V* last_ = vectors_[3];
  V* current_ = vectors_[4];
  V* y_ = vectors_[5];
  MinresState* state_ = s_.workspace.template state<MinresState>();
};

template <class T>
class Bicgstab final : public Method {
  using V = OnDevice<T>;

 public:
  explicit Bicgstab(const System<T>& system)
      : s_(system), vectors_(s_.context(), s_.rows, s_.is_preconditioned() ? 6 : 4) {}

  void start(const Progress& progress) override {
    const double norm = progress.residual / progress.unit;
    s_.workspace.set_state(BicgstabState<V>{progress, Wide<V>{norm * norm}});
    rescale<V>(s_.context(), s_.rows, 1, s_.r, shadow_);
    rescale<V>(s_.context(), s_.rows, 1, s_.r, p_);
  }

  LoopBody body() override {
    return s_.body_of([this](const Context& where) {
      const auto run = [&](const auto& pass) { s_.workspace.run(where, s_.rows, pass); };
      const V* m_p = s_.precondition(where, p_, m_p_);
      apply(where, s_.a, m_p, v_);
      run(BicgstabAlpha<V>{{}, state_, shadow_, v_});
      run(BicgstabHalfStep<V>{{}, state_, s_.r, v_});
      const V* m_s = s_.precondition(where, s_.r, m_s_);
      apply(where, s_.a, m_s, t_);
      run(BicgstabOmega<V>{{}, state_, t_, s_.r});
      run(BicgstabUpdate<V>{{}, state_, s_.x, s_.r, m_p, m_s, t_, shadow_});
      run(BicgstabDirection<V>{{}, state_, p_, s_.r, v_});
    });
  }

 private:
  System<T> s_;
  Vectors<T> vectors_;
  V* shadow_ = vectors_[0];
  V* p_ = vectors_[1];
  V* v_ = vectors_[2];
  V* t_ = vectors_[3];
  V* m_p_ = s_.is_preconditioned() ? vectors_[4] : nullptr;
  V* m_s_ = s_.is_preconditioned() ? vectors_[5] : nullptr;
  BicgstabState<V>* state_ = s_.workspace.template state<BicgstabState<V>>();
};

template <class T>
class Gmres final : public Method {
  using V = OnDevice<T>;

 public:
  explicit Gmres(const System<T>& system)
      : s_(system),
        cycle_(std::min({s_.options.restart, s_.rows, s_.options.max_iterations.value_or(s_.rows)})),
        basis_(s_.context(), s_.rows, cycle_ + 1),
        scalars_(s_.context(), element_count(cycle_, cycle_ + 9) / 2) {
    Wide<V>* const first = scalars_.data();
    small_ = {first + 4 * cycle_, first, first + cycle_, first + 2 * cycle_, first + 3 * cycle_};
  }

  void start(const Progress& progress) override {
    const double norm = progress.residual / progress.unit;
    s_.workspace.set_state(GmresState{progress, norm});
    rescale<V>(s_.context(), s_.rows, 1 / norm, s_.r, basis_[0]);
    unit_ = progress.unit;
    queued_ = 0;
  }

  LoopBody body() override {
    LoopBody body = s_.body_of([this](const Context& where) { iterate(where, queued_++); });
    body.capturable = false;  // No two iterations of a cycle are alike.
    return body;
  }

  std::int64_t cycle() const override { return cycle_; }

  void finish(std::int64_t iterations) override {
    if (iterations == 0) return;
    const Context& context = s_.context();
    s_.workspace.run(context, 1, GmresCoefficients<V>{{}, small_, iterations});
    basis_.clear(iterations, 1);
    subtract(context, iterations, nullptr, -1);
    combine<V>(context, s_.rows, 1, s_.x, -unit_, s_.precondition(context, basis_[iterations], s_.r), s_.x);
  }

 private:
  /// Of the first `count` vectors.
  BasisGroup<V> group(std::int64_t first, std::int64_t count) {
    BasisGroup<V> vectors{{}, first, static_cast<int>(std::min<std::int64_t>(count - first, kBasisGroup))};
    for (int k = 0; k < kBasisGroup; ++k) vectors.vectors[k] = basis_[std::min(first + k, count - 1)];
    return vectors;
  }

  /// Takes the first `count` vectors, times their coefficients, from the next.
  void subtract(const Context& where, std::int64_t count, GmresState* state,
                std::int64_t completed_iteration) {
    for (std::int64_t first = 0; first < count; first += kBasisGroup) {
      s_.workspace.run(where, s_.rows,
                       GmresSubtract<V>{{},
                                        state,
                                        group(first, count),
                                        basis_[count],
                                        small_,
                                        first + kBasisGroup >= count ? completed_iteration : -1});
    }
  }

  void iterate(const Context& where, std::int64_t number) {
    const std::int64_t count = number + 1;
    V* const w = basis_[count];
    apply(where, s_.a, s_.precondition(where, basis_[number], s_.r), w);
    for (const bool is_second_round : {false, true}) {
      for (std::int64_t first = 0; first < count; first += kBasisGroup) {
        s_.workspace.run(where, s_.rows,
                         GmresProject<V>{{},
                                         state_,
                                         group(first, count),
                                         w,
                                         small_.coefficients,
                                         small_.column(number),
                                         is_second_round});
      }
      subtract(where, count, state_, is_second_round ? number : -1);
    }
    s_.workspace.run(where, s_.rows, GmresNormalize<V>{{}, state_, w});
  }

  System<T> s_;
  std::int64_t cycle_;
  Vectors<T> basis_;
  Array<Wide<V>> scalars_;
  Hessenberg<V> small_{};
  GmresState* state_ = s_.workspace.template state<GmresState>();
  double unit_ = 1;
  std::int64_t queued_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<Method> make_method(KrylovMethod method, const System<T>& system) {
  if (method == KrylovMethod::cg) return std::make_unique<Cg<T>>(system);
  if (method == KrylovMethod::minres) return std::make_unique<Minres<T>>(system);
  if (method == KrylovMethod::bicgstab) return std::make_unique<Bicgstab<T>>(system);
  return std::make_unique<Gmres<T>>(system);
}

#define INSTANTIATE(T) template std::unique_ptr<Method> make_method(KrylovMethod, const System<T>&);
GOSSAMER_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace gossamer::detail
