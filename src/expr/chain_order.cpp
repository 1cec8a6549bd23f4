#include "expr/chain_order.hpp"

#include <algorithm>
#include <cmath>

namespace gossamer::expr {

ChainCost product_cost(const ChainCost& left, const ChainCost& right) {
  // A few long rows make a sparse product far dearer than the estimate, which its weight allows for.
  constexpr double kSparseTermCost = 16;
  constexpr double kDenseTermCost = 0.25;
  const FactorSize& a = left.size;
  const FactorSize& b = right.size;
  const double terms = a.entries * b.entries / std::max(a.cols, 1.0);
  const double cells = a.rows * b.cols;
  const bool sparse = a.sparse && b.sparse;
  const double entries = sparse ? -cells * std::expm1(-terms / std::max(cells, 1.0)) : cells;
  const double term_cost = sparse ? kSparseTermCost : a.sparse || b.sparse ? 1 : kDenseTermCost;
  const double read = (a.stored ? a.entries : 0) + (b.stored ? b.entries : 0);
  const double offsets = sparse ? std::min(a.rows, b.cols) : 0;
  return {{a.rows, b.cols, entries, sparse},
          left.cost + right.cost + term_cost * terms + read + entries + offsets};
}

ChainOrder::ChainOrder(const std::vector<FactorSize>& factors)
    : count_(factors.size()), best_(count_ * count_), splits_(count_ * count_) {
  // The whole search takes the cube of the length, so a longer chain grows only by a factor at either end.
  constexpr std::size_t kMaxSearchedFactors = 100;
  for (std::size_t k = 0; k < count_; ++k) best_[place(k, k + 1)] = {factors[k]};
  for (std::size_t length = 2; length <= count_; ++length) {
    for (std::size_t begin = 0, end = length; end <= count_; ++begin, ++end) {
      ChainCost& best = best_[place(begin, end)];
      const std::size_t stride = count_ <= kMaxSearchedFactors || length == 2 ? 1 : length - 2;
      for (std::size_t middle = begin + 1; middle < end; middle += stride) {
        const ChainCost found = product_cost(best_[place(begin, middle)], best_[place(middle, end)]);
        if (middle > begin + 1 && found.cost > best.cost) continue;
        best = found;
        splits_[place(begin, end)] = middle;
      }
    }
  }
}

}  // namespace gossamer::expr
