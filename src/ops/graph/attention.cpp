#include "kernels/attention.hpp"

#include <fmt/core.h>

#include "gossamer/error.hpp"
#include "ops/dispatch.hpp"
#include "ops/graph/operands.hpp"

namespace gossamer {
namespace detail {
namespace {

AttentionInputs checked_inputs(const Context& context, const CsrPattern& a, const AttentionInputs& inputs,
                               std::int64_t heads) {
  const auto& [q, k, v, scale] = inputs;
  constexpr std::int64_t kMaxHeads = (1 << 27) - 1;
  if (heads > kMaxHeads)
    throw InvalidArgument(fmt::format("there are {} heads; the limit is 2^27 - 1", heads));
  check_real(q.type, "Q");
  check_same_type(q.type, "Q", k.type, "K");
  check_same_type(q.type, "Q", v.type, "V");
  return {checked_input(context, q, {a.rows, q.cols}, heads, "Q"),
          checked_input(context, k, {a.cols, q.cols}, heads, "K"),
          checked_input(context, v, {a.cols, v.cols}, heads, "V"), scale};
}

void check_result(const Context& context, const BatchOutput& y, Shape shape, DataType operands,
                  std::int64_t heads, std::string_view name) {
  check_goes_with(y.type, operands, name);
  check_output(context, y, shape, heads, name);
}

struct PackedInputs {
  PackedInputs(const Context& context, const AttentionInputs& inputs)
      : q(context, inputs.q), k(context, inputs.k), v(context, inputs.v), scale(inputs.scale) {}

  AttentionInputs view() const { return {q.view(), k.view(), v.view(), scale}; }

  PackedBatch q;
  PackedBatch k;
  PackedBatch v;
  double scale;
};

}  // namespace
}  // namespace detail

void attention(const Context& context, const CsrPattern& a, const AttentionInputs& inputs,
               const BatchOutput& result) {
  using namespace detail;
  check_pattern(context, a);
  const AttentionInputs checked = checked_inputs(context, a, inputs, result.batch);
  check_result(context, result, {a.rows, inputs.v.cols}, inputs.q.type, result.batch, "the result");
  if (is_empty(result) || a.nnz == 0) return fill(context, result);
  const PackedInputs packed(context, checked);
  dispatch(context, [&](const auto& executor) { attend(executor, a, packed.view(), result); });
}

void attention_backward(const Context& context, const CsrPattern& a, const CsrPattern& transposed,
                        const AttentionInputs& inputs, const BatchInput& result_gradient,
                        const AttentionGradients& gradients) {
  using namespace detail;
  const std::int64_t heads = gradients.q.batch;
  const DataType type = inputs.q.type;
  check_transposed(context, a, transposed);
  const AttentionInputs checked = checked_inputs(context, a, inputs, heads);
  check_same_type(type, "Q", result_gradient.type, "the result's gradient");
  const BatchInput gradient =
      checked_input(context, result_gradient, {a.rows, inputs.v.cols}, heads, "the result's gradient");
  check_result(context, gradients.q, {a.rows, inputs.q.cols}, type, heads, "the gradient of Q");
  check_result(context, gradients.k, {a.cols, inputs.q.cols}, type, heads, "the gradient of K");
  check_result(context, gradients.v, {a.cols, inputs.v.cols}, type, heads, "the gradient of V");
  if (a.nnz == 0 || is_empty(gradients.v)) {
    for (const BatchOutput& each : {gradients.q, gradients.k, gradients.v}) fill(context, each);
    return;
  }
  const PackedInputs packed(context, checked);
  const PackedBatch packed_gradient(context, gradient);
  dispatch(context, [&](const auto& executor) {
    attend_backward(executor, a, transposed, packed.view(), packed_gradient.view(), gradients);
  });
}

}  // namespace gossamer
