#include "systems.hpp"

#include <map>

#include "support/reference.hpp"

namespace gossamer::test {

HostCsr laplacian(std::int64_t nodes, const std::vector<Edge>& edges, double shift) {
  std::vector<std::map<std::int64_t, double>> rows(nodes);
  for (std::int64_t node = 0; node < nodes && shift != 0; ++node) rows[node][node] = shift;
  for (const auto& [from, to, weight] : edges) {
    for (const auto& [own, other] : {std::pair(from, to), std::pair(to, from)}) {
      rows[own][own] += weight;
      rows[own][other] -= weight;
    }
  }
  HostCsr a{.cols = nodes};
  for (const auto& row : rows) {
    for (const auto& [column, value] : row) {
      a.columns.push_back(column);
      a.values.emplace_back(value);
    }
    a.end_row();
  }
  return a;
}

std::vector<Edge> edges_of(const HostCsr& pattern) {
  std::vector<Edge> edges;
  for (std::int64_t row = 0; row < pattern.rows; ++row) {
    for (std::int64_t k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
      if (pattern.columns[k] < row) edges.push_back({row, pattern.columns[k]});
    }
  }
  return edges;
}

HostCsr dominant(const HostCsr& pattern, Field field, Random& random) {
  HostCsr a = with_values(pattern, field, Values::fractions, random);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    double sum = 0;
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) sum += std::abs(a.values[k]);
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      if (a.columns[k] == row) a.values[k] = std::ceil(2 * sum + 1);
    }
  }
  return a;
}

Numbers product(const HostCsr& a, const Numbers& x) {
  return reference::multiply(a, {a.cols, 1, x}, {a.rows, 1, Numbers(a.rows)}).values;
}

Number dot(const Numbers& x, const Numbers& y) {
  Number sum = 0;
  for (std::size_t k = 0; k < x.size(); ++k) sum += std::conj(x[k]) * y[k];
  return sum;
}

double distance(const Numbers& actual, const Numbers& expected) {
  Numbers difference = actual;
  for (std::size_t k = 0; k < actual.size(); ++k) difference[k] -= expected[k];
  const double error = dot(difference, difference).real();
  return error == 0 ? 0 : std::sqrt(error / dot(expected, expected).real());
}

int cg_iterations(const HostCsr& a, const HostOperator& m, double tolerance) {
  constexpr int kMaxIterations = 100;
  Random random(5);
  Numbers residual = product(a, random_values(a.rows, {}, Values::fractions, random));
  const double goal = tolerance * tolerance * dot(residual, residual).real();
  Numbers direction(a.rows);
  Number previous = 1;
  for (int iterations = 1; iterations < kMaxIterations; ++iterations) {
    const Numbers z = m(residual);
    const Number size = dot(residual, z);
    for (std::int64_t k = 0; k < a.rows; ++k) direction[k] = z[k] + size / previous * direction[k];
    previous = size;
    const Numbers image = product(a, direction);
    const Number length = size / dot(direction, image);
    for (std::int64_t k = 0; k < a.rows; ++k) residual[k] -= length * image[k];
    if (dot(residual, residual).real() <= goal) return iterations;
  }
  return kMaxIterations;
}

}  // namespace gossamer::test
