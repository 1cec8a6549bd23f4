// Jobs on the program's own OpenMP threads.
//
// After a region of the program's or of PyTorch's, those threads spin on every core for many milliseconds.
// Our workers could only fight them for the cores, so while they are awake a job goes to them. Other
// libraries' threads spin too, as OpenBLAS's do, and those cannot take a job.
#pragma once

#include <sys/types.h>

#include <vector>

#include "base/thread_team.hpp"

namespace gossamer::detail {

/// The name by which our own workers are told from the program's threads.
inline constexpr const char* kWorkerName = "gossamer-worker";

/// Of one calling thread.
class OpenMpTeam {
 public:
  bool takes(int threads) const;
  /// Whether at the last look other threads of this process had all the cores.
  bool sees_strangers() const { return sees_strangers_; }
  /// Called when our workers have lost their cores. Takes the team into use if its threads seem to have them.
  void consider(int threads);
  /// Gives the team up if jobs often wait for a thread, or if other threads had been taken for it.
  void run(int threads, Job& job);

 private:
  bool in_use_ = false;
  bool sees_strangers_ = false;
  Clock::time_point next_look_;
  /// How long a stall may last without a ban.
  Clock::duration allowance_{};
  Clock::time_point ban_end_;
  Clock::duration ban_{};
  /// The team's threads, once a job has shown them.
  std::vector<pid_t> members_;
  /// The threads that were running at the last look, until a job has checked them against the team.
  std::vector<pid_t> running_;
};

}  // namespace gossamer::detail
