// Matrices for the tests of preconditioners, and naive arithmetic to judge them by.
#pragma once

#include <functional>

#include "gossamer/linear_operator.hpp"
#include "support/fixtures.hpp"
#include "support/generators.hpp"

namespace gossamer::test {

using HostOperator = std::function<Numbers(const Numbers&)>;

template <class T>
HostOperator on_host(const LinearOperator<T>& m) {
  return [m](const Numbers& x) {
    const Array<T> given(context(), converted<T>(x));
    Array<T> y(context(), m.rows());
    m.apply(context(), given, y);
    return converted<Number>(y.to_vector());
  };
}

/// Calls visit(T, I, field, tolerance) for each value type, and for both index types.
template <class Visit>
void for_each_type(const Visit& visit) {
  visit(float{}, std::int64_t{}, Field{true, false}, 1e-4);
  visit(double{}, std::int32_t{}, Field{false, false}, 1e-12);
  visit(std::complex<float>{}, std::int32_t{}, Field{true, true}, 1e-4);
  visit(std::complex<double>{}, std::int64_t{}, Field{false, true}, 1e-12);
}

struct Edge {
  std::int64_t from;
  std::int64_t to;
  double weight = 1;
};

/// A graph's Laplacian plus `shift` times the identity. It is canonical.
HostCsr laplacian(std::int64_t nodes, const std::vector<Edge>& edges, double shift);
std::vector<Edge> edges_of(const HostCsr& pattern);
/// Random values off the diagonal, and on it twice the sum of their magnitudes, plus 1.
HostCsr dominant(const HostCsr& pattern, Field field, Random& random);

Numbers product(const HostCsr& a, const Numbers& x);
/// x^H y
Number dot(const Numbers& x, const Numbers& y);
/// The norm of the difference over that of `expected`.
double distance(const Numbers& actual, const Numbers& expected);
/// The iterations in which conjugate gradients reduce the residual by `tolerance`, or 100 if they do not.
int cg_iterations(const HostCsr& a, const HostOperator& m, double tolerance = 1e-8);

}  // namespace gossamer::test
