// Every family against the naive reference, in both pointer modes and index bases.
#include <limits>

#include "cusparse_legacy/cases.hpp"

namespace gossamer::test::legacy {
namespace {

template <class T>
class Legacy : public testing::Test {};
TYPED_TEST_SUITE(Legacy, ValueTypes);

HostCsr identity(std::int64_t size) {
  HostCsr a{.cols = size, .values = Numbers(size, 1)};
  for (; a.rows < size; a.end_row()) a.columns.push_back(a.rows);
  return a;
}

/// The whole matrix that a descriptor makes of the stored one.
HostCsr meaning_of(const HostCsr& stored, cusparseMatDescr_t descriptor) {
  const cusparseMatrixType_t type = cusparseGetMatType(descriptor);
  if (type == CUSPARSE_MATRIX_TYPE_GENERAL) return stored;
  const HostDense cells = dense_of(stored);
  HostDense whole = cells;
  for (std::int64_t i = 0; i < whole.rows; ++i) {
    for (std::int64_t j = 0; j < whole.rows; ++j) {
      Number& cell = whole.values[i * whole.rows + j];
      const Number opposite = cells.values[j * whole.rows + i];
      if (i == j) {
        if (type == CUSPARSE_MATRIX_TYPE_HERMITIAN) cell = cell.real();
        if (cusparseGetMatDiagType(descriptor) == CUSPARSE_DIAG_TYPE_UNIT) cell = 1;
      } else if ((j > i) != (cusparseGetMatFillMode(descriptor) == CUSPARSE_FILL_MODE_UPPER)) {
        cell = type == CUSPARSE_MATRIX_TYPE_HERMITIAN ? std::conj(opposite) : opposite;
        if (type == CUSPARSE_MATRIX_TYPE_TRIANGULAR) cell = 0;
      }
    }
  }
  return non_zeros_of(whole);
}

/// The dense operands of C = alpha A B + beta C.
template <class T>
struct DenseProduct {
  DenseProduct(Trial<T>& trial, const HostCsr& a, int columns)
      : ldb(static_cast<int>(a.cols) + 2),
        ldc(static_cast<int>(a.rows) + 3),
        host_b{a.cols, columns, trial.values(a.cols * columns)},
        host_c{a.rows, columns, trial.values(a.rows * columns)},
        b(column_major(host_b, ldb)),
        c(column_major(host_c, ldc)),
        expected(column_major(reference::multiply(a, host_b, host_c, trial.alpha, trial.beta), ldc)) {}

  int ldb;
  int ldc;
  HostDense host_b;
  HostDense host_c;
  DeviceArray<T> b;
  DeviceArray<T> c;
  Numbers expected;
};

TYPED_TEST(Legacy, CsrmvAndCsrmmReadWhatTheDescriptorNames) {
  for_each_case<TypeParam>([](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    for (const int type : {0, 1, 2, 3}) {
      SCOPED_TRACE(type);
      const int rows = trial.size();
      const HostCsr stored = trial.matrix(rows, type == CUSPARSE_MATRIX_TYPE_GENERAL ? trial.size() : rows);
      const Matrix<TypeParam> a(stored, trial.base());
      ok(cusparseSetMatType(a.descriptor.get(), static_cast<cusparseMatrixType_t>(type)));
      choose_triangle(a.descriptor.get(), trial.random);
      const cusparseOperation_t operation = any_operation(trial.random);
      const HostCsr meant = applied(operation, meaning_of(stored, a.descriptor.get()));

      const DenseProduct<TypeParam> one(trial, meant, 1);
      CALL(csrmv, operation, a.rows, a.cols, a.nnz, in(trial.alpha_argument), DESCRIBED(a), in(one.b),
           in(trial.beta_argument), in(one.c));
      EXPECT_EQ(one.c.numbers(), one.expected);

      const DenseProduct<TypeParam> many(trial, meant, 3);
      CALL(csrmm, operation, a.rows, 3, a.cols, a.nnz, in(trial.alpha_argument), DESCRIBED(a), in(many.b),
           many.ldb, in(trial.beta_argument), in(many.c), many.ldc);
      EXPECT_EQ(many.c.numbers(), many.expected);
    }
  });
}

TEST(LegacyTriangles, IgnoredEntriesNeverMultiplyAnInfinity) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kOne = 1;
  constexpr double kZero = 0;
  // Neither triangle names both (0, 2) and (2, 0), and a unit diagonal ignores the stored one.
  const HostCsr stored{3, 3, {0, 2, 4, 5}, {0, 2, 0, 1, 2}, {2, 3, 4, 5, 6}};
  const auto handle = new_handle();
  for (const int type : {1, 2, 3}) {
    for (int variant = 0; variant < 16; ++variant) {
      const Matrix<double> a(stored, variant % 2);
      ok(cusparseSetMatType(a.descriptor.get(), static_cast<cusparseMatrixType_t>(type)));
      ok(cusparseSetMatFillMode(a.descriptor.get(), static_cast<cusparseFillMode_t>(variant / 2 % 2)));
      ok(cusparseSetMatDiagType(a.descriptor.get(), static_cast<cusparseDiagType_t>(variant / 4 % 2)));
      const auto operation = static_cast<cusparseOperation_t>(variant / 8);
      const HostCsr meant = applied(operation, meaning_of(stored, a.descriptor.get()));
      for (int infinite = 0; infinite < 3; ++infinite) {
        Numbers host_x(3, 1);
        host_x[infinite] = kInfinity;
        Numbers expected(3);
        for (std::int64_t row = 0; row < 3; ++row) {
          for (std::int64_t k = meant.offsets[row]; k < meant.offsets[row + 1]; ++k)
            expected[row] += meant.values[k].real() * host_x[meant.columns[k]].real();
        }
        const DeviceArray<double> x(host_x);
        const DeviceArray<double> y(Numbers(3, 7));
        ok(cusparseDcsrmv(handle.get(), operation, 3, 3, a.nnz, &kOne, DESCRIBED(a), in(x), &kZero, in(y)));
        EXPECT_EQ(y.numbers(), expected) << type << ' ' << variant << ' ' << infinite;
      }
    }
  }
}

TYPED_TEST(Legacy, Csrmm2AndGemmi) {
  for_each_case<TypeParam>([](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    const HostCsr stored = trial.matrix(trial.size(), trial.size());
    const Matrix<TypeParam> a(stored, trial.base());
    const DenseProduct<TypeParam> p(trial, stored, 3);
    // A row-major matrix is its column-major transpose.
    const DeviceArray<TypeParam> b_transposed(p.host_b.values);
    CALL(csrmm2, kAsIs, CUSPARSE_OPERATION_TRANSPOSE, a.rows, 3, a.cols, a.nnz, in(trial.alpha_argument),
         DESCRIBED(a), in(b_transposed), 3, in(trial.beta_argument), in(p.c), p.ldc);
    EXPECT_EQ(p.c.numbers(), p.expected);

    const Matrix<TypeParam> from_zero(stored, 0);
    const DeviceArray<TypeParam> c_transposed(p.host_c.values);
    CALL(gemmi, 3, a.rows, a.cols, a.nnz, in(trial.alpha_argument), in(b_transposed), 3, ARRAYS(from_zero),
         in(trial.beta_argument), in(c_transposed), 3);
    EXPECT_EQ(c_transposed.numbers(),
              reference::multiply(stored, p.host_b, p.host_c, trial.alpha, trial.beta).values);
  });
}

TYPED_TEST(Legacy, HybridMatricesOfAnyPartition) {
  for_each_case<TypeParam>([](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    // One long row makes most of the widest split padding, which hipSPARSE would refuse.
    const Indices lengths = joined({uniform_lengths(trial.size(), 0, 2, trial.random), {30}});
    const HostCsr stored = with_values(with_row_lengths(lengths, 35, Order::sorted, trial.random),
                                       kField<TypeParam>, Values::whole, trial.random);
    const Matrix<TypeParam> a(stored, trial.base());
    const auto hybrid = owned(cusparseCreateHybMat, cusparseDestroyHybMat);
    CALL(csr2hyb, a.rows, a.cols, DESCRIBED(a), hybrid.get(), 29,
         static_cast<cusparseHybPartition_t>(trial.random.between(0, 2)));

    const DenseProduct<TypeParam> p(trial, stored, 1);
    CALL(hybmv, kAsIs, in(trial.alpha_argument), a.descriptor.get(), hybrid.get(), in(p.b),
         in(trial.beta_argument), in(p.c));
    EXPECT_EQ(p.c.numbers(), p.expected);

    const auto back = Matrix<TypeParam>::blank(stored, a.base);
    CALL(hyb2csr, back.descriptor.get(), hybrid.get(), ARRAYS(back));
    EXPECT_EQ(differences(back.host(), stored), "");
  });
}

/// A sparse result, whose total is asked for in three cases of four.
template <class T>
struct SparseResult {
  SparseResult(Trial<T>& trial, HostCsr answer)
      : expected(std::move(answer)),
        c(Matrix<T>::blank(expected, trial.base())),
        count(-1, trial.on_device),
        counted(!trial.random.one_in(4)) {}

  int* total() { return counted ? count.data() : nullptr; }
  void verify() const {
    EXPECT_EQ(count.value(), counted ? expected.nnz() : -1);
    EXPECT_EQ(differences(c.host(), expected), "");
  }

  HostCsr expected;
  Matrix<T> c;
  ModeScalar<int> count;
  bool counted;
};

TYPED_TEST(Legacy, SparseSumsAndProducts) {
  for_each_case<TypeParam>([](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    constexpr Field kOfType = kField<TypeParam>;
    const int m = trial.size();
    const int n = trial.size();
    const int k = trial.size();
    const HostCsr host_a = trial.matrix(m, k);
    const HostCsr host_b = trial.matrix(k, n);
    const HostCsr host_d = trial.matrix(m, n);
    const HostCsr host_e = trial.matrix(m, n);
    const Matrix<TypeParam> a(host_a, trial.base());
    const Matrix<TypeParam> b(host_b, trial.base());
    const Matrix<TypeParam> d(host_d, trial.base());
    const Matrix<TypeParam> e(host_e, trial.base());
    const auto* alpha = in(trial.alpha_argument);
    const auto* beta = in(trial.beta_argument);

    SparseResult<TypeParam> sum(
        trial, reference::multiply(kOfType, identity(m), host_d, &host_e, trial.alpha, trial.beta));
    ok(cusparseXcsrgeamNnz(handle, m, n, PATTERN(d), PATTERN(e), sum.c.descriptor.get(), in(sum.c.offsets),
                           sum.total()));
    CALL(csrgeam, m, n, alpha, COUNTED(d), beta, COUNTED(e), DESCRIBED(sum.c));
    sum.verify();

    const cusparseOperation_t operation = any_operation(trial.random);
    const Matrix<TypeParam> as_transposed(applied(operation, host_a), trial.base());
    SparseResult<TypeParam> product(trial, reference::multiply(kOfType, host_a, host_b));
    ok(cusparseXcsrgemmNnz(handle, operation, kAsIs, m, n, k, PATTERN(as_transposed), PATTERN(b),
                           product.c.descriptor.get(), in(product.c.offsets), product.total()));
    CALL(csrgemm, operation, kAsIs, m, n, k, COUNTED(as_transposed), COUNTED(b), DESCRIBED(product.c));
    product.verify();

    // Without a product C would keep D's order, unlike the reference.
    const bool adds = a.nnz > 0 && b.nnz > 0 && !trial.random.one_in(3);
    if (!adds) beta = nullptr;
    SparseResult<TypeParam> both(trial, reference::multiply(kOfType, host_a, host_b, adds ? &host_d : nullptr,
                                                            trial.alpha, trial.beta));
    const auto info = owned(cusparseCreateCsrgemm2Info, cusparseDestroyCsrgemm2Info);
    std::size_t bytes = 0;
    CALL(csrgemm2_bufferSizeExt, m, n, k, alpha, PATTERN(a), PATTERN(b), beta, PATTERN(d), info.get(),
         &bytes);
    const DeviceArray<char> buffer{Numbers(bytes)};
    ok(cusparseXcsrgemm2Nnz(handle, m, n, k, PATTERN(a), PATTERN(b), PATTERN(d), both.c.descriptor.get(),
                            in(both.c.offsets), both.total(), info.get(), in(buffer)));
    CALL(csrgemm2, m, n, k, alpha, COUNTED(a), COUNTED(b), beta, COUNTED(d), DESCRIBED(both.c), info.get(),
         in(buffer));
    both.verify();
  });
}

TYPED_TEST(Legacy, TriangularSolvesUndoAProduct) {
  for_each_case<TypeParam>([](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    constexpr auto kPolicy = CUSPARSE_SOLVE_POLICY_USE_LEVEL;
    const HostCsr stored =
        with_pivots(random_square(30, trial.random), kField<TypeParam>, false, trial.random);
    const Matrix<TypeParam> a(stored, trial.base());
    choose_triangle(a.descriptor.get(), trial.random);
    const cusparseOperation_t op = any_operation(trial.random);
    const HostCsr meant = applied(
        op, triangle_of(stored, cusparseGetMatFillMode(a.descriptor.get()) == CUSPARSE_FILL_MODE_UPPER,
                        cusparseGetMatDiagType(a.descriptor.get()) == CUSPARSE_DIAG_TYPE_UNIT));
    HostDense x{a.rows, 2, trial.values(2L * a.rows)};
    const int ld = a.rows + 1;
    const DeviceArray<TypeParam> b(column_major(reference::multiply(meant, x, x), ld));
    for (Number& value : x.values) value *= trial.alpha;
    const Numbers expected = column_major(x, ld);
    const auto* const alpha = in(trial.alpha_argument);

    const auto one = owned(cusparseCreateCsrsv2Info, cusparseDestroyCsrsv2Info);
    int bytes = 0;
    std::size_t wide_bytes = 0;
    CALL(csrsv2_bufferSize, op, a.rows, a.nnz, DESCRIBED(a), one.get(), &bytes);
    CALL(csrsv2_bufferSizeExt, op, a.rows, a.nnz, DESCRIBED(a), one.get(), &wide_bytes);
    EXPECT_EQ(wide_bytes, bytes);
    const DeviceArray<int> buffer{Numbers(bytes)};
    const DeviceArray<TypeParam> first(Numbers(a.rows));
    CALL(csrsv2_analysis, op, a.rows, a.nnz, DESCRIBED(a), one.get(), kPolicy, in(buffer));
    CALL(csrsv2_solve, op, a.rows, a.nnz, alpha, DESCRIBED(a), one.get(), in(b), in(first), kPolicy,
         in(buffer));
    EXPECT_EQ(first.numbers(), Numbers(expected.begin(), expected.begin() + a.rows));

    const auto many = owned(cusparseCreateCsrsm2Info, cusparseDestroyCsrsm2Info);
#define SIDES 0, op, kAsIs, a.rows, 2, a.nnz, alpha, DESCRIBED(a), in(b), ld, many.get(), kPolicy
    CALL(csrsm2_bufferSizeExt, SIDES, &wide_bytes);
    CALL(csrsm2_analysis, SIDES, in(buffer));
    CALL(csrsm2_solve, SIDES, in(buffer));
    EXPECT_EQ(b.numbers(), expected);
    ModeScalar<int> position(-7, trial.on_device);
    ok(cusparseXcsrsm2_zeroPivot(handle, many.get(), position.data()));
    EXPECT_EQ(position.value(), -1);
  });
}

TYPED_TEST(Legacy, Conversions) {
  for_each_case<TypeParam>([](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    const int m = trial.size() + 1;
    const int n = trial.size() + 1;
    const int lda = m + 2;
    const int base = trial.base();
    const HostDense cells = dense_of(trial.matrix(m, n));
    const HostCsr by_rows = non_zeros_of(cells);
    const HostCsr by_columns = reference::transposed(by_rows);
    const DeviceArray<TypeParam> dense(column_major(cells, lda));

    const auto csr = Matrix<TypeParam>::blank(by_rows, base);
    CALL(dense2csr, m, n, csr.descriptor.get(), in(dense), lda, in(row_lengths(by_rows)), ARRAYS(csr));
    EXPECT_EQ(differences(csr.host(), by_rows), "");

    const auto csc = Matrix<TypeParam>::blank(by_columns, base);
    CALL(dense2csc, m, n, csc.descriptor.get(), in(dense), lda, in(row_lengths(by_columns)), in(csc.values),
         in(csc.columns), in(csc.offsets));
    EXPECT_EQ(differences(csc.host(), by_columns), "");

    const auto as_transposed = Matrix<TypeParam>::blank(by_columns, base);
    CALL(csr2csc, m, n, csr.nnz, ARRAYS(csr), in(as_transposed.values), in(as_transposed.columns),
         in(as_transposed.offsets), CUSPARSE_ACTION_NUMERIC, static_cast<cusparseIndexBase_t>(base));
    EXPECT_EQ(differences(as_transposed.host(), by_columns), "");

    const Numbers untouched(dense.numbers().size(), 99);
    dense.assign(untouched);
    CALL(csr2dense, m, n, DESCRIBED(csr), in(dense), lda);
    EXPECT_EQ(dense.numbers(), column_major(cells, lda));
    dense.assign(untouched);
    CALL(csc2dense, m, n, csc.descriptor.get(), in(csc.values), in(csc.columns), in(csc.offsets), in(dense),
         lda);
    EXPECT_EQ(dense.numbers(), column_major(cells, lda));
  });
}

TYPED_TEST(Legacy, Level1) {
  for_each_case<TypeParam>([](Trial<TypeParam>& trial, cusparseHandle_t handle) {
    const int nnz = trial.size();
    const auto base = static_cast<cusparseIndexBase_t>(trial.base());
    const Indices places = with_row_lengths({nnz}, 50, Order::sorted, trial.random).columns;
    const DeviceArray<int> indices = device_indices(places, base);
    Numbers host_x = trial.values(nnz);
    Numbers host_y = trial.values(50);
    const DeviceArray<TypeParam> x(host_x);
    const DeviceArray<TypeParam> y(host_y);
    const auto expect = [&](const char* name, const auto& step) {
      for (int k = 0; k < nnz; ++k) step(host_x[k], host_y[places[k]]);
      EXPECT_EQ(x.numbers(), host_x) << name;
      EXPECT_EQ(y.numbers(), host_y) << name;
    };

    CALL(axpyi, nnz, in(trial.alpha_argument), in(x), in(indices), in(y), base);
    expect("axpyi", [&](Number& u, Number& v) { v += trial.alpha * u; });

    ModeScalar<TypeParam> dot(99, trial.on_device);
    Number sum = 0;
    CALL(doti, nnz, in(x), in(indices), in(y), in(dot), base);
    expect("doti", [&](Number& u, Number& v) { sum += u * v; });
    EXPECT_EQ(dot.value(), from_number<TypeParam>(sum));

    if constexpr (std::is_class_v<TypeParam>) {
      sum = 0;
      ok(of_type<TypeParam>(nullptr, nullptr, cusparseCdotci, cusparseZdotci)(handle, nnz, in(x), in(indices),
                                                                              in(y), in(dot), base));
      expect("dotci", [&](Number& u, Number& v) { sum += std::conj(u) * v; });
      EXPECT_EQ(dot.value(), from_number<TypeParam>(sum));
    } else {
      ok(of_type<TypeParam>(cusparseSroti, cusparseDroti)(
          handle, nnz, in(x), in(indices), in(y), in(trial.alpha_argument), in(trial.beta_argument), base));
      expect("roti", [&](Number& u, Number& v) {
        const Number old = std::exchange(u, trial.alpha * u + trial.beta * v);
        v = trial.alpha * v - trial.beta * old;
      });
    }

    CALL(gthrz, nnz, in(y), in(x), in(indices), base);
    expect("gthrz", [](Number& u, Number& v) { u = std::exchange(v, 0); });
    CALL(sctr, nnz, in(x), in(indices), in(y), base);
    expect("sctr", [](Number& u, Number& v) { v = u; });
    x.assign(Numbers(nnz, 99));
    CALL(gthr, nnz, in(y), in(x), in(indices), base);
    expect("gthr", [](Number& u, Number& v) { u = v; });
  });
}

}  // namespace
}  // namespace gossamer::test::legacy
