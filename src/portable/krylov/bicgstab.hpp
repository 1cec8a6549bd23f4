// An iteration of BiCGSTAB (van der Vorst, 1992), preconditioned on the right. s takes the place of r.
#pragma once

#include "portable/krylov/pass.hpp"

namespace gossamer::portable {

template <class V>
struct BicgstabState {
  Progress progress;
  Wide<V> rho{};
  Wide<V> alpha{};
  Wide<V> omega{};
  Wide<V> beta{};
};

/// alpha = rho / (shadow, v), where v = A M p.
template <class V>
struct BicgstabAlpha : Pass<V, 1> {
  static constexpr bool kBackward = true;

  BicgstabState<V>* state;
  const V* shadow;
  const V* v;

  GOSSAMER_PORTABLE bool begin() { return state->progress.running; }
  GOSSAMER_PORTABLE Loaded<V, 2> load(std::int64_t i) const { return {{shadow[i], v[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t /*i*/, const Loaded<V, 2>& in, Sums sums) const {
    add_dot(sums[0], in.at[0], in.at[1]);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    if (state->progress.can_divide_by(sums[0])) state->alpha = quotient(state->rho, sums[0]);
  }
};

/// s = r - alpha v
template <class V>
struct BicgstabHalfStep : Pass<V> {
  const BicgstabState<V>* state;
  V* r;
  const V* v;
  V minus_alpha{};

  GOSSAMER_PORTABLE bool begin() {
    minus_alpha = V{} - converted<V>(state->alpha);
    return state->progress.running;
  }
  GOSSAMER_PORTABLE Loaded<V, 2> load(std::int64_t i) const { return {{r[i], v[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, 2>& in, Sums /*sums*/) const {
    r[i] = add_product(in.at[0], minus_alpha, in.at[1]);
  }
};

/// omega = (t, s) / (t, t), where t = A M s. It is 0 if t is, as when the half step was exact.
template <class V>
struct BicgstabOmega : Pass<V, 2> {
  static constexpr bool kBackward = true;

  BicgstabState<V>* state;
  const V* t;
  const V* s;

  GOSSAMER_PORTABLE bool begin() { return state->progress.running; }
  GOSSAMER_PORTABLE Loaded<V, 2> load(std::int64_t i) const { return {{t[i], s[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t /*i*/, const Loaded<V, 2>& in, Sums sums) const {
    add_dot(sums[0], in.at[0], in.at[1]);
    add_square(sums[1], in.at[0]);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    state->omega = sums[1] == Wide<V>{} ? Wide<V>{} : quotient(sums[0], sums[1]);
    if (!is_finite(sums[1])) state->progress.halt(Stop::not_finite);
  }
};

/// x += alpha M p + omega M s, r = s - omega t, the test, and beta.
template <class V>
struct BicgstabUpdate : Pass<V, 2> {
  BicgstabState<V>* state;
  V* x;
  V* r;
  const V* m_p;
  const V* m_s;
  const V* t;
  const V* shadow;
  V along_p{};
  V along_s{};
  V minus_omega{};

  GOSSAMER_PORTABLE bool begin() {
    along_p = converted<V>(times_real(state->progress.unit, state->alpha));
    along_s = converted<V>(times_real(state->progress.unit, state->omega));
    minus_omega = V{} - converted<V>(state->omega);
    return state->progress.running;
  }
  GOSSAMER_PORTABLE Loaded<V, 6> load(std::int64_t i) const {
    return {{x[i], m_p[i], m_s[i], r[i], t[i], shadow[i]}};
  }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, 6>& in, Sums sums) const {
    x[i] = in.at[0] + add_product(along_p * in.at[1], along_s, in.at[2]);
    const V next = add_product(in.at[3], minus_omega, in.at[4]);
    r[i] = next;
    add_square(sums[0], next);
    add_dot(sums[1], in.at[5], next);
  }
  GOSSAMER_PORTABLE void finish(const Wide<V>* sums) const {
    Progress& progress = state->progress;
    progress.end_iteration(root_of(sums[0]));
    if (!progress.running || !progress.can_divide_by(state->omega) || !progress.can_divide_by(sums[1]))
      return;
    state->beta = quotient(sums[1], state->rho) * quotient(state->alpha, state->omega);
    state->rho = sums[1];
  }
};

/// p = r + beta (p - omega v)
template <class V>
struct BicgstabDirection : Pass<V> {
  static constexpr bool kBackward = true;

  const BicgstabState<V>* state;
  V* p;
  const V* r;
  const V* v;
  V beta{};
  V minus_omega{};

  GOSSAMER_PORTABLE bool begin() {
    beta = converted<V>(state->beta);
    minus_omega = V{} - converted<V>(state->omega);
    return state->progress.running;
  }
  GOSSAMER_PORTABLE Loaded<V, 3> load(std::int64_t i) const { return {{r[i], p[i], v[i]}}; }
  template <class Sums>
  GOSSAMER_PORTABLE void apply(std::int64_t i, const Loaded<V, 3>& in, Sums /*sums*/) const {
    p[i] = add_product(in.at[0], beta, add_product(in.at[1], minus_omega, in.at[2]));
  }
};

}  // namespace gossamer::portable
