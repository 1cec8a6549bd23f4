#include <gmock/gmock.h>

#include <cmath>
#include <csignal>

#include "derived.hpp"
#include "libraries/libraries.hpp"
#include "method.hpp"
#include "patterns.hpp"
#include "supervisor.hpp"
#include "support/fixtures.hpp"

namespace gossamer::bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string judge(const std::vector<double>& values, const std::vector<int>& columns = {0, 1, 2}) {
  const auto arrays = [](const std::vector<double>& with_values, const std::vector<int>& with_columns) {
    Arrays result(test::context());
    result.values.assign(with_values.data(), std::ssize(with_values));
    result.columns.assign(with_columns.data(), std::ssize(with_columns));
    return result;
  };
  std::unique_ptr<Device> device = make_host_device();
#if WITH_CUDA
  if (test::context().backend() == Backend::cuda) device = make_cuda_device();
#endif
  return disagreement(*device, {}, arrays(values, columns), arrays({1, -2, 3}, {0, 1, 2}));
}

TEST(Check, AllowsRoundingAndNothingElse) {
  EXPECT_EQ(judge({1, -2, 3 + 1e-14}), "");
  EXPECT_THAT(judge({1, -2, 3 + 1e-8}), HasSubstr("differ by 1e-08"));
  EXPECT_THAT(judge({1, NAN, 3}), HasSubstr("finite"));
  EXPECT_THAT(judge({1, -2}), HasSubstr("2 values where 3"));
  EXPECT_THAT(judge({1, -2, 3}, {0, 2, 1}), HasSubstr("column indices"));
}

TEST(Patterns, HaveTheirStatedSizes) {
  EXPECT_EQ(stencil7(10).nnz(), 7 * 1000 - 6 * 100);
  EXPECT_EQ(stencil27(10, 3).nnz(), 28 * 28 * 28 * 9);
  EXPECT_EQ(blocks_of(stencil27(10, 3), 3).columns.to_vector(), stencil27(10).columns.to_vector());
  EXPECT_EQ(product_size(stencil27(10), stencil27(10)), 44 * 44 * 44);
  EXPECT_NEAR(road(200).nnz(), 0.7 * 4 * 200 * 199, 1000);
  EXPECT_NEAR(pruned(500).nnz(), 25000, 600);
  EXPECT_NEAR(uniform(10000).nnz(), 160000, 300);
}

std::vector<double> on_host(const Buffer& values) {
  std::vector<double> copy(values.bytes() / sizeof(double));
  detail::copy_to_host(values.context(), copy.data(), values.data(), values.bytes());
  return copy;
}

/// The result of a call that is made as often as a timing would make it.
std::vector<double> result_of(const Routine& routine, std::int64_t size) {
  const Problem problem = routine;
  Arrays output(test::context());
  output.values.resize(size * routine.a.types.value_size());
  const Trial trial = generic_call(problem).prepare(output);
  for (int sample = 0; sample < 3; ++sample) {
    trial.discard();
    trial.run();
  }
  trial.collect();
  return on_host(output.values);
}

TEST(Solvers, EveryBandedSampleSolvesTheSameSystems) {
  Buffer ones(test::context());
  ones.assign(std::vector<double>(6, 1).data(), 6);
  for (const Kind kind : {Kind::gtsv, Kind::gtsv_nopivot, Kind::gtsv_strided, Kind::gtsv_thomas,
                          Kind::gtsv_stable, Kind::gpsv}) {
    const Sparse a = bands(test::context(), {.operations = {{"", kind}}, .width = 2, .system_rows = 3}, {});
    const std::vector<double> values = on_host(a.values);
    const std::vector<double> x = result_of({kind, a, &ones, 2}, 6);
    // The second system's first row.
    const std::int64_t first = interleaved(kind) ? 1 : 3;
    const std::int64_t stride = interleaved(kind) ? 2 : 1;
    const std::int64_t length = a.nnz / diagonal_count(kind);
    const int reach = diagonal_count(kind) / 2;
    double sum = 0;
    for (int k = 0; k <= reach; ++k)
      sum += values[(reach + k) * length + first % length] * x[first + k * stride];
    EXPECT_NEAR(sum, 1, 1e-14);
    EXPECT_EQ(values[first % length], 0);
  }
}

TEST(Solvers, BothPhasesLeadToTheSolutionOrTheFactors) {
  Sparse wide(test::context());
  wide.rows = 2;
  wide.cols = wide.nnz = 3;
  wide.offsets.assign(std::vector{0, 2, 3}.data(), 3);
  wide.columns.assign(std::vector{1, 2, 0}.data(), 3);
  Buffer ones(test::context());
  ones.assign(std::vector<double>(2, 1).data(), 2);
  const auto near = [](const std::vector<double>& expected) {
    return testing::Pointwise(testing::DoubleNear(1e-14), expected);
  };

  const Sparse triangle = dominant(wide, true);
  const std::vector<double> l = on_host(triangle.values);
  ASSERT_EQ(l.size(), 3);
  for (const Kind kind : {Kind::spsv_analysis, Kind::spsv})
    EXPECT_THAT(result_of({kind, triangle, &ones}, 2), near({1 / l[0], (1 - l[1] / l[0]) / l[2]}));

  const Sparse square = dominant(wide, false);
  const std::vector<double> a = on_host(square.values);
  ASSERT_EQ(a.size(), 4);
  for (const Kind kind : {Kind::ilu_analysis, Kind::ilu})
    EXPECT_THAT(result_of({kind, square, &ones}, 4),
                near({a[0], a[1], a[2] / a[0], a[3] - a[2] / a[0] * a[1]}));
}

TEST(Summary, IsAGeometricMeanOfTheComparedCases) {
  const std::vector<Case> cases{
      {.operation = "spmv", .matrix = "fast", .ours_ms = 1, .bandwidth_bound_ms = 1, .baseline_ms = 16},
      {.operation = "spmv", .matrix = "even", .ours_ms = 1, .bandwidth_bound_ms = 1, .baseline_ms = 1},
      {.operation = "spmv",
       .matrix = "short",
       .ours_ms = 0.012,
       .bandwidth_bound_ms = 1,
       .baseline_ms = 0.006},
      {.operation = "spmv",
       .matrix = "alone",
       .ours_ms = 1,
       .bandwidth_bound_ms = 1,
       .baseline_error = "failed"},
      {.operation = "spmv", .matrix = "wrong", .ours_ms = 1, .error = "wrong", .baseline_ms = 100}};
  const Summary summary = summarize(cases).at(0);
  EXPECT_EQ(summary.compared, 3);
  EXPECT_EQ(summary.failed, 1);
  EXPECT_DOUBLE_EQ(summary.mean_speedup, 2);
  EXPECT_EQ(summary.worst->matrix, "even");
}

/// The failure of each of four cases, which do `work` with their number.
std::vector<std::string> failures(const std::function<void(std::int64_t)>& work, bool usable = true) {
  const auto measure = [&](const Journal& journal) {
    for (std::int64_t i = journal.cases_done(); i < 4; ++i) {
      const std::string error = journal.attempt(
          {std::to_string(i), "call"}, [&] { work(i); }, [&] { return usable; });
      journal.send({.kind = Message::Kind::measured, .measured = {.error = error}});
    }
  };
  std::vector<std::string> errors;
  supervise(measure, [&](const Message& message) {
    if (message.kind == Message::Kind::measured) errors.push_back(message.measured.error);
  });
  return errors;
}

TEST(Supervisor, LosesOneCaseToAFailure) {
  const auto second_throws = [](std::int64_t i) {
    if (i == 1) throw std::runtime_error("fault");
  };
  EXPECT_THAT(failures(second_throws), ElementsAre("", "fault", "", ""));
  EXPECT_THAT(failures(second_throws, false), ElementsAre("", "fault", "", ""));
  const auto third_dies = [](std::int64_t i) {
    if (i == 2) std::raise(SIGKILL);
  };
  EXPECT_THAT(failures(third_dies), ElementsAre("", "", "Killed", ""));
}

TEST(Supervisor, GivesUpACallThatKeepsCrashing) {
  EXPECT_THAT(failures([](std::int64_t) { std::raise(SIGKILL); }),
              ElementsAre("Killed", "Killed", HasSubstr("not run"), HasSubstr("not run")));
}

}  // namespace
}  // namespace gossamer::bench
