#include "runner.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <optional>

#include "gossamer/error.hpp"
#include "libraries/libraries.hpp"
#include "method.hpp"
#include "workload.hpp"

namespace gossamer::bench {
namespace {

constexpr std::uint64_t kOutputSeed = 3;
constexpr std::int64_t kScratchAllowance = 64 << 20;

std::unique_ptr<Device> make_device([[maybe_unused]] const Context& context) {
#if BENCH_WITH_CUDA
  if (context.backend() == Backend::cuda) return make_cuda_device();
#endif
  return make_host_device();
}

std::vector<std::unique_ptr<Library>> make_baselines(const Context& context) {
  std::vector<std::unique_ptr<Library>> baselines;
  if (context.backend() == Backend::cuda) {
#if BENCH_WITH_CUSPARSE
    baselines.push_back(make_cusparse());
#endif
    return baselines;
  }
#if BENCH_WITH_MKL
  baselines.push_back(make_mkl(context.threads()));
#endif
#if BENCH_WITH_EIGEN
  baselines.push_back(make_eigen(context.threads()));
#endif
#if BENCH_WITH_GRAPHBLAS
  baselines.push_back(make_graphblas(context.threads()));
#endif
  return baselines;
}

struct Timed {
  double ms;
  Arrays output;
  std::vector<KernelChoice> choices;
};

class Runner {
 public:
  Runner(const Options& options, const Journal& journal)
      : options_(options),
        journal_(journal),
        context_(Context::automatic()),
        device_(make_device(context_)),
        budget_ms_(sampling_budget_ms(context_.backend(), options.quick)),
        workload_(options, context_, *device_) {
    if (context_.backend() == Backend::cuda) hipsparse_ = make_hipsparse();
    if (!options.no_baseline) baselines_ = make_baselines(context_);
  }

  void run() {
    const std::vector<Task> tasks = list_tasks(options_, context_.backend());
    if (tasks.empty())
      throw InvalidArgument("no case has both an operation of --only and a matrix of --matrix");
    announce(tasks);
    std::int64_t to_skip = journal_.cases_done();
    for (Task task : tasks) {
      const std::int64_t done = std::min<std::int64_t>(to_skip, std::ssize(task.operations));
      to_skip -= done;
      task.operations.erase(task.operations.begin(), task.operations.begin() + done);
      if (!task.operations.empty()) run_task(task);
    }
  }

 private:
  void announce(const std::vector<Task>& tasks) {
    Setup setup{version(), context_.backend() == Backend::cuda ? "cuda" : "cpu", context_.description()};
    for (const auto& baseline : baselines_) setup.baselines.push_back(baseline->name());
    for (const Task& task : tasks) setup.case_count += std::ssize(task.operations);
    setup.suite = options_.field.empty() ? options_.suite : "field";
    setup.size_factor = size_factor(options_, context_.backend());
    setup.index_bits = options_.index_bits;
    bytes_per_ms_ = copy_bandwidth(*device_, context_, setup.size_factor);
    setup.copy_gigabytes_per_second = bytes_per_ms_ / 1e6;
    journal_.send({.kind = Message::Kind::setup, .setup = setup});
  }

  void run_task(const Task& task) {
    workload_.open(task.source);
    Case common{.variant = task.variant, .matrix = task.source.name, .values = name_of(task.values)};
    std::optional<Problem> problem;
    common.error = attempt(task, "operands", [&] { problem.emplace(workload_.pose(task)); });
    reference_.reset();
    if (problem) {
      const Sparse& a = matrix_of(*problem);
      common.rows = a.rows * a.block;
      common.nnz = a.nnz * a.block * a.block;
      time_baselines(task, *problem, common);
    }
    for (const Operation& operation : task.operations) {
      Case measured = common;
      measured.operation = operation.name;
      if (problem) {
        measured.error = attempt(task, operation.name, [&] { time_ours(*problem, operation, measured); });
        for (const std::string& kernel : options_.kernels)
          time_forced(task, *problem, operation, kernel, measured);
      }
      journal_.send({.kind = Message::Kind::measured, .measured = measured});
    }
  }

  /// Leaves the fastest algorithm's result as the reference.
  void time_baselines(const Task& task, const Problem& problem, Case& measured) {
    std::string first_failure;
    for (const auto& baseline : baselines_) {
      for (const Algorithm& algorithm : baseline->algorithms_for(problem)) {
        // cuSPARSE's later SpGEMM algorithms are slow ways to save memory.
        if (options_.quick && reference_ && std::holds_alternative<SparseProduct>(problem)) break;
        const auto call = fmt::format("{} by {}", task.operations.front().name, algorithm.name);
        const std::string failure = attempt(task, call, [&] {
          Timed timed = time(problem, algorithm, reference_ ? measured.baseline_ms : kLargest);
          if (reference_ && timed.ms >= measured.baseline_ms) return;
          measured.baseline = algorithm.name;
          measured.baseline_ms = timed.ms;
          reference_ = std::move(timed.output);
        });
        if (first_failure.empty()) first_failure = failure;
      }
    }
    if (!reference_) measured.baseline_error = first_failure;
  }

  void time_ours(const Problem& problem, const Operation& operation, Case& measured) {
    // The hipSPARSE handle has a memory pool of its own, which must find memory after the baseline's buffers.
    if (device_->crowded()) context_.release_cached_memory();
    Timed timed = time(problem, ours(problem, operation.way));
    measured.ours_ms = timed.ms;
    for (const auto& [chooser, kernel, reason] : timed.choices)
      measured.kernels.push_back({std::string(chooser), std::string(kernel), std::string(reason)});
    measured.bandwidth_bound_ms = min_traffic_bytes(problem, timed.output) / bytes_per_ms_;
    if (operation.kind == Kind::spgemm && operation.way != Way::generic) {
      const auto& product = std::get<SparseProduct>(problem);
      measured.scratch_bytes = scratch_bytes(context_, product);
      measured.scratch_bound =
          product.a.bytes() + product.b.bytes() + timed.output.bytes() + kScratchAllowance;
    }
    measured.checked = reference_.has_value();
    const std::int64_t result_bytes = timed.output.offsets.bytes() > 0 ? timed.output.bytes() : 0;
    check(problem, std::move(timed.output));
    if (has_plan(operation.way)) time_plan(problem, operation.way, result_bytes, measured);
  }

  void time_plan(const Problem& problem, Way way, std::int64_t result_bytes, Case& measured) {
    measured.unplanned_ms = time(problem, native(context_, problem, Way::one_off)).ms;
    const auto* sparse = std::get_if<SparseProduct>(&problem);
    measured.matrix_bytes =
        matrix_of(problem).bytes() + (sparse != nullptr ? sparse->b.bytes() : 0) + result_bytes;
    Arrays unused(context_);
    const auto make_plan = prepare_native(context_, problem, way, unused).plan;
    const std::size_t before = context_.memory_use().current;
    std::shared_ptr<void> held;
    measured.plan_ms = median_ms(*device_, budget_ms_,
                                 {.run = [&] { held = make_plan(); }, .discard = [&] { held.reset(); }});
    measured.plan_bytes = static_cast<std::int64_t>(context_.memory_use().current - before);
  }

  /// Through the C++ API, where a plan stands for the generic API's preprocessing. It adds nothing to the
  /// case if the call never offers the kernel.
  void time_forced(const Task& task, const Problem& problem, const Operation& operation,
                   const std::string& kernel, Case& measured) {
    if (std::holds_alternative<Routine>(problem)) return;
    const bool preprocessed = operation.way == Way::generic && operation.kind != Kind::spgemm;
    const Algorithm algorithm =
        native(context_.with_kernel(kernel), problem, preprocessed ? Way::planned_pattern : operation.way);
    ForcedKernel forced{kernel};
    forced.error = attempt(task, fmt::format("{} with {}", operation.name, kernel), [&] {
      // A time to beat of 0 stops after one sample.
      const std::vector<KernelChoice> choices = time(problem, algorithm, 0).choices;
      if (std::ranges::find(choices, kernel, &KernelChoice::kernel) == choices.end()) return;
      Timed timed = time(problem, algorithm);
      forced.ms = timed.ms;
      check(problem, std::move(timed.output));
    });
    if (forced.ms > 0 || !forced.error.empty()) measured.forced.push_back(forced);
  }

  /// Without a baseline, a problem's first result is the reference for its others.
  void check(const Problem& problem, Arrays output) {
    if (!reference_) {
      reference_ = std::move(output);
      return;
    }
    const std::string difference = disagreement(*device_, matrix_of(problem).types, output, *reference_);
    if (!difference.empty()) throw Error("wrong result: " + difference);
  }

  Algorithm ours(const Problem& problem, Way way) {
    if (way == Way::generic) return generic_call(problem);
    if (hipsparse_ && way == Way::one_off) {
      for (const Algorithm& typed_call : hipsparse_->algorithms_for(problem)) return typed_call;
    }
    return native(context_, problem, way);
  }

  static Algorithm native(const Context& context, const Problem& problem, Way way) {
    return {"C++", [context, way, &problem](Arrays& output) {
              return prepare_native(context, problem, way, output);
            }};
  }

  Timed time(const Problem& problem, const Algorithm& algorithm, double time_to_beat = kLargest) {
    // Every dense output starts with the same noise, so a row that is wrongly skipped or touched shows.
    Arrays output(context_);
    output.values.resize(dense_output_bytes(problem));
    device_->fill(output.values, real_element(matrix_of(problem).types), kOutputSeed);
    const Trial trial = algorithm.prepare(output);
    std::vector<KernelChoice> choices;
    const double ms = median_ms(*device_, budget_ms_, trial, time_to_beat, &choices);
    trial.collect();
    return {ms, std::move(output), std::move(choices)};
  }

  std::string attempt(const Task& task, const std::string& call, const std::function<void()>& work) {
    const Action action{task.source.identity, task.variant.empty() ? call : call + " " + task.variant};
    return journal_.attempt(action, work, [this] { return device_->usable(); });
  }

  const Options& options_;
  const Journal& journal_;
  Context context_;
  std::unique_ptr<Device> device_;
  double budget_ms_;
  Workload workload_;
  std::unique_ptr<Library> hipsparse_;
  std::vector<std::unique_ptr<Library>> baselines_;
  double bytes_per_ms_ = 0;
  std::optional<Arrays> reference_;
};

}  // namespace

void run_cases(const Options& options, const Journal& journal) {
  if (options.threads > 0) omp_set_num_threads(options.threads);
  Runner(options, journal).run();
}

}  // namespace gossamer::bench
