// Pipes that keep a read or a write waiting, while signals arrive.
#include <pthread.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <numeric>
#include <thread>

#include "io/file_test.hpp"

namespace gossamer::test {
namespace {

/// A named pipe, and a handler without SA_RESTART, as Python installs them.
class NamedPipe : public FileTest {
 protected:
  NamedPipe() {
    struct sigaction action {};
    action.sa_handler = [](int) {};
    sigaction(SIGUSR1, &action, &earlier_);
    mkfifo(path.c_str(), 0600);
  }
  ~NamedPipe() override { sigaction(SIGUSR1, &earlier_, nullptr); }

  void pester() const {
    for (int k = 0; k < 20; ++k) {
      pthread_kill(caller_, SIGUSR1);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  const std::string path = folder / "pipe";

 private:
  pthread_t caller_ = pthread_self();
  struct sigaction earlier_ {};
};

TEST_F(NamedPipe, IsReadThroughHandledSignals) {
  const std::jthread writer([&] {
    pester();
    std::ofstream pipe(path);
    for (const std::string& chunk : {banner(), std::string("1 1 1\n1 1 "), std::string("42\n")}) {
      pester();
      pipe << chunk << std::flush;
    }
  });
  EXPECT_THAT(read_matrix_market<double>(path).values().to_vector(), testing::ElementsAre(42));
}

TEST_F(NamedPipe, IsWrittenThroughHandledSignals) {
  std::vector<double> cells(50000);
  std::iota(cells.begin(), cells.end(), 0.5);
  std::vector<double> received;
  std::jthread reader([&] {
    pester();
    std::ifstream pipe(path);
    pester();
    received = read_dense_matrix_market<double>(pipe).values().to_vector();
  });
  write_matrix_market(path, vector_view(cells.data(), std::ssize(cells)));
  reader.join();
  EXPECT_TRUE(received == cells);
}

TEST_F(NamedPipe, LetsTheCallerGiveUpWaiting) {
  const std::fstream idle_peer(path);
  const ProgressCallback give_up = [](double) { throw std::logic_error("stop"); };
  EXPECT_THROW(read_matrix_market<double>(path, {.progress = give_up}), std::logic_error);
  const std::vector<double> cells(30000, 0.123456789);
  EXPECT_THROW(write_matrix_market(path, vector_view(cells.data(), std::ssize(cells)), {.progress = give_up}),
               std::logic_error);
}

}  // namespace
}  // namespace gossamer::test
