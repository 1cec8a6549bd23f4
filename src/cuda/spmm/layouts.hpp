// Runs a chosen kernel, with B and C in the layouts that it needs.
#pragma once

#include <string_view>

#include "cuda/runtime/executor.hpp"
#include "kernels/analysis.hpp"

namespace gossamer::cuda {

struct SpmmChoice {
  std::string_view kernel;
  /// Then row_groups runs instead if the device finds a quick order.
  bool seeks_order;
};

/// A is not transposed, and B has at most kWidestSlab columns.
template <class T, class I>
void multiply_slab(const Executor& executor, const SpmmChoice& choice, const SparseOperand<T, I>& a,
                   const Analysis* analysis, const DenseView<const T>& b, const DenseView<T>& c,
                   const Scaling<T>& scaling);

}  // namespace gossamer::cuda
