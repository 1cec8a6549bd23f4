// Calls and frees during the capture of a CUDA graph.
#include <chrono>
#include <optional>
#include <thread>

#include "gossamer/plan.hpp"
#include "problem.hpp"

namespace gossamer::test {
namespace {

constexpr std::int64_t kSize = 300'000;

template <class Enqueue>
cudaGraph_t capture(cudaStream_t stream, const Enqueue& enqueue) {
  cudaGraph_t graph = nullptr;
  ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_NO_THROW(enqueue());
  ok(cudaStreamEndCapture(stream, &graph));
  return graph;
}

cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t instance = nullptr;
  ok(cudaGraphInstantiate(&instance, graph, 0));
  return instance;
}

void run_and_destroy(cudaGraphExec_t instance, cudaStream_t stream) {
  ok(cudaGraphLaunch(instance, stream));
  ok(cudaStreamSynchronize(stream));
  ok(cudaGraphExecDestroy(instance));
}

/// Counts its blocks.
class CountingAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes, CudaStream /*stream*/) override {
    void* data = nullptr;
    ok(cudaMalloc(&data, bytes));
    ++live;
    return data;
  }

  void deallocate(void* data, std::size_t /*bytes*/, CudaStream /*stream*/) noexcept override {
    ok(cudaFree(data));
    --live;
  }

  int live = 0;
};

/// CUDA reports a graph's end on a thread of its own.
void expect_all_freed(const CountingAllocator& allocator) {
  for (int tries = 0; tries < 1000 && allocator.live > 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    context().release_cached_memory();
  }
  EXPECT_EQ(allocator.live, 0);
}

TEST(Graphs, OneWithScratchCanBeClonedAndInstantiatedTwice) {
  const Stream stream;
  const Context captured = context().with_stream(stream.get());
  Problem problem(captured, kSize);
  cudaGraph_t graph = capture(stream.get(), [&] { problem.enqueue(captured); });
  cudaGraph_t clone = nullptr;
  ok(cudaGraphClone(&clone, graph));
  const std::array instances{instantiate(graph), instantiate(graph), instantiate(clone)};
  ok(cudaGraphDestroy(graph));
  ok(cudaGraphDestroy(clone));
  for (cudaGraphExec_t instance : instances) {
    // This would take the graph's scratch, if that were free.
    const Problem other(captured, kSize);
    run_and_destroy(instance, stream.get());
  }
  EXPECT_TRUE(problem.ran(3));
}

TEST(Graphs, EachLaunchJoinsTheSegmentsOfALongRowAfresh) {
  const Stream stream;
  const Context captured = context().with_stream(stream.get()).with_kernel("merge_path");
  const Array offsets(captured, std::vector{0, static_cast<int>(kSize)});
  const Array columns(captured, std::vector<int>(kSize));
  const Array values(captured, std::vector<double>(kSize, 1));
  const CsrView<double> a{1, 1, kSize, offsets.data(), columns.data(), values.data()};
  const auto planned = plan(captured, a);
  Array x(captured, std::vector{1.0});
  Array<double> y(captured, 1);
  cudaGraph_t graph = capture(stream.get(), [&] {
    multiply(captured, a, x, y);
    multiply(captured, planned, y, x, {.alpha = 0x1p-36});
  });
  double expected = 1;
  for (int launch = 0; launch < 3; ++launch) {
    run_and_destroy(instantiate(graph), stream.get());
    expected *= 0x1p-36 * kSize * kSize;
    EXPECT_NEAR(x.to_vector().front(), expected, 1e-12);
  }
  ok(cudaGraphDestroy(graph));
}

TEST(Graphs, EachLaunchLooksForAQuickOrderAfresh) {
  constexpr int kRows = 4'000;
  constexpr int kLength = 8;
  constexpr int kWidth = 32;
  const Stream stream;
  const Context captured = context().with_stream(stream.get()).with_kernel("quick_order");
  std::vector<int> starts(kRows + 1);
  for (int row = 0; row <= kRows; ++row) starts[row] = row * kLength;
  std::vector<double> cells;
  for (int row = 0; row < kRows; ++row) cells.insert(cells.end(), kWidth, row);
  const Array offsets(captured, starts);
  Array<int> columns(captured, starts.back());
  const Array values(captured, std::vector<double>(starts.back(), 1));
  const DenseMatrix<double> b(kRows, kWidth, Array(captured, cells));
  DenseMatrix<double> c(captured, kRows, kWidth, Layout::column_major);
  const CsrView<double> a{kRows, kRows, starts.back(), offsets.data(), columns.data(), values.data()};
  cudaGraph_t graph = capture(stream.get(), [&] { multiply(captured, a, b, c); });
  // The first spacing makes scattered cliques, and the second a band.
  for (const int spacing : {kRows / kLength, 1, kRows / kLength}) {
    std::vector<int> host(starts.back());
    std::vector<double> sums(kRows);
    for (int k = 0; k < starts.back(); ++k) {
      host[k] = (k / kLength + k % kLength * spacing) % kRows;
      sums[k / kLength] += host[k];
    }
    ok(cudaMemcpyAsync(columns.data(), host.data(), host.size() * sizeof(int), cudaMemcpyDefault,
                       stream.get()));
    run_and_destroy(instantiate(graph), stream.get());
    std::vector<double> expected;
    for (int column = 0; column < kWidth; ++column) expected.insert(expected.end(), sums.begin(), sums.end());
    EXPECT_TRUE(c.values().to_vector() == expected) << spacing;
  }
  ok(cudaGraphDestroy(graph));
}

TEST(Graphs, OneOutlivesItsPlansAndTheirStream) {
  const auto allocator = std::make_shared<CountingAllocator>();
  const Array offsets(context(), std::vector{0, 2, 3});
  const Array columns(context(), std::vector{0, 1, 1});
  const Array values(context(), std::vector{1.0, 2.0, 3.0});
  const CsrView<double> a{2, 2, 3, offsets.data(), columns.data(), values.data()};
  const Array x(context(), std::vector{1.0, 10.0});
  Array<double> y(context(), 2);
  CsrMatrix<double> square = multiply(context(), a, a);
  ok(cudaMemset(square.mutable_values(), 0, 3 * sizeof(double)));
  ok(cudaDeviceSynchronize());
  cudaGraph_t graph = nullptr;
  {
    const Stream stream;
    const Context captured = context().with_stream(stream.get()).with_allocator(allocator);
    auto planned = plan(captured, transposed(a), {.constant_values = true});
    const auto product = plan(captured, a, a);
    graph = capture(stream.get(), [&] {
      multiply(captured, planned, x, y);
      multiply(captured, product, square);
    });
    planned.update_values(captured);
  }
  run_and_destroy(instantiate(graph), nullptr);
  EXPECT_EQ(y.to_vector(), (std::vector{1.0, 32.0}));
  EXPECT_EQ(square.values().to_vector(), (std::vector{1.0, 8.0, 9.0}));
  EXPECT_GT(allocator->live, 0);
  ok(cudaGraphDestroy(graph));
  expect_all_freed(*allocator);
}

TEST(Graphs, CallsShareTheirScratchAndItEndsWithTheGraph) {
  const Stream stream;
  const auto allocator = std::make_shared<CountingAllocator>();
  const Context captured = context().with_stream(stream.get()).with_allocator(allocator);
  Problem problem(context(), kSize);
  cudaGraph_t graph = capture(stream.get(), [&] {
    problem.enqueue(captured);
    const int blocks = allocator->live;
    EXPECT_GT(blocks, 0);
    for (int round = 1; round < 20; ++round) problem.enqueue(captured);
    EXPECT_LE(allocator->live, 2 * blocks);
  });
  run_and_destroy(instantiate(graph), stream.get());
  ok(cudaGraphDestroy(graph));
  EXPECT_TRUE(problem.ran(20));
  expect_all_freed(*allocator);
}

TEST(Graphs, ACaptureSurvivesFreesOnAnyStream) {
  for (const unsigned flags : {cudaStreamDefault, cudaStreamNonBlocking}) {
    const Stream stream(flags);
    const Stream other;
    const Context captured = context().with_stream(stream.get());
    Problem problem(captured, 1000);
    std::vector<Array<double>> doomed;
    for (const Context& owner : {captured, context(), context().with_stream(other.get()),
                                 context().with_stream(cudaStreamPerThread), Context::cuda()}) {
      doomed.emplace_back(owner, kSize);
    }
    ok(cudaDeviceSynchronize());
    cudaGraph_t graph = capture(stream.get(), [&] {
      doomed.clear();
      problem.enqueue(captured);
    });
    run_and_destroy(instantiate(graph), stream.get());
    ok(cudaGraphDestroy(graph));
    EXPECT_TRUE(problem.ran(1));
  }
}

TEST(Graphs, AnOperandThatIsFreedDuringTheCaptureStaysWithTheGraph) {
  const Stream stream;
  const Context captured = context().with_stream(stream.get());
  const Problem problem(captured, 1000);
  const std::vector<double> ones(1000, 1);
  std::optional<Array<double>> x(std::in_place, captured, ones);
  Array<double> y(captured, 1000);
  multiply(captured, problem.matrix(), *x, y);
  const std::vector<double> expected = y.to_vector();
  cudaGraph_t graph = capture(stream.get(), [&] {
    multiply(captured, problem.matrix(), *x, y);
    x.reset();
  });
  const Array<double> successor(captured, std::vector<double>(1000, 7));
  run_and_destroy(instantiate(graph), stream.get());
  ok(cudaGraphDestroy(graph));
  EXPECT_EQ(y.to_vector(), expected);
}

}  // namespace
}  // namespace gossamer::test
