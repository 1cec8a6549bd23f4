#include "supervisor.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <system_error>

namespace gossamer::bench {
namespace {

/// Each crash costs a new start, so a call that keeps crashing is given up.
constexpr std::size_t kMaxCrashesOfOneCall = 2;

int require(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

[[noreturn]] void be_child(const std::function<void(const Journal&)>& measure, const Journal& journal) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    measure(journal);
  } catch (const std::exception& error) {
    journal.send({.kind = Message::Kind::error, .text = error.what()});
    _exit(1);
  }
  _exit(0);
}

/// Until the other end closes. A line that a crash cut short is dropped.
void read_lines(int pipe, const std::function<void(const std::string&)>& use) {
  std::string pending;
  char chunk[4096];
  for (ssize_t count = 0; (count = read(pipe, chunk, sizeof chunk)) > 0;) {
    pending.append(chunk, count);
    for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos; pending.erase(0, end + 1)) {
      use(pending.substr(0, end));
    }
  }
}

}  // namespace

void Journal::send(const Message& message) const {
  require(dprintf(pipe_, "%s", to_line(message).c_str()), "reporting a result");
}

std::string Journal::attempt(const Action& action, const std::function<void()>& work,
                             const std::function<bool()>& usable) const {
  if (const auto found = history_.crashes.find(action.call); found != history_.crashes.end()) {
    if (found->second.contains(action.matrix)) return found->second.at(action.matrix);
    if (found->second.size() >= kMaxCrashesOfOneCall) return "not run, after crashing on other matrices";
  }
  send({.kind = Message::Kind::action_begun, .action = action});
  std::string failure;
  try {
    work();
  } catch (const std::exception& error) {
    if (!usable()) throw;
    failure = error.what();
  }
  send({.kind = Message::Kind::action_ended});
  return failure;
}

void supervise(const std::function<void(const Journal&)>& measure,
               const std::function<void(const Message&)>& observe) {
  History history;
  while (true) {
    int ends[2];
    require(pipe(ends), "opening a pipe");
    const pid_t child = require(fork(), "starting the measuring process");
    if (child == 0) be_child(measure, Journal(ends[1], history));
    close(ends[1]);

    std::optional<Action> open_action;
    std::string cause;
    read_lines(ends[0], [&](const std::string& line) {
      const Message message = from_line(line);
      if (message.kind == Message::Kind::action_begun) open_action = message.action;
      if (message.kind == Message::Kind::action_ended) open_action.reset();
      if (message.kind == Message::Kind::measured) ++history.cases_done;
      if (message.kind == Message::Kind::error) cause = message.text;
      observe(message);
    });
    close(ends[0]);

    int status = 0;
    require(waitpid(child, &status, 0), "waiting for the measuring process");
    if (status == 0) return;
    if (cause.empty()) {
      cause = WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                  : fmt::format("exit status {}", WEXITSTATUS(status));
    }
    // An action that crashed before is skipped, so a second crash in it would mean no progress.
    if (!open_action || !history.crashes[open_action->call].emplace(open_action->matrix, cause).second) {
      throw std::runtime_error(cause);
    }
  }
}

}  // namespace gossamer::bench
