// Iterates a method until its test stops. The test runs on the device, and later iterations then change
// nothing, so how many are queued between two looks from the host affects the time alone.
#pragma once

#include <functional>

#include "gossamer/krylov.hpp"
#include "ops/krylov/workspace.hpp"

namespace gossamer::detail {

struct LoopBody {
  std::int64_t rows = 0;
  /// Queues one iteration on the context that it is given.
  std::function<void(const Context&)> one;
  /// False if an iteration calls the user's own code, which should not be called after the test has stopped.
  bool may_run_ahead = false;
  /// Whether `one` always queues the same work, and never waits.
  bool capturable = false;
  /// Whether an iteration applies a preconditioner that may launch many kernels.
  bool is_long = false;
  /// If given, queues up to that many iterations as one kernel.
  std::function<void(int)> resident = nullptr;
  bool prefers_resident = false;
};

class Loop {
 public:
  /// The estimates go to `history`, if the monitor asks for them.
  Loop(Workspace& workspace, LoopBody body, const Monitor& monitor, std::vector<double>& history);

  /// Continues from `progress`, which the workspace holds too, up to the iteration with this number.
  portable::Progress run(portable::Progress progress, std::int64_t last_iteration);

 private:
  void queue(std::int64_t count);
  void report(const portable::Progress& before, const portable::Progress& after);
  std::int64_t next_batch(const portable::Progress& before, const portable::Progress& after,
                          double seconds) const;

  Workspace& workspace_;
  LoopBody body_;
  const Monitor& monitor_;
  std::vector<double>& history_;
  std::string_view kernel_;
  /// Iterations between looks: always 1 where a look is free or each iteration is watched.
  std::int64_t batch_ = 1;
  bool batches_ = false;
  std::int64_t queued_ = 0;
  std::function<void()> graph_;
};

}  // namespace gossamer::detail
