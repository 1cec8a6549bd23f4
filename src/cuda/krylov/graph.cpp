// Records iterations into a CUDA graph. That is done on a stream of its own, since the default one cannot be
// captured.
#include "cuda/runtime/capture.hpp"
#include "cuda/runtime/executor.hpp"
#include "cuda/runtime/graph_memory.hpp"
#include "cuda/runtime/status.hpp"
#include "kernels/krylov.hpp"

namespace gossamer::cuda {
namespace {

using Graph = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

Graph capture(const Context& context, const std::function<void(const Context&)>& work) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  const std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> owner(stream, cudaStreamDestroy);
  const Context recording = context.with_stream(stream);
  // The other modes would forbid allocations, here and in other threads.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "recording a graph");
  cudaGraph_t graph = nullptr;
  try {
    work(recording);
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(stream, &graph), "recording a graph");
  return {graph, cudaGraphDestroy};
}

}  // namespace

std::function<void()> record_graph(const Executor& executor, const Context& context,
                                   const std::function<void(const Context&)>& work) {
  const CaptureExemption exemption;
  const auto memory = std::make_shared<GraphMemory>(context);
  const Graph graph = capture(context.with_allocator(memory), work);
  cudaGraphExec_t made = nullptr;
  check(cudaGraphInstantiateWithFlags(&made, graph.get(), 0), "preparing a graph");
  const std::shared_ptr<CUgraphExec_st> runnable(made, cudaGraphExecDestroy);
  return [memory, runnable, device = executor.device(), stream = executor.stream()] {
    const DeviceScope scope(device);
    check(cudaGraphLaunch(runnable.get(), stream), "replaying a graph");
  };
}

}  // namespace gossamer::cuda
