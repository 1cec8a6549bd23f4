#pragma once

#include <algorithm>
#include <cstdint>

#include "base/pattern.hpp"

namespace gossamer::cuda {

/// The length of parts of `items` that gives each of `blocks` blocks equally many, and as few as possible.
inline int even_share(std::int64_t items, std::int64_t blocks, int shortest, int longest) {
  const std::int64_t parts = ceil_div(items, blocks * longest) * blocks;
  return static_cast<int>(std::max<std::int64_t>(ceil_div(items, parts), shortest));
}

}  // namespace gossamer::cuda
