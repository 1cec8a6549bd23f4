// The operations of graph networks, with their derivatives. Types and batches are as in mixed.hpp, without
// int8. A derivative for the dense operand gathers through the transposed pattern, so nothing is added
// atomically and every result is bitwise reproducible. Duplicates count as separate entries.
#pragma once

#include "gossamer/mixed.hpp"

namespace gossamer {

/// The pattern with an entry for each edge, in the row of its target and the column of its source. `edges` is
/// int32 or int64, with the sources in row 0 and the targets in row 1. The pattern takes its values in the
/// order of the edges, and has int32 indices if they fit. A node outside the shape is InvalidArgument. It
/// waits for the device.
OwnedPattern pattern_from_edges(const Context& context, std::int64_t rows, std::int64_t cols,
                                const BatchInput& edges);

/// How the products along a row are combined. A row without entries gives 0, and NaN wins a max or a min.
enum class Aggregation { sum, mean, max, min };

/// Y(i, j) = the aggregation of values[k] * X(column of k, j) over the entries k of row i.
/// For max and min, `chosen` may be given: it is int32, has Y's shape, and gets the position of the value of
/// the first entry that won, or -1. The pattern must then have fewer than 2^31 entries.
void aggregate(const Context& context, const CsrPattern& a, const BatchInput& values, const BatchInput& x,
               Aggregation how, const BatchOutput& y, const BatchOutput& chosen = {});

/// One call of aggregate(), as its derivatives need it. `chosen` is needed for max and min alone.
struct Aggregated {
  CsrPattern pattern;
  Aggregation how = Aggregation::sum;
  BatchInput chosen;
};

/// aggregate() with its choices held fixed. That is linear in the values and in X, so it gives tangents.
void aggregate_again(const Context& context, const Aggregated& call, const BatchInput& values,
                     const BatchInput& x, const BatchOutput& y);

/// The gradient of X from that of Y. `transposed` is the transposed_pattern() of the call's pattern.
void aggregate_backward(const Context& context, const Aggregated& call, const CsrPattern& transposed,
                        const BatchInput& values, const BatchInput& y_gradient,
                        const BatchOutput& x_gradient);

/// The gradient of the values from that of Y, for each member of the batch.
void aggregate_backward_values(const Context& context, const Aggregated& call, const BatchInput& y_gradient,
                               const BatchInput& x, const BatchOutput& values_gradient);

/// The softmax of the values of each row's entries.
void softmax(const Context& context, const CsrPattern& a, const BatchInput& values,
             const BatchOutput& result);

/// The gradient of softmax()'s values from its result and that result's gradient, which have one type.
void softmax_backward(const Context& context, const CsrPattern& a, const BatchInput& result,
                      const BatchInput& result_gradient, const BatchOutput& values_gradient);

/// The members of a batch are the heads. Q has a row for each row of the pattern, and K and V have one for
/// each of its columns. All have one type, and Q and K have one width.
struct AttentionInputs {
  BatchInput q;
  BatchInput k;
  BatchInput v;
  /// What Q K^T is multiplied by. The usual choice is 1 / sqrt(the width of Q).
  double scale = 1;
};

struct AttentionGradients {
  BatchOutput q;
  BatchOutput k;
  BatchOutput v;
};

/// softmax(scale Q K^T) V, where each row attends only to its entries. It stores nothing for each entry. A
/// row without entries gives 0.
void attention(const Context& context, const CsrPattern& a, const AttentionInputs& inputs,
               const BatchOutput& result);

/// It computes the weights again, and so needs nothing from the forward call.
void attention_backward(const Context& context, const CsrPattern& a, const CsrPattern& transposed,
                        const AttentionInputs& inputs, const BatchInput& result_gradient,
                        const AttentionGradients& gradients);

}  // namespace gossamer
