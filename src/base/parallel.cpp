#include "base/parallel.hpp"

#include <omp.h>

#include <atomic>
#include <exception>
#include <utility>
#include <vector>

#include "base/thread_team.hpp"

namespace gossamer::detail {
namespace {

constexpr std::int64_t kMinParallelWork = 16384;
constexpr std::int64_t kMinWorkPerThread = 4096;
// Less is over before a resting worker would join.
constexpr std::int64_t kMinCrowdedWorkPerThread = 1 << 21;
// A job that shares its cores also delays their other threads by some time slices, as in the next BLAS call.
constexpr std::int64_t kMinCrowdedWork = 1 << 24;

/// The failure flag of the parallel job that this thread works on, if any.
thread_local const std::atomic<bool>* current_job_failed = nullptr;

/// Ends a task after another one has failed.
struct Abandoned : std::exception {};

void abandon_if_failed() {
  if (current_job_failed->load(std::memory_order_relaxed)) throw Abandoned();
}

class TaskJob final : public Job {
 public:
  TaskJob(int threads, std::int64_t tasks, TaskFunction function, const void* closure)
      : shares_(threads), function_(function), closure_(closure) {
    for (int thread = 0; thread < threads; ++thread) {
      const Range range = part_of(tasks, threads, thread);
      shares_[thread].next.store(range.begin, std::memory_order_relaxed);
      shares_[thread].end = range.end;
    }
  }

  void work(int thread) noexcept override {
    in_job([&] {
      if (thread == 0) return take_tasks(thread);
      const InterruptScope scope(abandon_if_failed);
      take_tasks(thread);
    });
  }

  void while_waiting() noexcept override {
    if (!failed_) in_job(poll_interrupt);
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  /// The tasks that one thread does unless another runs out first. Repeated calls thus find their data in
  /// the same core's cache, and in the memory that this core touched first.
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };

  template <class Work>
  void in_job(const Work& work) noexcept {
    current_job_failed = &failed_;
    try {
      work();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    current_job_failed = nullptr;
  }

  void take_tasks(int thread) {
    for (std::size_t k = 0; k < shares_.size(); ++k) {
      Share& share = shares_[(thread + k) % shares_.size()];
      while (share.next.load(std::memory_order_relaxed) < share.end && !failed_) {
        poll_interrupt();
        const std::int64_t task = share.next++;
        if (task < share.end) function_(closure_, task, thread);
      }
    }
  }

  std::vector<Share> shares_;
  TaskFunction function_;
  const void* closure_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

int threads_for(const Executor& executor, std::int64_t work) {
  if (work < kMinParallelWork || current_job_failed != nullptr || omp_in_parallel() != 0) return 1;
  const int threads = executor.threads();
  // All or one, so that repeated calls give each thread the same share.
  const bool is_alone = resting_workers(threads) >= threads - 1;
  if (is_alone && work < kMinCrowdedWork) return 1;
  return work >= (is_alone ? kMinCrowdedWorkPerThread : kMinWorkPerThread) * threads ? threads : 1;
}

void run_tasks(int threads, std::int64_t tasks, TaskFunction function, const void* closure) {
  const DefaultArithmetic arithmetic;
  if (threads <= 1 || tasks <= 1 || current_job_failed != nullptr) {
    for (std::int64_t task = 0; task < tasks; ++task) {
      poll_interrupt();
      function(closure, task, 0);
    }
    return;
  }
  TaskJob job(threads, tasks, function, closure);
  run_in_team(threads, job);
  job.rethrow_failure();
}

}  // namespace gossamer::detail
