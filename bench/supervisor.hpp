// Measuring happens in a child process, because a crash or a GPU fault in any library ends the process that
// it happens in. The supervisor then starts another, which reports that action as failed and carries on.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "report/results.hpp"

namespace gossamer::bench {

/// Work that may fail.
struct Action {
  std::string matrix;
  std::string call;
};

/// From the child to the supervisor.
struct Message {
  enum class Kind { setup, action_begun, action_ended, measured, error };

  Kind kind = Kind::error;
  std::string text;
  Action action;
  Setup setup;
  Case measured;
};

std::string to_line(const Message& message);
Message from_line(const std::string& line);

/// What the children so far have done.
struct History {
  std::int64_t cases_done = 0;
  /// The cause of each crash, by call and then by matrix.
  std::map<std::string, std::map<std::string, std::string>> crashes;
};

/// The child's side.
class Journal {
 public:
  Journal(int pipe, const History& history) : pipe_(pipe), history_(history) {}

  std::int64_t cases_done() const { return history_.cases_done; }
  void send(const Message& message) const;

  /// Returns why the action failed, or an empty text. Throws if `usable()` says that the failure is lasting.
  std::string attempt(const Action& action, const std::function<void()>& work,
                      const std::function<bool()>& usable) const;

 private:
  int pipe_;
  const History& history_;
};

/// Runs `measure` in as many children as it takes, and hands each of their messages to `observe`.
/// Throws if a child fails outside any action. The caller must not have used CUDA.
void supervise(const std::function<void(const Journal&)>& measure,
               const std::function<void(const Message&)>& observe);

}  // namespace gossamer::bench
