// What the Krylov methods need of a back end: fused passes over vectors, and batches of iterations.
#pragma once

#include <functional>

#include "kernels/backends.hpp"
#include "portable/krylov/cg.hpp"

namespace gossamer::detail {

/// Where the parts of a pass leave their sums. One pass uses it at a time, and one without sums needs none.
struct Reduction {
  static constexpr int kMaxParts = 1024;
  static constexpr std::size_t kBytes = sizeof(Complex<double>) * kMaxParts * portable::kMaxPassSums;

  void* partial_sums = nullptr;
  /// Zero between passes.
  unsigned* arrivals = nullptr;
};

struct KrylovTuning {
  /// Work is queued, so that looking at its progress costs a wait. Only then are there graphs and resident
  /// kernels.
  bool is_queued;
  /// Up to this many rows, the launches of an iteration take as long as its work.
  std::int64_t max_graph_rows;
  /// Up to this many entries, an iteration costs so little that several hundred are cheaper than multigrid. A
  /// resident kernel is then the fastest.
  std::int64_t max_small_entries;
};

}  // namespace gossamer::detail

// clang-format off
GOSSAMER_DECLARE_KERNELS(

using detail::Reduction;

/// Runs a pass of portable/krylov/pass.hpp on `count` elements, which may be none. The order of its sums
/// depends on the count and the processor model alone.
template <class Pass>
void run_pass(const Executor& executor, std::int64_t count, const Pass& pass, const Reduction& reduction);

detail::KrylovTuning krylov_tuning(const Executor& executor);

)
// clang-format on

namespace gossamer::cuda {

/// Records what `work` queues on the context that it is given. Each call of the result queues that on
/// `context`, whose executor this is.
std::function<void()> record_graph(const Executor& executor, const Context& context,
                                   const std::function<void(const Context&)>& work);

/// A row with more entries than this would keep all of resident_cg() waiting.
std::int64_t longest_resident_row(const Executor& executor, std::int64_t rows, std::int64_t nnz);

/// Up to `iterations` whole iterations of CG in one kernel. A is not transposed, and has at least one row.
template <class T, class I>
void resident_cg(const Executor& executor, const SparseOperand<T, I>& a,
                 const portable::CgVectors<OnDevice<T>>& vectors, const Reduction& reduction, int iterations);

}  // namespace gossamer::cuda
