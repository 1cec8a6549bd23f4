#include "ops/krylov/loop.hpp"

#include <chrono>

#include "base/kernel_choice.hpp"

namespace gossamer::detail {
namespace {

using portable::kMaxIterationsPerLook;
using portable::Progress;

constexpr std::int64_t kFirstBatch = 4;
constexpr std::int64_t kShortIterationsPerGraph = 4;
// A look leaves the GPU idle for about a tenth of the first. The second bounds the wait for Ctrl-C.
constexpr double kShortestBatchSeconds = 150e-6;
constexpr double kLongestBatchSeconds = 50e-3;

std::function<void()> record(const Context& context, const std::function<void(const Context&)>& work) {
  return dispatch(context, [&](const auto& executor) -> std::function<void()> {
    if constexpr (requires { record_graph(executor, context, work); }) {
      return record_graph(executor, context, work);
    } else {
      return nullptr;
    }
  });
}

}  // namespace

Loop::Loop(Workspace& workspace, LoopBody body, const Monitor& monitor, std::vector<double>& history)
    : workspace_(workspace), body_(std::move(body)), monitor_(monitor), history_(history) {
  const KrylovTuning tuning = krylov_tuning(workspace.context());
  kernel_ = choose_kernel(
      workspace.context().executor(), "krylov",
      {{"resident", static_cast<bool>(body_.resident), body_.prefers_resident,
        "the whole system stays in the cache, where a launch would cost more than its work"},
       {"graph", tuning.is_queued && body_.capturable, body_.is_long || body_.rows <= tuning.max_graph_rows,
        "launching an iteration's kernels one by one would take longer than running them"},
       {"single_passes", true, true, "no graph or resident kernel would be both possible and faster"}});
  batches_ = tuning.is_queued && !monitor.on_iteration && body_.may_run_ahead;
  if (batches_) batch_ = kernel_ == "resident" ? kMaxIterationsPerLook : kFirstBatch;
}

Progress Loop::run(Progress progress, std::int64_t last_iteration) {
  while (progress.running && progress.iterations < last_iteration) {
    poll_interrupt();
    const auto start = std::chrono::steady_clock::now();
    queue(std::min(batch_, last_iteration - progress.iterations));
    const Progress before = std::exchange(progress, workspace_.read_state<Progress>());
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    report(before, progress);
    if (batches_ && kernel_ != "resident")
      batch_ = progress.running ? next_batch(before, progress, elapsed.count()) : kFirstBatch;
  }
  return progress;
}

void Loop::queue(std::int64_t count) {
  if (kernel_ == "resident") return body_.resident(static_cast<int>(count));
  const Context& context = workspace_.context();
  const std::int64_t per_graph = body_.is_long || !batches_ ? 1 : kShortIterationsPerGraph;
  queued_ += count;
  for (; graph_ && count >= per_graph; count -= per_graph) graph_();
  for (; count > 0; --count) body_.one(context);
  // The recording is made while the GPU is busy, and only for a solve that outlasts its first batch.
  if (kernel_ == "graph" && !graph_ && queued_ > kFirstBatch) {
    graph_ = record(context, [&](const Context& recording) {
      for (std::int64_t iteration = 0; iteration < per_graph; ++iteration) body_.one(recording);
    });
  }
}

void Loop::report(const Progress& before, const Progress& after) {
  const std::int64_t count = after.iterations - before.iterations;
  if (count == 0) return;
  if (monitor_.history && count == 1) history_.push_back(after.residual);
  if (monitor_.history && count > 1) {
    using Ring = std::array<double, kMaxIterationsPerLook>;
    const Ring ring =
        workspace_.context().executor().read(reinterpret_cast<const Ring*>(workspace_.history()));
    for (std::int64_t iteration = before.iterations; iteration < after.iterations; ++iteration)
      history_.push_back(ring[iteration % kMaxIterationsPerLook]);
  }
  if (monitor_.on_iteration) monitor_.on_iteration(after.iterations, after.residual);
  if (monitor_.on_progress) monitor_.on_progress(after.iterations, after.residual);
}

std::int64_t Loop::next_batch(const Progress& before, const Progress& after, double seconds) const {
  const auto done = static_cast<double>(after.iterations - before.iterations);
  const double iterations_per_second = done / std::max(seconds, 1e-6);
  double wanted =
      std::min(kLongestBatchSeconds * iterations_per_second, 2 * static_cast<double>(after.iterations));
  // Products still run in the iterations that are queued in vain, so it aims well short of the likely end.
  if (after.residual < before.residual && after.target > 0) {
    const double rate = std::log(before.residual / after.residual) / done;
    wanted = std::min(wanted, 0.6 * std::log(after.residual / after.target) / rate);
  }
  wanted = std::clamp(std::max(wanted, kShortestBatchSeconds * iterations_per_second), 1.0,
                      1.0 * kMaxIterationsPerLook);
  const auto count = static_cast<std::int64_t>(wanted);
  return count > kShortIterationsPerGraph && !body_.is_long ? count - count % kShortIterationsPerGraph
                                                            : count;
}

}  // namespace gossamer::detail
