// csrsv, csrsm, hybsv, csrilu0, csric0 and gtsv.
#include "cusparse_legacy/cases.hpp"

namespace gossamer::test::legacy {
namespace {

template <class T>
class FirstSolves : public testing::Test {};
TYPED_TEST_SUITE(FirstSolves, ValueTypes);

auto new_info() {
  return owned(cusparseCreateSolveAnalysisInfo, cusparseDestroySolveAnalysisInfo);
}

TYPED_TEST(FirstSolves, UndoAProduct) {
  for_each_case<TypeParam>([](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    constexpr cudaDataType kType = kDataType<TypeParam>;
    const HostCsr stored =
        with_pivots(random_square(30, trial.random), kField<TypeParam>, false, trial.random);
    const Matrix<TypeParam> a(stored, trial.base());
    const auto hybrid = owned(cusparseCreateHybMat, cusparseDestroyHybMat);
    CALL(csr2hyb, a.rows, a.cols, DESCRIBED(a), hybrid.get(), 0, CUSPARSE_HYB_PARTITION_AUTO);
    choose_triangle(a.descriptor.get(), trial.random);
    ok(cusparseSetMatType(a.descriptor.get(), static_cast<cusparseMatrixType_t>(trial.random.between(0, 3))));
    const cusparseOperation_t op = any_operation(trial.random);
    const HostCsr meant = applied(
        op, triangle_of(stored, cusparseGetMatFillMode(a.descriptor.get()) == CUSPARSE_FILL_MODE_UPPER,
                        cusparseGetMatDiagType(a.descriptor.get()) == CUSPARSE_DIAG_TYPE_UNIT));
    HostDense x{a.rows, 2, trial.values(2L * a.rows)};
    const int ldf = a.rows + 1, ldx = a.rows + 2;
    const DeviceArray<TypeParam> f(column_major(reference::multiply(meant, x, x), ldf));
    for (Number& value : x.values) value *= trial.alpha;
    const Numbers expected = column_major(x, ldx);
    const auto* const alpha = in(trial.alpha_argument);
    const DeviceArray<TypeParam> solution(Numbers(expected.size(), 99));
    const auto expect_columns = [&](std::ptrdiff_t count, const char* name) {
      Numbers part(expected.size(), 99);
      std::copy_n(expected.begin(), count * ldx, part.begin());
      EXPECT_EQ(solution.numbers(), part) << name;
      solution.assign(Numbers(expected.size(), 99));
    };

    auto info = new_info();
    CALL(csrsv_analysis, op, a.rows, a.nnz, DESCRIBED(a), info.get());
    CALL(csrsv_solve, op, a.rows, alpha, DESCRIBED(a), info.get(), in(f), in(solution));
    expect_columns(1, "csrsv");
    info = new_info();
    CALL(csrsm_analysis, op, a.rows, a.nnz, DESCRIBED(a), info.get());
    CALL(csrsm_solve, op, a.rows, 2, alpha, DESCRIBED(a), info.get(), in(f), ldf, in(solution), ldx);
    expect_columns(2, "csrsm");
    info = new_info();
    CALL(hybsv_analysis, op, a.descriptor.get(), hybrid.get(), info.get());
    CALL(hybsv_solve, op, alpha, a.descriptor.get(), hybrid.get(), info.get(), in(f), in(solution));
    expect_columns(1, "hybsv");
    info = new_info();
    ok(cusparseCsrsv_analysisEx(handle, op, a.rows, a.nnz, a.descriptor.get(), in(a.values), kType,
                                in(a.offsets), in(a.columns), info.get(), kType));
    ok(cusparseCsrsv_solveEx(handle, op, a.rows, alpha, kType, a.descriptor.get(), in(a.values), kType,
                             in(a.offsets), in(a.columns), info.get(), in(f), kType, in(solution), kType,
                             kType));
    expect_columns(1, "csrsv_solveEx");
  });
}

TYPED_TEST(FirstSolves, IluFactorsEachNewMatrixOfAnInfo) {
  const auto info = new_info();
  for_each_case<TypeParam>([&](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    const cusparseOperation_t op = any_operation(trial.random);
    const Factorable known = lu_case(random_square(30, trial.random), kField<TypeParam>, trial.random);
    const HostCsr stored = applied(op, known.matrix);
    const Matrix<TypeParam> a(stored, trial.base());
    CALL(csrsv_analysis, op, a.rows, a.nnz, DESCRIBED(a), info.get());
    CALL(csrilu0, op, a.rows, DESCRIBED(a), info.get());
    EXPECT_EQ(differences(a.host(), applied(op, known.factored)), "");
    a.values.assign(stored.values);
    ok(cusparseCsrilu0Ex(handle, op, a.rows, a.descriptor.get(), in(a.values), kDataType<TypeParam>,
                         in(a.offsets), in(a.columns), info.get(), kDataType<TypeParam>));
    EXPECT_EQ(differences(a.host(), applied(op, known.factored)), "");
  });
}

TYPED_TEST(FirstSolves, CholeskyFactorsEitherTriangle) {
  for_each_case<TypeParam>([](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    const bool upper = trial.random.one_in(2);
    const Factorable known = cholesky_case(random_square(30, trial.random), kField<TypeParam>, trial.random);
    const auto stored = [&](const HostCsr& a) {
      return reference::in_form(triangle_of(a, false), upper, upper);
    };
    const Matrix<TypeParam> a(stored(known.matrix), trial.base());
    ok(cusparseSetMatType(a.descriptor.get(), CUSPARSE_MATRIX_TYPE_HERMITIAN));
    ok(cusparseSetMatFillMode(a.descriptor.get(),
                              upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER));
    const auto info = new_info();
    CALL(csrsv_analysis, kAsIs, a.rows, a.nnz, DESCRIBED(a), info.get());
    CALL(csric0, kAsIs, a.rows, DESCRIBED(a), info.get());
    EXPECT_EQ(differences(a.host(), stored(known.factored)), "");
  });
}

TYPED_TEST(FirstSolves, TridiagonalSystems) {
  const auto owner = new_handle();
  cusparseHandle_t handle = owner.get();
  // Two systems: [4 1 0; 2 4 1; 0 1 4], and one that needs pivots, [0 1 0; 1 0 1; 0 1 1].
  const DeviceArray<TypeParam> lower({0, 2, 1, 0, 1, 1}), middle({4, 4, 4, 0, 0, 1}),
      upper({1, 1, 0, 1, 1, 0});
  const auto expect = [](const DeviceArray<TypeParam>& actual, const Numbers& expected) {
    for (std::size_t k = 0; k < expected.size(); ++k)
      EXPECT_LT(std::abs(actual.numbers()[k] - expected[k]), 1e-5) << k;
  };
  const DeviceArray<TypeParam> b({2, 4, 5, 99, 4, 8, 10, 99});
  CALL(gtsv, 3, 2, in(lower) + 3, in(middle) + 3, in(upper) + 3, in(b), 4);
  expect(b, {1, 2, 3, 99, 2, 4, 6, 99});
  b.assign({6, 13, 14, 99, 12, 26, 28, 99});
  CALL(gtsv_nopivot, 3, 2, in(lower), in(middle), in(upper), in(b), 4);
  expect(b, {1, 2, 3, 99, 2, 4, 6, 99});
  middle.assign({4, 4, 4, 3, 3, 3});
  b.assign({6, 13, 14, 5, 10, 11, 99, 99});
  CALL(gtsvStridedBatch, 3, in(lower), in(middle), in(upper), in(b), 2, 3);
  expect(b, {1, 2, 3, 1, 2, 3, 99, 99});
}

TEST(FirstSolvesRefuse, WhatHasNotBeenAnalysedOrHasMixedTypes) {
  const auto handle = new_handle();
  const auto info = new_info();
  const Matrix<double> a(small_matrix(), 0);
  const DeviceArray<double> x({1, 1});
  const double one = 1;
  const auto solve = [&](cusparseOperation_t op, cusparseSolveAnalysisInfo_t given) {
    return cusparseDcsrsv_solve(handle.get(), op, 2, &one, DESCRIBED(a), given, in(x), in(x));
  };
  constexpr auto kInvalid = CUSPARSE_STATUS_INVALID_VALUE;
  EXPECT_EQ(solve(kAsIs, info.get()), kInvalid);
  EXPECT_EQ(solve(kAsIs, nullptr), kInvalid);
  EXPECT_EQ(cusparseDcsrilu0(handle.get(), kAsIs, 2, DESCRIBED(a), info.get()), kInvalid);
  EXPECT_EQ(cusparseDcsrsv_analysis(handle.get(), kAsIs, 2, 3, nullptr, ARRAYS(a), info.get()), kInvalid);
  EXPECT_EQ(cusparseDcsrsv_analysis(nullptr, kAsIs, 2, 3, DESCRIBED(a), info.get()),
            CUSPARSE_STATUS_NOT_INITIALIZED);
  ok(cusparseDcsrsv_analysis(handle.get(), kAsIs, 2, 3, DESCRIBED(a), info.get()));
  EXPECT_EQ(solve(CUSPARSE_OPERATION_TRANSPOSE, info.get()), kInvalid);
  EXPECT_EQ(cusparseCsrilu0Ex(handle.get(), kAsIs, 2, a.descriptor.get(), in(a.values), CUDA_R_16F,
                              in(a.offsets), in(a.columns), info.get(), CUDA_R_32F),
            CUSPARSE_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(x.numbers(), (Numbers{1, 1}));
  EXPECT_EQ(a.values.numbers(), small_matrix().values);
}

}  // namespace
}  // namespace gossamer::test::legacy
