// The grid of a kernel whose blocks stay on their SMs. A block has one column panel of B, and is dealt its
// rows of A round-robin with the panel's other blocks.
#pragma once

#include "cuda/common/divisor.hpp"
#include "cuda/spmm/group_sums.cuh"
#include "cuda/spmm/kernels.hpp"

namespace gossamer::cuda {

/// Blocks come in this order: the panels that run side by side, the blocks that share a panel, further waves
/// of those, and the next panels.
class PanelGrid {
 public:
  struct Place {
    int panel;
    int sharer;
    int wave;
  };

  PanelGrid(std::int64_t panels, std::int64_t max_panels_at_once, std::int64_t resident_blocks)
      : panels_(static_cast<int>(panels)),
        panels_at_once_(greatest_divisor(panels, max_panels_at_once)),
        sharers_(std::max<std::int64_t>(resident_blocks / panels_at_once_.value, 1)) {}

  /// For a kernel whose blocks can take only so many windows each.
  void add_waves(std::int64_t windows, int max_block_windows) {
    waves_ = Divisor(ceil_div(windows, sharers_.value * max_block_windows));
  }

  __host__ __device__ int sharers() const { return static_cast<int>(sharers_.value); }
  std::int64_t blocks() const { return panels_ * sharers_.value * waves_.value; }

  __device__ Place place() const {
    auto rest = static_cast<int>(blockIdx.x);
    const auto next_digit = [&](const Divisor& base) {
      const int number = rest;
      rest = divide(number, base);
      return number - rest * static_cast<int>(base.value);
    };
    const int panel_in_set = next_digit(panels_at_once_);
    const int sharer = next_digit(sharers_);
    const int wave = next_digit(waves_);
    return {rest * static_cast<int>(panels_at_once_.value) + panel_in_set, sharer, wave};
  }

 private:
  static std::int64_t greatest_divisor(std::int64_t number, std::int64_t most) {
    while (number % most != 0) --most;
    return most;
  }

  int panels_;
  Divisor panels_at_once_;
  Divisor sharers_;
  Divisor waves_{1};
};

template <class V>
std::int64_t panels_across(std::int64_t width, GroupPanel panel) {
  return ceil_div(width * std::int64_t{sizeof(V)}, lanes_for(panel) * fragment_bytes(panel));
}

/// Calls run.operator()<panel>(), where `panel` is one of kPanels.
template <GroupPanel... kPanels, class Run>
void with_panel(GroupPanel panel, const Run& run) {
  ((panel == kPanels ? run.template operator()<kPanels>() : void()), ...);
}

}  // namespace gossamer::cuda
