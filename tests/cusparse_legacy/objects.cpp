// The program's own handles and descriptors: their settings, their lives, and the statuses of bad ones.
#include <cstdlib>
#include <future>

#include "cusparse_legacy/program.hpp"
#include "hipsparse/graph.hpp"
#include "support/fixtures.hpp"

namespace gossamer::test::legacy {
namespace {

constexpr double kZero = 0;
constexpr double kOne = 1;

/// y = alpha [1 2; 0 3] [1; 10] + beta y
struct Product {
  cusparseStatus_t run(cusparseHandle_t handle, const double* alpha = &kOne,
                       const double* beta = &kZero) const {
    return cusparseDcsrmv(handle, kAsIs, 2, 2, a.nnz, alpha, DESCRIBED(a), in(x), beta, in(y));
  }

  Matrix<double> a{small_matrix(), 0};
  DeviceArray<double> x{{1, 10}};
  DeviceArray<double> y{{0, 0}};
};

const Numbers kAnswer{21, 30};

void set_stream(cusparseHandle_t handle, const Stream& stream) {
  ok(cusparseSetStream(handle, reinterpret_cast<cudaStream_t>(stream.get())));
}

TEST(LegacyHandles, WorkGoesToTheStreamAndReadsDeviceScalarsWhenItRuns) {
  const Product product;
  const DeviceArray<double> scalars({1, 0});
  const Stream stream = make_stream();
  const auto handle = new_handle(/*device_scalars=*/true);
  set_stream(handle.get(), stream);
  ok(cusparseSetMatType(product.a.descriptor.get(), CUSPARSE_MATRIX_TYPE_SYMMETRIC));
  ok(cusparseSetMatFillMode(product.a.descriptor.get(), CUSPARSE_FILL_MODE_UPPER));
  // So that the library's first use falls inside the capture.
  gossamerCusparseLegacyRelease();
  const Graph graph(stream.get(), [&] { ok(product.run(handle.get(), in(scalars), in(scalars) + 1)); });
  EXPECT_EQ(product.y.numbers(), (Numbers{0, 0}));

  ok(cusparseSetMatFillMode(product.a.descriptor.get(), CUSPARSE_FILL_MODE_LOWER));
  scalars.assign({2, 0});
  graph.replay();
  EXPECT_EQ(product.y.numbers(), (Numbers{42, 64}));
}

TEST(LegacyHandles, HostScalarsAreReadDuringTheCall) {
  const Product product;
  const Stream stream = make_stream();
  const auto handle = new_handle();
  set_stream(handle.get(), stream);
  double alpha = 1;
  const Graph graph(stream.get(), [&] { ok(product.run(handle.get(), &alpha)); });
  alpha = 5;
  graph.replay();
  EXPECT_EQ(product.y.numbers(), kAnswer);
}

TEST(LegacyHandles, NothingOfADestroyedHandleReachesTheNext) {
  const Product before;
  const Product after;
  const DeviceArray<double> scalars({1, 0});
  const Stream stream = make_stream();
  auto handle = new_handle(/*device_scalars=*/true);
  set_stream(handle.get(), stream);
  const Graph graph(stream.get(), [&] { ok(before.run(handle.get(), in(scalars), in(scalars) + 1)); });
  handle.reset();
  handle = new_handle();
  ok(after.run(handle.get()));
  EXPECT_EQ(after.y.numbers(), kAnswer);
  graph.replay();
  EXPECT_EQ(before.y.numbers(), kAnswer);
}

TEST(LegacyHandles, AHybridMatrixOutlivesItsHandleAndTheLibrarysMemory) {
  const Product p;
  const auto hybrid = owned(cusparseCreateHybMat, cusparseDestroyHybMat);
  ok(cusparseDcsr2hyb(new_handle().get(), 2, 2, DESCRIBED(p.a), hybrid.get(), 0,
                      CUSPARSE_HYB_PARTITION_AUTO));
  gossamerCusparseLegacyRelease();
  ok(cusparseDhybmv(new_handle().get(), kAsIs, &kOne, p.a.descriptor.get(), hybrid.get(), in(p.x), &kZero,
                    in(p.y)));
  EXPECT_EQ(p.y.numbers(), kAnswer);
}

/// For a test that changes the environment or resets the device.
void expect_in_own_process(bool (*holds)()) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(holds() ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST(LegacyHandles, DestroyingAHandleReleasesTheLibrarysOwn) {
  expect_in_own_process([] {
    const Product product;
    auto handle = new_handle();
    ok(product.run(handle.get()));
    // Only a call that finds no handle to reuse reads this.
    setenv("GOSSAMER_BACKEND", "none", 1);
    ok(product.run(handle.get()));
    handle.reset();
    return product.run(new_handle().get()) != CUSPARSE_STATUS_SUCCESS;
  });
}

TEST(LegacyHandles, CallsGoOnAfterAResetOfTheDevice) {
  expect_in_own_process([] {
    // Scratch from the driver's pools survives a reset, and any other does not.
    for (const char* limits : {"", "memory_pools=0", "memory_pools=0"}) {
      setenv("GOSSAMER_GPU_LIMITS", limits, 1);
      {
        const Product product;
        ok(cusparseSetMatType(product.a.descriptor.get(), CUSPARSE_MATRIX_TYPE_SYMMETRIC));
        ok(cusparseSetMatFillMode(product.a.descriptor.get(), CUSPARSE_FILL_MODE_UPPER));
        ok(product.run(new_handle().release()));
        if (product.y.numbers() != Numbers{21, 32}) return false;
      }
      if (cudaDeviceReset() != cudaSuccess) return false;
    }
    setenv("GOSSAMER_BACKEND", "none", 1);
    return Product().run(new_handle().get()) != CUSPARSE_STATUS_SUCCESS;
  });
}

TEST(LegacyHandles, ThreadsKeepTheirOwnStreamsAndModes) {
  constexpr int kCalls = 500;
  const auto add_up = [](bool on_device) {
    const Product product;
    ModeScalar<double> one(1, on_device);
    const Stream stream = make_stream();
    const auto handle = new_handle(on_device);
    set_stream(handle.get(), stream);
    for (int call = 0; call < kCalls; ++call) {
      ok(product.run(handle.get(), in(one), in(one)));
      if (call % 100 == 0) gossamerCusparseLegacyRelease();
    }
    test::ok(hipStreamSynchronize(stream.get()));
    return product.y.numbers();
  };
  std::vector<std::future<Numbers>> sums;
  for (const bool on_device : {false, true, false, true})
    sums.push_back(std::async(std::launch::async, add_up, on_device));
  for (auto& sum : sums) EXPECT_EQ(sum.get(), (Numbers{21 * kCalls, 30 * kCalls}));
}

TEST(LegacyHandles, OneThreadUsesSeveralDevices) {
  if (context().backend() != Backend::cuda || Context::cuda_device_count() < 2)
    GTEST_SKIP() << "needs two GPUs";
  for (const int device : {0, 1, 1, 0}) {
    test::ok(hipSetDevice(device));
    const Product product;
    ok(product.run(new_handle().get()));
    EXPECT_EQ(product.y.numbers(), kAnswer);
  }
}

TEST(LegacyHandles, RemovedAndRemainingCallsMixOnOneStream) {
  if (context().backend() != Backend::cuda) GTEST_SKIP() << "cuSPARSE's own kernels need a GPU";
  const Product product;
  const DeviceArray<int> rows({0, 0, 1});
  product.a.offsets.assign({0, 0, 0});
  const Stream stream = make_stream();
  const auto handle = new_handle();
  set_stream(handle.get(), stream);
  ok(cusparseXcoo2csr(handle.get(), in(rows), 3, 2, in(product.a.offsets), CUSPARSE_INDEX_BASE_ZERO));
  ok(product.run(handle.get()));
  test::ok(hipStreamSynchronize(stream.get()));
  EXPECT_EQ(product.y.numbers(), kAnswer);
}

TEST(LegacyDescriptors, ACopyTakesEveryField) {
  const auto from = new_descriptor(1, CUSPARSE_MATRIX_TYPE_HERMITIAN);
  const auto to = new_descriptor(0);
  ok(cusparseSetMatFillMode(from.get(), CUSPARSE_FILL_MODE_UPPER));
  ok(cusparseSetMatDiagType(from.get(), CUSPARSE_DIAG_TYPE_UNIT));
  ok(cusparseCopyMatDescr(to.get(), from.get()));
  EXPECT_EQ(cusparseGetMatType(to.get()), CUSPARSE_MATRIX_TYPE_HERMITIAN);
  EXPECT_EQ(cusparseGetMatFillMode(to.get()), CUSPARSE_FILL_MODE_UPPER);
  EXPECT_EQ(cusparseGetMatDiagType(to.get()), CUSPARSE_DIAG_TYPE_UNIT);
  EXPECT_EQ(cusparseGetMatIndexBase(to.get()), CUSPARSE_INDEX_BASE_ONE);
}

TEST(LegacyStatuses, BadArguments) {
  constexpr auto kInvalid = CUSPARSE_STATUS_INVALID_VALUE;
  const Product p;
  const auto owner = new_handle();
  cusparseHandle_t handle = owner.get();
  cusparseMatDescr_t descriptor = p.a.descriptor.get();
  const auto hybrid = owned(cusparseCreateHybMat, cusparseDestroyHybMat);
  const auto to_hybrid = [&](int width, int partition) {
    return cusparseDcsr2hyb(handle, 2, 2, DESCRIBED(p.a), hybrid.get(), width,
                            static_cast<cusparseHybPartition_t>(partition));
  };
  const auto csrmv = [&](int operation, int rows, cusparseMatDescr_t given) {
    return cusparseDcsrmv(handle, static_cast<cusparseOperation_t>(operation), rows, 2, 3, &kOne, given,
                          ARRAYS(p.a), in(p.x), &kZero, in(p.y));
  };
  EXPECT_EQ(p.run(nullptr), CUSPARSE_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(p.run(handle, nullptr), kInvalid);
  EXPECT_EQ(csrmv(3, 2, descriptor), kInvalid);
  EXPECT_EQ(csrmv(0, -1, descriptor), kInvalid);
  EXPECT_EQ(csrmv(0, 2, nullptr), kInvalid);
  EXPECT_EQ(to_hybrid(-1, CUSPARSE_HYB_PARTITION_USER), kInvalid);
  EXPECT_EQ(to_hybrid(1, 3), kInvalid);
  EXPECT_EQ(cusparseCreateHybMat(nullptr), kInvalid);
  EXPECT_EQ(cusparseCreateCsrgemm2Info(nullptr), kInvalid);
  EXPECT_EQ(cusparseCopyMatDescr(nullptr, descriptor), kInvalid);
  EXPECT_EQ(cusparseCopyMatDescr(descriptor, nullptr), kInvalid);

  ok(cusparseSetMatType(descriptor, CUSPARSE_MATRIX_TYPE_SYMMETRIC));
  EXPECT_EQ(csrmv(0, 1, descriptor), kInvalid);
  EXPECT_EQ(cusparseDcsrmm(handle, kAsIs, 1, 1, 2, 2, &kOne, DESCRIBED(p.a), in(p.x), 2, &kZero, in(p.y), 2),
            kInvalid);
  EXPECT_EQ(to_hybrid(0, CUSPARSE_HYB_PARTITION_AUTO), CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED);
  EXPECT_EQ(cusparseDcsrmm2(handle, kAsIs, CUSPARSE_OPERATION_TRANSPOSE, 2, 1, 2, 3, &kOne, DESCRIBED(p.a),
                            in(p.x), 1, &kZero, in(p.y), 2),
            CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED);
  EXPECT_EQ(p.y.numbers(), (Numbers{0, 0}));
}

TEST(LegacyStatuses, AZeroPivotIsReportedInTheMatrixsIndexBase) {
  constexpr auto kPolicy = CUSPARSE_SOLVE_POLICY_NO_LEVEL;
  const Product p;
  const Matrix<double> a(HostCsr{2, 2, {0, 1, 2}, {0, 1}, {1, 0}}, 1);
  const auto handle = new_handle();
  const auto info = owned(cusparseCreateCsrsv2Info, cusparseDestroyCsrsv2Info);
  const DeviceArray<int> buffer(Numbers(64));
  int position = 0;
  ok(cusparseDcsrsv2_analysis(handle.get(), kAsIs, 2, 2, DESCRIBED(a), info.get(), kPolicy, in(buffer)));
  ok(cusparseXcsrsv2_zeroPivot(handle.get(), info.get(), &position));
  gossamerCusparseLegacyRelease();
  ok(cusparseDcsrsv2_solve(handle.get(), kAsIs, 2, 2, &kOne, DESCRIBED(a), info.get(), in(p.x), in(p.y),
                           kPolicy, in(buffer)));
  EXPECT_EQ(cusparseXcsrsv2_zeroPivot(handle.get(), info.get(), &position), CUSPARSE_STATUS_ZERO_PIVOT);
  EXPECT_EQ(position, 2);
}

TEST(LegacyStatuses, ACallThatMustWaitCannotBeCaptured) {
  const Product p;
  const Stream stream = make_stream();
  const auto handle = new_handle();
  set_stream(handle.get(), stream);
  const auto info = owned(cusparseCreateSolveAnalysisInfo, cusparseDestroySolveAnalysisInfo);
  const auto hybrid = owned(cusparseCreateHybMat, cusparseDestroyHybMat);
  const DeviceArray<double> cells{Numbers(4)};
  ok(cusparseDcsr2hyb(handle.get(), 2, 2, DESCRIBED(p.a), hybrid.get(), 0, CUSPARSE_HYB_PARTITION_AUTO));
  const Graph graph(stream.get(), [&] {
    EXPECT_EQ(cusparseDcsrsv_analysis(handle.get(), kAsIs, 2, p.a.nnz, DESCRIBED(p.a), info.get()),
              CUSPARSE_STATUS_NOT_SUPPORTED);
    EXPECT_EQ(cusparseDhyb2dense(handle.get(), p.a.descriptor.get(), hybrid.get(), in(cells), 2),
              CUSPARSE_STATUS_NOT_SUPPORTED);
  });
}

}  // namespace
}  // namespace gossamer::test::legacy
