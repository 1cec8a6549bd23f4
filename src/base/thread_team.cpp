#include "base/thread_team.hpp"

#include <linux/futex.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/call_scope.hpp"
#include "base/openmp_team.hpp"

namespace gossamer::detail {
namespace {

using namespace std::chrono_literals;

// Waking a sleeping worker takes as long as a small product, so one stays awake this long for the next job.
constexpr auto kAwakeBetweenJobs = 2ms;
constexpr auto kTimeToWake = 50us;
// A worker offers its core this often between jobs. So it loses the core there, and not inside a task.
constexpr auto kBetweenYields = 20us;
// A worker that has lost its core rests for some multiple of the time lost, which bounds the losses' share.
constexpr int kFirstRestFactor = 1;
constexpr int kLastRestFactor = 64;
constexpr auto kLongestRest = 500ms;
// What took the core may soon be gone, as OpenMP's spinning threads are, so a resting worker looks this
// often.
constexpr auto kBetweenLooks = 1ms;
// A resting worker still joins a job that has lasted this long, since a time slice then counts for little.
constexpr auto kLongJob = 5ms;
// A caller that sleeps may lose its own core, so it first spins for about as long as a time slice lasts.
constexpr auto kLongestSpin = 3ms;
constexpr auto kBetweenPolls = 20ms;

using Word = std::atomic<std::uint32_t>;

// Not std::atomic::wait, which has no timeout, and yields the core before it sleeps.
void sleep_while(Word& word, std::uint32_t value, const timespec* timeout = nullptr) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, timeout, nullptr, 0);
}

void wake_all(Word& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT32_MAX, nullptr, nullptr, 0);
}

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Under OMP_PROC_BIND the caller is bound to one place, and new threads would inherit that.
void bind_to_place(int callers_place, int thread) {
  if (callers_place < 0) return;
  const int place = (callers_place + thread) % omp_get_num_places();
  std::vector<int> processors(omp_get_place_num_procs(place));
  omp_get_place_proc_ids(place, processors.data());
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int processor : processors) CPU_SET(processor, &set);
  sched_setaffinity(0, sizeof(set), &set);
}

/// Whether the system has no more threads that want a core, this one included, than this one may use cores.
bool has_core_for_each_thread() {
  std::string load;
  int runnable = 0;
  std::ifstream file("/proc/loadavg");
  return file >> load >> load >> load >> runnable && runnable <= omp_get_num_procs();
}

class Team : public std::enable_shared_from_this<Team> {
 public:
  /// Returns whether most workers stayed away though they had time to come.
  bool run(int threads, Job& job) {
    hire(threads - 1);
    job_ = &job;
    threads_ = threads;
    const auto start = Clock::now();
    job_start_.store(start, std::memory_order_relaxed);
    joined_.store(0, std::memory_order_relaxed);
    members_ = kOpen;
    announce();
    job.work(0);
    if (members_.fetch_and(~kOpen) != kOpen) await_members(job, start);
    return 2 * joined_.load(std::memory_order_relaxed) < threads - 1 && Clock::now() - start > kTimeToWake;
  }

  int resting() const { return resting_.load(std::memory_order_relaxed); }

  void dismiss() {
    dismissed_ = true;
    announce();
  }

 private:
  // The bits of `members_` above its count of the workers in the job.
  static constexpr std::uint32_t kOpen = 1U << 31;
  static constexpr std::uint32_t kCallerSleeps = 1U << 30;

  void hire(int workers) {
    if (workers <= workers_) return;
    // Workers inherit this mask, and so leave signals to the program's own threads.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    try {
      for (; workers_ < workers; ++workers_) {
        std::thread([team = shared_from_this(), place = omp_get_place_num(), thread = workers_ + 1] {
          pthread_setname_np(pthread_self(), kWorkerName);
          bind_to_place(place, thread);
          team->serve({thread});
        }).detach();
      }
    } catch (const std::exception&) {
      workers_ = workers;  // The system allows no more, and a job needs none.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void announce() {
    ++announcements_;
    if (has_sleepers_ && has_sleepers_.exchange(false)) wake_all(announcements_);
  }

  void await_members(Job& job, Clock::time_point start) {
    const auto done = Clock::now();
    while (const std::uint32_t members = members_ & ~kCallerSleeps) {
      const auto waited = Clock::now() - done;
      if (is_stall(waited, done - start)) stalled_since_ = done;
      if (waited < kLongestSpin) {
        relax();
        continue;
      }
      constexpr timespec kTimeout{0, std::chrono::nanoseconds(kBetweenPolls).count()};
      members_ |= kCallerSleeps;
      sleep_while(members_, members | kCallerSleeps, &kTimeout);
      job.while_waiting();
    }
    stalled_since_.store({}, std::memory_order_relaxed);
  }

  /// What one worker remembers.
  struct Worker {
    int thread;
    Clock::time_point last_yield = Clock::now();
    Clock::time_point rest_end;
    int rest_factor = kFirstRestFactor;
  };

  void serve(Worker worker) {
    const DefaultArithmetic arithmetic;
    while (!dismissed_) {
      const std::uint32_t seen = announcements_;
      if (worker.thread < threads_) {
        Clock::duration lost = join(worker.thread);
        if (lost.count() == 0) lost = await_announcement(worker, seen);
        if (lost.count() > 0) rest(worker, lost);
      }
      if (announcements_ != seen) continue;
      has_sleepers_ = true;
      if (!dismissed_) sleep_while(announcements_, seen);
    }
  }

  /// Returns how long the caller was stalled by it.
  Clock::duration join(int thread) {
    std::uint32_t members = members_;
    do {
      if ((members & kOpen) == 0) return {};
    } while (!members_.compare_exchange_weak(members, members + 1));
    joined_.fetch_add(1, std::memory_order_relaxed);
    // This may be a later and smaller job than the one that was announced.
    if (thread < threads_) job_->work(thread);
    const Clock::time_point since = stalled_since_;
    if (--members_ == kCallerSleeps) wake_all(members_);
    return since == Clock::time_point() ? Clock::duration() : Clock::now() - since;
  }

  /// Spins for a while. Returns how long another thread had the core, if one did.
  Clock::duration await_announcement(Worker& worker, std::uint32_t seen) {
    const auto start = Clock::now();
    for (auto now = start; now - start < kAwakeBetweenJobs; now = Clock::now()) {
      if (now - worker.last_yield > kBetweenYields) {
        std::this_thread::yield();
        worker.last_yield = Clock::now();
        if (worker.last_yield - now > kLostTimeSlice) return worker.last_yield - now;
      }
      if (announcements_ != seen) break;
      relax();
    }
    return {};
  }

  void rest(Worker& worker, Clock::duration lost) {
    auto now = Clock::now();
    const bool again = now - worker.rest_end < 2 * lost + kAwakeBetweenJobs;
    worker.rest_factor = again ? std::min(4 * worker.rest_factor, kLastRestFactor) : kFirstRestFactor;
    worker.rest_end = now + std::min<Clock::duration>(worker.rest_factor * lost, kLongestRest);
    ++resting_;
    for (; now < worker.rest_end && !dismissed_; now = Clock::now()) {
      if (now - job_start_.load() > kLongJob) join(worker.thread);
      std::this_thread::sleep_until(std::min(now + kBetweenLooks, worker.rest_end));
      if (has_core_for_each_thread()) worker.rest_end = Clock::now();
    }
    --resting_;
  }

  alignas(64) Word announcements_ = 0;
  Word members_ = 0;
  std::atomic<int> threads_ = 0;
  std::atomic<int> joined_ = 0;
  std::atomic<bool> has_sleepers_ = false;
  std::atomic<bool> dismissed_ = false;
  Job* job_ = nullptr;

  std::atomic<Clock::time_point> job_start_;

  alignas(64) std::atomic<int> resting_ = 0;
  /// When the caller ran out of tasks, if it has since waited so long that some worker must have no core.
  std::atomic<Clock::time_point> stalled_since_;
  int workers_ = 0;
};

/// Workers share the ownership of their team, so a thread that ends need not wait for its workers.
struct OwnTeam {
  ~OwnTeam() {
    if (team) std::exchange(team, nullptr)->dismiss();
  }

  std::shared_ptr<Team> team;
  OpenMpTeam openmp;
};

thread_local OwnTeam own;

// A forked child has none of the workers.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  own.team = nullptr;
  own.openmp = {};
});

}  // namespace

void run_in_team(int threads, Job& job) {
  if (own.openmp.takes(threads)) return own.openmp.run(threads, job);
  if (!own.team) own.team = std::make_shared<Team>();
  if (own.team->run(threads, job)) own.openmp.consider(threads);
}

int resting_workers(int threads) {
  const int resting = own.team ? own.team->resting() : 0;
  if (resting == 0 && !own.openmp.sees_strangers()) return 0;
  if (!own.openmp.takes(threads)) own.openmp.consider(threads);
  return own.openmp.takes(threads) ? 0 : own.openmp.sees_strangers() ? threads - 1 : resting;
}

}  // namespace gossamer::detail
