// Softmax and attention with their gradients, against their definitions.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "operands.hpp"

namespace gossamer::test {
namespace {

std::vector<double> softmax_of(std::vector<double> scores) {
  if (scores.empty()) return scores;
  const double top = *std::max_element(scores.begin(), scores.end());
  double total = 0;
  for (double& score : scores) total += score = std::exp(score - top);
  for (double& score : scores) score /= total;
  return scores;
}

std::vector<double> softmax_gradient(const std::vector<double>& weights, std::vector<double> gradient) {
  const double mean = std::inner_product(weights.begin(), weights.end(), gradient.begin(), 0.0);
  for (std::size_t k = 0; k < weights.size(); ++k) gradient[k] = weights[k] * (gradient[k] - mean);
  return gradient;
}

template <class Number>
std::vector<double> along_row(const Graph& a, std::int64_t row, const Number& number) {
  std::vector<double> numbers;
  for (std::int64_t k = a.host.offsets[row]; k < a.host.offsets[row + 1]; ++k) numbers.push_back(number(k));
  return numbers;
}

TEST(Softmax, AndItsGradient) {
  for (int seed = 0; seed < 32; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Graph a(random_pattern(random), random);
    const DataType type = kRealTypes[seed % 4];
    const std::int64_t batch = random.pick({1, 3});
    Cells scores = random_cells(batch, a.host.nnz(), 1, Values::fractions, type, random);
    const double shift = random.pick({0, -1000, 1000});
    for (double& score : scores.numbers) score = rounded_to(type, 4 * score + shift);
    const Cells gradient = random_cells(batch, a.host.nnz(), 1, Values::fractions, type, random);
    const Batch device_scores(scores, type, random_storage(random));
    const Batch device_gradient(gradient, type, random_storage(random));
    const Batch result(scores, type, random_storage(random));
    const Batch of_scores(scores, random.pick({type, sum_type(type)}), random_storage(random));
    softmax(context(), a.view, device_scores.view(), result.view());
    softmax_backward(context(), a.view, result.view(), device_gradient.view(), of_scores.view());

    const Cells found = result.read();
    Cells expected = scores;
    Cells expected_gradient = scores;
    for (std::int64_t b = 0; b < batch; ++b) {
      for (std::int64_t row = 0; row < a.host.rows; ++row) {
        const auto of = [&](const Cells& cells) {
          return along_row(a, row, [&](std::int64_t k) { return cells.at(b, a.positions[k]); });
        };
        const std::vector<double> weights = softmax_of(of(scores));
        const std::vector<double> slopes = softmax_gradient(of(found), of(gradient));
        for (std::int64_t k = 0; k < a.host.length(row); ++k) {
          expected.at(b, a.positions[a.host.offsets[row] + k]) = weights[k];
          expected_gradient.at(b, a.positions[a.host.offsets[row] + k]) = slopes[k];
        }
      }
    }
    const double slack = 8 * unit_roundoff(sum_type(type));
    expect_close(found, expected, type, slack);
    expect_close(of_scores.read(), expected_gradient, of_scores.view().type, slack);
  }
}

TEST(Softmax, MinusInfinityWeighsNothingAndNanSpreads) {
  Random random(0);
  const Graph a(with_row_lengths({400, 2, 2}, 5, Order::scrambled, random), random);
  Cells scores(1, 404, 1, -kInfinity);
  Cells expected(1, 404, 1);
  scores.at(0, a.positions[398]) = scores.at(0, a.positions[399]) = -5000;
  expected.at(0, a.positions[398]) = expected.at(0, a.positions[399]) = 0.5;
  scores.at(0, a.positions[402]) = NAN;
  scores.at(0, a.positions[403]) = 1;
  for (int k = 400; k < 404; ++k) expected.at(0, a.positions[k]) = NAN;
  for (const DataType type : kRealTypes) {
    const Batch input(scores, type);
    const Batch result(scores, type);
    softmax(context(), a.view, input.view(), result.view());
    expect_close(result.read(), expected, type);
  }
}

struct Operands {
  Cells q;
  Cells k;
  Cells v;
  Cells result;
};

/// The result, and the gradients of the inputs. `given.result` is the result's gradient.
Operands attend_by_definition(const Graph& a, const Operands& given, double scale) {
  const auto zeros = [](const Cells& like) { return Cells(like.batch, like.rows, like.cols); };
  Operands found{zeros(given.q), zeros(given.k), zeros(given.v), zeros(given.result)};
  for (std::int64_t h = 0; h < given.q.batch; ++h) {
    for (std::int64_t row = 0; row < a.host.rows; ++row) {
      const auto dots = [&](const Cells& own, const Cells& other, double factor) {
        return along_row(a, row, [&](std::int64_t k) {
          double dot = 0;
          for (std::int64_t j = 0; j < own.cols; ++j)
            dot += own.at(h, row, j) * other.at(h, a.host.columns[k], j);
          return factor * dot;
        });
      };
      const std::vector<double> weights = softmax_of(dots(given.q, given.k, scale));
      const std::vector<double> slopes = softmax_gradient(weights, dots(given.result, given.v, scale));
      for (std::int64_t k = 0; k < a.host.length(row); ++k) {
        const std::int64_t column = a.host.columns[a.host.offsets[row] + k];
        for (std::int64_t j = 0; j < given.v.cols; ++j) {
          found.result.at(h, row, j) += weights[k] * given.v.at(h, column, j);
          found.v.at(h, column, j) += weights[k] * given.result.at(h, row, j);
        }
        for (std::int64_t j = 0; j < given.q.cols; ++j) {
          found.q.at(h, row, j) += slopes[k] * given.k.at(h, column, j);
          found.k.at(h, column, j) += slopes[k] * given.q.at(h, row, j);
        }
      }
    }
  }
  return found;
}

struct Heads {
  std::int64_t count;
  std::int64_t key_width;
  std::int64_t value_width;
};

Operands random_operands(const Graph& a, const Heads& heads, DataType type, Random& random) {
  const auto input = [&](std::int64_t rows, std::int64_t cols) {
    return random_cells(heads.count, rows, cols, Values::fractions, type, random);
  };
  return {input(a.host.rows, heads.key_width), input(a.host.cols, heads.key_width),
          input(a.host.cols, heads.value_width), input(a.host.rows, heads.value_width)};
}

void expect_as_defined(const Graph& a, const Operands& given, DataType type, Random& random) {
  std::vector<Batch> inputs;
  std::vector<Batch> outputs;
  for (const Cells* cells : {&given.q, &given.k, &given.v, &given.result}) {
    inputs.emplace_back(*cells, type, random_storage(random));
    outputs.emplace_back(*cells, random.pick({type, sum_type(type)}), random_storage(random));
  }
  const AttentionInputs operands{inputs[0].view(), inputs[1].view(), inputs[2].view(), 0.5};
  attention(context(), a.view, operands, outputs[3].view());
  attention_backward(context(), a.view, a.transposed.view, operands, inputs[3].view(),
                     {outputs[0].view(), outputs[1].view(), outputs[2].view()});

  const Operands expected = attend_by_definition(a, given, operands.scale);
  const Batch* output = outputs.data();
  for (const Cells* cells : {&expected.q, &expected.k, &expected.v, &expected.result}) {
    expect_close(output->read(), *cells, output->view().type, 4000 * unit_roundoff(sum_type(type)));
    ++output;
  }
}

TEST(Attention, AndItsGradients) {
  for (int seed = 0; seed < 56; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Graph a(random_pattern(random), random);
    const DataType type = kRealTypes[seed % 4];
    Heads heads{random.pick({1, 2, 3, 4}), random.pick({0, 1, 5, 16, 32}), 0};
    heads.value_width = random.pick({heads.key_width, heads.key_width, std::int64_t{3}, std::int64_t{24}});
    // Wider than a warp's vectors, and then each width that a GPU's tensor cores take.
    if (seed < 4) heads = {1, 270, seed % 2 == 0 ? 270 : 3};
    if (seed >= 40) heads.key_width = heads.value_width = 32 << (seed - 40) / 4;
    expect_as_defined(a, random_operands(a, heads, type, random), type, random);
  }
}

TEST(Attention, RisingScoresDoNotOverflow) {
  constexpr std::int64_t kKeys = 120;
  Random random(1);
  const Graph a(with_row_lengths({kKeys, 3, kKeys}, kKeys, Order::sorted, random), random);
  for (const DataType type : kRealTypes) {
    Operands given = random_operands(a, {2, 32, 32}, type, random);
    for (std::int64_t row = 0; row < a.host.rows; ++row) given.q.at(0, row, 0) = 2;
    for (std::int64_t key = 0; key < kKeys; ++key)
      given.k.at(0, key, 0) = static_cast<double>(key - kKeys + 1);
    expect_as_defined(a, given, type, random);
  }
}

TEST(Attention, NanStaysInItsHeadAndItsRows) {
  Random random(2);
  const Graph a(with_row_lengths(uniform_lengths(40, 0, 6, random), 30, Order::scrambled, random), random);
  for (const DataType type : kRealTypes) {
    for (const std::int64_t width : {24, 32}) {
      Operands given = random_operands(a, {4, width, width}, type, random);
      given.k.at(1, a.host.columns.front(), width - 1) = given.v.at(2, a.host.columns.back(), 0) = NAN;
      expect_as_defined(a, given, type, random);
    }
  }
}

}  // namespace
}  // namespace gossamer::test
