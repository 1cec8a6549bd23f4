// The products and conversions that hipSPARSE has under no name of their own.
#include "cusparse_legacy/cases.hpp"

namespace gossamer::test::legacy {
namespace {

// Programs store these in variables of the enums' types.
static_assert(std::is_same_v<decltype(CUSPARSE_MV_ALG_DEFAULT), cusparseSpMVAlg_t>);
static_assert(std::is_same_v<decltype(CUSPARSE_CSRMM_ALG1), cusparseSpMMAlg_t>);
static_assert(std::is_same_v<decltype(CUSPARSE_CSR2CSC_ALG2), cusparseCsr2CscAlg_t>);
static_assert(CUSPARSE_COOMV_ALG == 1 && CUSPARSE_CSRMV_ALG1 == 2 && CUSPARSE_CSRMV_ALG2 == 3);
static_assert(CUSPARSE_MM_ALG_DEFAULT == 0 && CUSPARSE_COOMM_ALG1 == 1 && CUSPARSE_COOMM_ALG2 == 2 &&
              CUSPARSE_COOMM_ALG3 == 3 && CUSPARSE_CSRMM_ALG1 == 4);

template <class T>
class Variants : public testing::Test {};
TYPED_TEST_SUITE(Variants, ValueTypes);

TYPED_TEST(Variants, OfCsrmv) {
  for_each_case<TypeParam>([](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    constexpr cudaDataType kType = kDataType<TypeParam>;
    const int m = trial.size() + 1;
    const HostCsr stored = trial.matrix(m, trial.size() + 1);
    const Matrix<TypeParam> a(stored, trial.base());
    const cusparseOperation_t op = any_operation(trial.random);
    const HostCsr meant = applied(op, stored);
    const HostDense x{meant.cols, 1, trial.values(meant.cols)}, y{meant.rows, 1, trial.values(meant.rows)};
    const Numbers expected = reference::multiply(meant, x, y, trial.alpha, trial.beta).values;
    const DeviceArray<TypeParam> input(x.values), output(y.values);
    const auto* const alpha = in(trial.alpha_argument);
    const auto* const beta = in(trial.beta_argument);
    CALL(csrmv_mp, op, a.rows, a.cols, a.nnz, alpha, DESCRIBED(a), in(input), beta, in(output));
    EXPECT_EQ(output.numbers(), expected);

    output.assign(y.values);
    const auto extended = [&](auto function, auto last) {
      ok(function(handle, CUSPARSE_ALG_MERGE_PATH, op, a.rows, a.cols, a.nnz, alpha, kType,
                  a.descriptor.get(), in(a.values), kType, in(a.offsets), in(a.columns), in(input), kType,
                  beta, kType, in(output), kType, kType, last));
    };
    std::size_t bytes = 0;
    extended(cusparseCsrmvEx_bufferSize, &bytes);
    const DeviceArray<char> buffer{Numbers(bytes)};
    extended(cusparseCsrmvEx, buffer.data());
    EXPECT_EQ(output.numbers(), expected);
  });
}

TYPED_TEST(Variants, BsrxmvUpdatesTheMaskedRows) {
  const auto owner = new_handle();
  cusparseHandle_t handle = owner.get();
  const auto descriptor = new_descriptor(0);
  const DeviceArray<int> mask({1}), offsets({0, 1, 2}), columns({0, 0});
  const DeviceArray<TypeParam> values({9, 9, 9, 9, 1, 2, 3, 4}), x({1, 10}), y({5, 6, 7, 8});
  ModeScalar<TypeParam> one(1, false);
  CALL(bsrxmv, CUSPARSE_DIRECTION_COLUMN, kAsIs, 1, 2, 1, 2, in(one), descriptor.get(), in(values), in(mask),
       in(offsets), in(offsets) + 1, in(columns), 2, in(x), in(one), in(y));
  EXPECT_EQ(y.numbers(), (Numbers{5, 6, 38, 50}));
}

TYPED_TEST(Variants, ConstrainedGemmReadsCusparsesDescriptors) {
  constexpr cudaDataType kType = kDataType<TypeParam>;
  const auto handle = new_handle();
  const Matrix<TypeParam> c(small_matrix(), 1);
  const DeviceArray<TypeParam> left({1, 2, 99, 3, 4, 99}), right({1, 10, 100, 1000});
  cusparseDnMatDescr_t a = nullptr, b = nullptr;
  cusparseSpMatDescr_t result = nullptr;
  ok(cusparseCreateDnMat(&a, 2, 2, 3, in(left), kType, CUSPARSE_ORDER_ROW));
  ok(cusparseCreateDnMat(&b, 2, 2, 2, in(right), kType, CUSPARSE_ORDER_COL));
  ok(cusparseCreateCsr(&result, 2, 2, 3, in(c.offsets), in(c.columns), in(c.values), CUSPARSE_INDEX_32I,
                       CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ONE, kType));
  ModeScalar<TypeParam> one(1, false);
  std::size_t bytes = 0;
  ok(cusparseConstrainedGeMM_bufferSize(handle.get(), kAsIs, kAsIs, in(one), a, b, in(one), result, kType,
                                        &bytes));
  const DeviceArray<char> buffer{Numbers(bytes)};
  ok(cusparseConstrainedGeMM(handle.get(), kAsIs, kAsIs, in(one), a, b, in(one), result, kType, in(buffer)));
  EXPECT_EQ(c.values.numbers(), (Numbers{22, 2102, 4303}));
  ok(cusparseDestroyDnMat(a));
  ok(cusparseDestroyDnMat(b));
  ok(cusparseDestroySpMat(result));
}

TYPED_TEST(Variants, OfConversions) {
  for_each_case<TypeParam>([](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    constexpr cudaDataType kType = kDataType<TypeParam>;
    const int m = trial.size() + 1, n = trial.size() + 1, lda = m + 2, base = trial.base();
    const HostDense cells = dense_of(trial.matrix(m, n));
    const HostCsr by_columns = reference::transposed(non_zeros_of(cells));
    const DeviceArray<TypeParam> dense(column_major(cells, lda));
    const Matrix<TypeParam> csr(non_zeros_of(cells), base);
    auto hybrid = owned(cusparseCreateHybMat, cusparseDestroyHybMat);

    auto csc = Matrix<TypeParam>::blank(by_columns, base);
    ok(cusparseCsr2cscEx(handle, m, n, csr.nnz, in(csr.values), kType, in(csr.offsets), in(csr.columns),
                         in(csc.values), kType, in(csc.columns), in(csc.offsets), CUSPARSE_ACTION_NUMERIC,
                         static_cast<cusparseIndexBase_t>(base), kType));
    EXPECT_EQ(differences(csc.host(), by_columns), "");

    csc = Matrix<TypeParam>::blank(by_columns, base);
    CALL(dense2hyb, m, n, csc.descriptor.get(), in(dense), lda, in(row_lengths(non_zeros_of(cells))),
         hybrid.get(), 0, CUSPARSE_HYB_PARTITION_AUTO);
    CALL(hyb2csc, csc.descriptor.get(), hybrid.get(), in(csc.values), in(csc.columns), in(csc.offsets));
    EXPECT_EQ(differences(csc.host(), by_columns), "");

    hybrid = owned(cusparseCreateHybMat, cusparseDestroyHybMat);
    dense.assign(Numbers(dense.numbers().size(), 99));
    CALL(csc2hyb, m, n, csc.descriptor.get(), in(csc.values), in(csc.columns), in(csc.offsets), hybrid.get(),
         3, CUSPARSE_HYB_PARTITION_USER);
    CALL(hyb2dense, csc.descriptor.get(), hybrid.get(), in(dense), lda);
    EXPECT_EQ(dense.numbers(), column_major(cells, lda));
  });
}

}  // namespace
}  // namespace gossamer::test::legacy
