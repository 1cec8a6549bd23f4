// The worker threads that help one calling thread.
//
// OpenMP ends a region with a barrier, so on a busy machine every call would wait until each worker had had
// its time on a core. Here a worker joins a job only while it is open, and the caller waits only for those
// that joined.
#pragma once

#include <chrono>

namespace gossamer::detail {

using Clock = std::chrono::steady_clock;

/// A delay this long is another thread's time slice, and no interrupt or page fault.
inline constexpr std::chrono::microseconds kLostTimeSlice{500};

/// Whether a caller that worked, and then waited for the others, seems to have waited for one without a core.
constexpr bool is_stall(Clock::duration waited, Clock::duration worked) {
  return waited > kLostTimeSlice && waited > 4 * worked;
}

/// What the threads of a team run. No method may throw.
class Job {
 public:
  /// Does tasks until none is left. `thread` is 0 for the caller, who may well be the only one.
  virtual void work(int thread) noexcept = 0;
  /// Called now and then while the caller waits for the workers' last tasks.
  virtual void while_waiting() noexcept = 0;

 protected:
  ~Job() = default;
};

/// Runs the job on the calling thread and on up to threads - 1 of its workers.
void run_in_team(int threads, Job& job);

/// How many of the calling thread's workers lately had to share their cores, or would have to now, and so
/// stay out of short jobs.
int resting_workers(int threads);

}  // namespace gossamer::detail
