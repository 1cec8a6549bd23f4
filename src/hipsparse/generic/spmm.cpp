// SpMV and SpMM in every format, and the legacy calls that are cases of them: bsrmm, gemmi and gemvi.
#include "hipsparse/generic/mixed.hpp"
#include "hipsparse/generic/product.hpp"
#include "ops/convert/arrays.hpp"

namespace gossamer::hipsparse {
namespace {

void check(const Product& product, hipDataType compute_type) {
  const SparseFactor& a = product.a;
  checked(a.operation, "opA");
  const bool b_is_as_stored = checked(product.b_operation, "opB") == HIPSPARSE_OPERATION_NON_TRANSPOSE;
  const DenseOperand& b = product.b;
  const DenseOperand& c = product.c;
  if (is_narrow(a.matrix.values.type)) {
    require_mixed_types(a.matrix.values.type, b.values.type, c.values.type, compute_type);
  } else {
    b.values.require_type(compute_type);
    c.values.require_type(compute_type);
    require_supported(promotes(a.matrix.values.type, compute_type), "this mixture of data types");
    if (!a.matrix.has_single_entries()) a.matrix.values.require_type(compute_type);
  }
  require_supported(a.matrix.has_single_entries() || !a.transposed(),
                    "a transposed matrix of blocks or slices");
  require(a.cols() == (b_is_as_stored ? b.rows : b.cols) && a.rows() == c.rows &&
              c.cols == (b_is_as_stored ? b.cols : b.rows),
          "the sizes of the operands", "do not agree");
  for (const int count : {a.matrix.batch_count, b.batch_count}) {
    require(count == 1 || count == c.batch_count, "an input's batch count", "is neither 1 nor the output's");
  }
  require(c.batch_count == 1 || c.batch_stride > 0 || c.rows == 0 || c.cols == 0, "the output's batch stride",
          "is 0");
}

template <class T, class I>
struct TypedPlan : Preprocessed {
  TypedPlan(const Context& context, const SparseFactor& a, const PlanOptions& options)
      : Preprocessed{a.operation, kDataType<T>},
        rows(context, a.matrix, a.transposed(), false),
        plan(context, {view_of(rows.pattern, a.matrix.values.as<const T>()), rows.transposed, a.conjugated()},
             options) {}

  Rows<I> rows;
  /// Each product gives it the present values.
  Plan<T, I> plan;
};

template <class T, class I>
void multiply_entries(const Context& context, const Product& product, const Scaling<T>& scaling) {
  const int uses = product.a.matrix.batch_count == 1 ? product.c.batch_count : 1;
  for (int first = 0; first < product.c.batch_count; first += uses) {
    const SparseFactor a{product.a.matrix.batch(first), product.a.operation};
    const auto multiply_batches = [&](const auto& operand) {
      for (int batch = first; batch < first + uses; ++batch) {
        multiply(context, operand, with_operation(product.b_operation, product.b.view<const T>(batch)),
                 product.c.view<T>(batch), scaling);
      }
    };
    const auto* kept = static_cast<const Preprocessed*>(a.matrix.plans[a.transposed()].get());
    if (kept != nullptr && kept->operation == a.operation && kept->compute_type == kDataType<T>) {
      const auto& typed = static_cast<const TypedPlan<T, I>&>(*kept);
      const RowValues<T> values(context, a.matrix.values, typed.rows);
      Plan<T, I> present = typed.plan;
      present.update_values(context, values.data());
      multiply_batches(present);
    } else {
      const Rows<I> rows(context, a.matrix, a.transposed(), uses > 1);
      const RowValues<T> values(context, a.matrix.values, rows);
      multiply_batches(
          SparseOperand<T, I>{view_of(rows.pattern, values.data()), rows.transposed, a.conjugated()});
    }
  }
}

void submit(const Handle& handle, const Product& product, Scalars scalars, hipDataType compute_type) {
  const SparseMatrix& a = product.a.matrix;
  // Not part of check(), since the earlier phases may be given one placeholder for every array.
  const void* const output = product.c.values.data;
  require(output == nullptr || output != product.b.values.data, "the dense input", "is the output");
  check_indices(handle, a, "A");
  if (is_narrow(a.values.type)) return submit_mixed(handle, product, scalars, compute_type);
  with_types(compute_type, a.wide(), [&]<class T, class I>(T, I) {
    handle.submit([product, scaling = scalars.read<T>(handle)](const Context& context) {
      if (product.a.matrix.has_single_entries()) return multiply_entries<T, I>(context, product, scaling);
      for (int batch = 0; batch < product.c.batch_count; ++batch) {
        multiply_groups<T, I>(context, product.a.matrix.batch(batch),
                              with_operation(product.b_operation, product.b.view<const T>(batch)),
                              product.c.view<T>(batch), scaling);
      }
    });
  });
}

/// What the three phases of a generic product have in common.
class GenericProduct {
 public:
  GenericProduct(hipsparseHandle_t handle, hipsparseOperation_t op_a, hipsparseOperation_t op_b,
                 Scalars scalars, const void* a, const void* b, const void* c, hipDataType compute_type)
      : handle_(Handle::of(handle)),
        descriptor_(described<SparseMatrix>(a, "matA")),
        scalars_(scalars),
        compute_type_(compute_type),
        product_{{descriptor_.checked(), op_a},
                 described<DenseOperand>(b, "the dense input"),
                 op_b,
                 described<DenseOperand>(c, "the dense output")} {
    scalars.require_both();
    check(product_, compute_type);
  }

  const GenericProduct& by(hipsparseSpMVAlg_t algorithm) const {
    in_range(algorithm, HIPSPARSE_SPMV_CSR_ALG3, "alg");
    return *this;
  }
  const GenericProduct& by(hipsparseSpMMAlg_t algorithm) const {
    in_range(algorithm, HIPSPARSE_SPMM_BSR_ALG1, "alg");
    require(algorithm <= HIPSPARSE_SPMM_CSR_ALG2 || algorithm >= HIPSPARSE_SPMM_CSR_ALG3, "alg",
            "is not a value of its enum");
    require_supported(descriptor_.format != HIPSPARSE_FORMAT_SLICED_ELL, "SpMM in sliced ELL format");
    return *this;
  }

  void plan() const {
    const SparseMatrix& a = product_.a.matrix;
    const bool transposed = product_.a.transposed();
    descriptor_.plans[transposed] = nullptr;
    if (!a.has_single_entries() || a.nnz == 0 || handle_.capturing()) return;
    check_indices(handle_, a, "A");
    if (is_narrow(a.values.type)) {
      descriptor_.plans[transposed] = plan_mixed(handle_, product_.a);
      return;
    }
    with_types(product_.c.values.type, a.wide(), [&]<class T, class I>(T, I) {
      const std::shared_ptr<const Preprocessed> kept = handle_.keep([&](const Context& context) {
        return TypedPlan<T, I>(context, product_.a, {.width = product_.c.cols});
      });
      descriptor_.plans[transposed] = kept;
    });
  }

  void run() const { submit(handle_, product_, scalars_, compute_type_); }

 private:
  const Handle& handle_;
  SparseMatrix& descriptor_;
  Scalars scalars_;
  hipDataType compute_type_;
  Product product_;
};

void bsrmm(const Handle& handle, hipsparseDirection_t direction, int block_size, Product product,
           Scalars scalars) {
  SparseMatrix& a = product.a.matrix;
  a.block_layout = layout_of(direction);
  require_supported(checked(product.a.operation, "transA") == HIPSPARSE_OPERATION_NON_TRANSPOSE,
                    "a transposed block matrix");
  require_supported(checked(product.b_operation, "transB") != HIPSPARSE_OPERATION_CONJUGATE_TRANSPOSE,
                    "a conjugated B");
  a.format = HIPSPARSE_FORMAT_BSR;
  a.block = {block_size, block_size};
  a.with_checked_arrays();
  require_sizes("n", product.c.cols);
  product.b.rows = product.a.cols();
  product.c.rows = product.a.rows();
  if (product.c.rows == 0 || product.c.cols == 0) return;
  if (product.b_operation != HIPSPARSE_OPERATION_NON_TRANSPOSE) std::swap(product.b.rows, product.b.cols);
  if (a.cols > 0) product.b.checked();
  product.c.checked();
  check(product, a.values.type);
  submit(handle, product, scalars, a.values.type);
}

/// C = A B is the transpose of B^T A^T, and a column-major matrix is its transpose in row-major order.
void gemmi(const Handle& handle, const DenseOperand& a, const SparseMatrix& b_transposed,
           const DenseOperand& c, Scalars scalars) {
  b_transposed.with_checked_arrays();
  require_sizes("m", a.rows);
  if (c.rows == 0 || c.cols == 0) return;
  const auto as_transpose = [](const DenseOperand& x) {
    return DenseOperand{x.cols, x.rows, x.leading_dimension, x.values, HIPSPARSE_ORDER_ROW};
  };
  const Product product{{b_transposed},
                        as_transpose(a.checked()),
                        HIPSPARSE_OPERATION_NON_TRANSPOSE,
                        as_transpose(c.checked())};
  check(product, a.values.type);
  submit(handle, product, scalars, a.values.type);
}

/// y^T = x^T op(A)^T, where x^T is a sparse matrix of one row.
template <class T>
void gemvi(const Handle& handle, hipsparseOperation_t operation, const DenseOperand& a, SparseVector x, T* y,
           Scalars scalars) {
  const auto matrix = with_operation(checked(operation, "transA"), a.checked().view<const T>());
  x.size = matrix.cols;
  x.checked();
  if (matrix.rows == 0) return;
  const auto output = row_major_view(required(y, "y"), 1, matrix.rows);
  const Scaling<T> scaling = scalars.read<T>(handle);
  check_indices(handle, x);
  handle.submit([=](const Context& context) {
    Array<int> offsets(context, 2);
    detail::write_progression<int>(context, x.base, static_cast<int>(x.nnz), 2, offsets.data());
    const CsrView<T> row{1, x.size, x.nnz, offsets.data(), x.indices.as<int>(), x.values.as<T>(), x.base};
    multiply(context, row, transposed(matrix), output, scaling);
  });
}

}  // namespace
}  // namespace gossamer::hipsparse

using namespace gossamer::hipsparse;

// The phases of a product give these arguments the same names.
#define SPMV                                                                                      \
  GenericProduct(handle, opA, HIPSPARSE_OPERATION_NON_TRANSPOSE, {alpha, beta}, matA, vecX, vecY, \
                 computeType)                                                                     \
      .by(alg)
#define SPMM GenericProduct(handle, opA, opB, {alpha, beta}, matA, matB, matC, computeType).by(alg)

hipsparseStatus_t hipsparseSpMV_bufferSize(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                           const void* alpha, hipsparseConstSpMatDescr_t matA,
                                           hipsparseConstDnVecDescr_t vecX, const void* beta,
                                           hipsparseDnVecDescr_t vecY, hipDataType computeType,
                                           hipsparseSpMVAlg_t alg, size_t* pBufferSizeInBytes) {
  return guarded(__func__, [&] {
    SPMV;
    report_token_buffer(pBufferSizeInBytes);
  });
}

hipsparseStatus_t hipsparseSpMV_preprocess(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                           const void* alpha, hipsparseConstSpMatDescr_t matA,
                                           hipsparseConstDnVecDescr_t vecX, const void* beta,
                                           hipsparseDnVecDescr_t vecY, hipDataType computeType,
                                           hipsparseSpMVAlg_t alg, void* /*externalBuffer*/) {
  return guarded(__func__, [&] { SPMV.plan(); });
}

hipsparseStatus_t hipsparseSpMV(hipsparseHandle_t handle, hipsparseOperation_t opA, const void* alpha,
                                hipsparseConstSpMatDescr_t matA, hipsparseConstDnVecDescr_t vecX,
                                const void* beta, hipsparseDnVecDescr_t vecY, hipDataType computeType,
                                hipsparseSpMVAlg_t alg, void* /*externalBuffer*/) {
  return guarded(__func__, [&] { SPMV.run(); });
}

hipsparseStatus_t hipsparseSpMM_bufferSize(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                           hipsparseOperation_t opB, const void* alpha,
                                           hipsparseConstSpMatDescr_t matA, hipsparseConstDnMatDescr_t matB,
                                           const void* beta, hipsparseDnMatDescr_t matC,
                                           hipDataType computeType, hipsparseSpMMAlg_t alg,
                                           size_t* pBufferSizeInBytes) {
  return guarded(__func__, [&] {
    SPMM;
    report_token_buffer(pBufferSizeInBytes);
  });
}

hipsparseStatus_t hipsparseSpMM_preprocess(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                           hipsparseOperation_t opB, const void* alpha,
                                           hipsparseConstSpMatDescr_t matA, hipsparseConstDnMatDescr_t matB,
                                           const void* beta, hipsparseDnMatDescr_t matC,
                                           hipDataType computeType, hipsparseSpMMAlg_t alg,
                                           void* /*externalBuffer*/) {
  return guarded(__func__, [&] { SPMM.plan(); });
}

hipsparseStatus_t hipsparseSpMM(hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB,
                                const void* alpha, hipsparseConstSpMatDescr_t matA,
                                hipsparseConstDnMatDescr_t matB, const void* beta, hipsparseDnMatDescr_t matC,
                                hipDataType computeType, hipsparseSpMMAlg_t alg, void* /*externalBuffer*/) {
  return guarded(__func__, [&] { SPMM.run(); });
}

#define INSTANTIATE(X, T)                                                                                  \
  GOSSAMER_HIPSPARSE_BSRMM(X, T) {                                                                         \
    return guarded(__func__, [&] {                                                                         \
      bsrmm(Handle::of(handle), dirA, blockDim,                                                            \
            {{csr(mb, kb, nnzb, bsrRowPtrA, bsrColIndA, bsrValA, general_base(descrA, "descrA")), transA}, \
             {0, n, ldb, B},                                                                               \
             transB,                                                                                       \
             {0, n, ldc, C}},                                                                              \
            {alpha, beta});                                                                                \
    });                                                                                                    \
  }                                                                                                        \
  GOSSAMER_HIPSPARSE_GEMMI(X, T) {                                                                         \
    return guarded(__func__, [&] {                                                                         \
      gemmi(Handle::of(handle), {m, k, lda, A}, csr(n, k, nnz, cscColPtrB, cscRowIndB, cscValB, 0),        \
            {m, n, ldc, C}, {alpha, beta});                                                                \
    });                                                                                                    \
  }                                                                                                        \
  GOSSAMER_HIPSPARSE_GEMVI_BUFFERSIZE(X, T) {                                                              \
    return guarded(__func__, [&] {                                                                         \
      Handle::of(handle);                                                                                  \
      checked(transA, "transA");                                                                           \
      require_sizes("m, n and nnz", m, n, nnz);                                                            \
      report_token_buffer(pBufferSizeInBytes);                                                             \
    });                                                                                                    \
  }                                                                                                        \
  GOSSAMER_HIPSPARSE_GEMVI(X, T) {                                                                         \
    unused(pBuffer);                                                                                       \
    return guarded(__func__, [&] {                                                                         \
      gemvi(Handle::of(handle), transA, {m, n, lda, A}, {0, nnz, xInd, x, base_of(idxBase)}, native(y),    \
            {alpha, beta});                                                                                \
    });                                                                                                    \
  }
GOSSAMER_HIPSPARSE_FOR_EACH_TYPE(INSTANTIATE)
