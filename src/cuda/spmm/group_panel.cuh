// How a thread group covers its columns of B.
#pragma once

#include "cuda/spmm/fragment.cuh"
#include "cuda/spmm/tuning.hpp"

namespace gossamer::cuda {

/// A lane takes 16 bytes of a row, an element at a time or as a vector, or else two vectors. Half as many
/// lanes do for rows of up to half a cache line.
enum class GroupPanel : std::uint8_t { elements, half, narrow, wide };

constexpr int lanes_for(GroupPanel panel) {
  return panel == GroupPanel::half ? kGroupLanes / 2 : kGroupLanes;
}

constexpr int fragment_bytes(GroupPanel panel) {
  return panel == GroupPanel::wide ? 2 * kVectorBytes : kVectorBytes;
}

/// For rows of whole vectors.
constexpr GroupPanel panel_for(std::int64_t row_bytes) {
  if (row_bytes > kLineBytes) return GroupPanel::wide;
  return row_bytes > kLineBytes / 2 ? GroupPanel::narrow : GroupPanel::half;
}

/// As many threads as an SM has registers for, with their sums and a batch of loads.
constexpr int group_threads(GroupPanel panel, bool has_supernodes, bool is_lean) {
  if (panel == GroupPanel::elements) return has_supernodes ? (is_lean ? 640 : 512) : 768;
  if (panel != GroupPanel::wide) return has_supernodes ? (is_lean ? 896 : 640) : 1024;
  return has_supernodes ? (is_lean ? 640 : 512) : (is_lean ? 768 : 640);
}

/// The same with two batches.
template <class V>
inline constexpr int kTwoBatchThreads = sizeof(V) == 4 ? 896 : 768;

}  // namespace gossamer::cuda
