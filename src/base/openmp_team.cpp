#include "base/openmp_team.hpp"

#include <omp.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <utility>

namespace gossamer::detail {
namespace {

using namespace std::chrono_literals;

// Looking at the process's threads may take this share of the time.
constexpr int kLookPeriodsPerLook = 32;
constexpr auto kMaxSpin = 5ms;
// A quiet machine stalls now and then too. The team is kept while stalls take under this share of its work.
constexpr int kWorkPerStall = 16;
constexpr auto kMaxAllowance = 30ms;
constexpr auto kMinBan = 16ms;
constexpr auto kMaxBan = 8s;
// Longer than OpenMP's threads spin, so that those which we woke are not taken for the program's doing.
constexpr auto kBanAfterMistake = 200ms;

bool is_only_thread() {
  std::error_code error;
  std::filesystem::directory_iterator task("/proc/self/task", error);
  return !error && task != end(task) && task.increment(error) == end(task) && !error;
}

// A forked child inherits libgomp's record of its threads but not the threads, and would wait for ever. Only
// the child of a process without other threads is sure to have lost none.
thread_local bool forks_alone = false;
bool has_lost_threads = false;
[[maybe_unused]] const int fork_handler =
    pthread_atfork([] { forks_alone = is_only_thread(); }, nullptr, [] { has_lost_threads |= !forks_alone; });

/// The caller among them, and our workers not.
std::vector<pid_t> running_threads() {
  const std::string ours = std::string("(") + kWorkerName + ')';
  std::vector<pid_t> running;
  std::error_code error;
  for (std::filesystem::directory_iterator task("/proc/self/task", error), end; task != end;
       task.increment(error)) {
    std::string status;
    std::getline(std::ifstream(task->path() / "stat"), status);
    if (status.find(") R ") != std::string::npos && status.find(ours) == std::string::npos)
      running.push_back(std::stoi(status));
  }
  return running;
}

bool are_among(const std::vector<pid_t>& some, const std::vector<pid_t>& all) {
  return std::ranges::all_of(some, [&](pid_t thread) { return std::ranges::count(all, thread) > 0; });
}

bool exists(pid_t thread) {
  return syscall(SYS_tgkill, getpid(), thread, 0) == 0;
}

}  // namespace

// libgomp ends and restarts its threads whenever a team's size changes.
bool OpenMpTeam::takes(int threads) const {
  return in_use_ && threads == omp_get_max_threads();
}

void OpenMpTeam::consider(int threads) {
  const auto start = Clock::now();
  if (start < next_look_) return;
  if (std::ssize(members_) != threads || !std::ranges::all_of(members_, exists)) members_.clear();
  running_ = running_threads();
  const bool is_awake = !has_lost_threads && threads == omp_get_max_threads() &&
                        std::ssize(running_) >= threads && are_among(members_, running_);
  in_use_ = is_awake && start >= ban_end_;
  sees_strangers_ = !is_awake && std::ssize(running_) >= omp_get_num_procs();
  next_look_ = start + kLookPeriodsPerLook * (Clock::now() - start);
}

void OpenMpTeam::run(int threads, Job& job) {
  const auto start = Clock::now();
  Clock::time_point done;
  std::atomic<int> finished = 0;
  const bool identifies = !running_.empty();
  if (identifies) members_.assign(threads, static_cast<pid_t>(syscall(SYS_gettid)));
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num();
    if (identifies) members_[thread] = static_cast<pid_t>(syscall(SYS_gettid));
    job.work(thread);
    ++finished;
    if (thread == 0) {
      done = Clock::now();
      // The region's own barrier would not notice an interrupt.
      while (finished < omp_get_num_threads()) {
        if (Clock::now() - done < kMaxSpin) continue;
        job.while_waiting();
        std::this_thread::sleep_for(kLostTimeSlice);
      }
    }
  }
  const auto now = Clock::now();
  if (identifies && !are_among(members_, std::exchange(running_, {}))) {
    in_use_ = false;
    sees_strangers_ = true;
    ban_end_ = now + kBanAfterMistake;
    next_look_ = now + kMinBan;
    return;
  }
  if (!is_stall(now - done, done - start)) {
    allowance_ = std::min<Clock::duration>(allowance_ + (done - start) / kWorkPerStall, kMaxAllowance);
    return;
  }
  allowance_ -= now - done;
  if (allowance_.count() >= 0) return;
  allowance_ = {};
  in_use_ = false;
  const bool again = now - ban_end_ < 4 * ban_;
  ban_ = std::clamp<Clock::duration>(again ? 8 * ban_ : 8 * (now - done), kMinBan, kMaxBan);
  ban_end_ = now + ban_;
}

}  // namespace gossamer::detail
