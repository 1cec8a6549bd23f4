// SDDMM: a dense product at the entries of a sparse matrix.
#include "ops/multiply/sddmm.hpp"
#include "hipsparse/generic/mixed.hpp"
#include "hipsparse/rows.hpp"
#include "ops/convert/ell_bsr_formats.hpp"

namespace gossamer::hipsparse {
namespace {

struct DenseFactor {
  DenseOperand matrix;
  hipsparseOperation_t operation;

  template <class T>
  DenseView<const T> view(int batch = 0) const {
    return with_operation(operation, matrix.view<const T>(batch));
  }
};

/// Where C's values lie: compressed along its major axis, or else with a row for each.
template <class I>
struct Places {
  Places(const Context& context, const SparseMatrix& c) : store(context) {
    if (c.has_coordinates()) {
      rows = store.read(c.outer, c.nnz);
      pattern = {c.rows, c.cols, c.nnz, nullptr, store.read(c.inner, c.nnz), c.base};
    } else if (c.format == HIPSPARSE_FORMAT_BSR) {
      I* const row_indices = store.allocate(c.value_count());
      I* const columns = store.allocate(c.value_count());
      detail::write_block_coordinates(context, store.pattern(c), {c.block, c.block_layout}, row_indices,
                                      columns);
      rows = row_indices;
      pattern = {c.rows * c.block.rows, c.cols * c.block.cols, c.value_count(), nullptr, columns};
    } else {
      pattern = store.pattern(c);
    }
  }

  IndexStore<I> store;
  detail::Pattern<I> pattern;
  const I* rows = nullptr;
};

struct Sddmm {
  Sddmm(hipsparseOperation_t op_a, hipsparseOperation_t op_b, Scalars scalars, const void* left,
        const void* right, const void* result, hipDataType type, hipsparseSDDMMAlg_t algorithm)
      : a{described<DenseOperand>(left, "A"), checked(op_a, "opA")},
        b{described<DenseOperand>(right, "B"), checked(op_b, "opB")},
        c(described<SparseMatrix>(result, "C").checked()),
        compute_type(type) {
    scalars.require_both();
    in_range(algorithm, HIPSPARSE_SDDMM_ALG_DEFAULT, "alg");
    if (is_mixed()) {
      require_mixed_types(a.matrix.values.type, b.matrix.values.type, c.values.type, type);
    } else {
      for (const ValueArray& values : {a.matrix.values, b.matrix.values, c.values}) values.require_type(type);
      with_value_type(type, [](auto) {});
    }
    require_supported(c.has_single_entries() || c.format == HIPSPARSE_FORMAT_BSR, "SDDMM in an ELL format");
    require(a.view<char>().rows == c.rows * c.block.rows && a.view<char>().cols == b.view<char>().rows &&
                b.view<char>().cols == c.cols * c.block.cols,
            "the sizes of the operands", "do not agree");
    for (const int count : {a.matrix.batch_count, b.matrix.batch_count}) {
      require(count == 1 || count == c.batch_count, "an input's batch count",
              "is neither 1 nor the output's");
    }
  }

  bool is_mixed() const { return a.matrix.values.type == HIP_R_16F || a.matrix.values.type == HIP_R_16BF; }
  bool by_columns() const { return c.format == HIPSPARSE_FORMAT_CSC; }
  bool wide() const {
    return c.wide() || std::max({c.rows * c.block.rows, c.cols * c.block.cols, c.value_count()}) >
                           std::numeric_limits<int>::max();
  }

  template <class T, class I>
  void run(const Context& context, int batch, const Scaling<T>& scaling) const {
    const SparseMatrix one = c.batch(batch);
    const Places<I> places(context, one);
    const detail::Pattern<I>& pattern = places.pattern;
    const DenseView<const T> left = by_columns() ? transposed(b.view<T>(batch)) : a.view<T>(batch);
    const DenseView<const T> right = by_columns() ? transposed(a.view<T>(batch)) : b.view<T>(batch);
    T* const values = one.values.as<T>();
    if (pattern.row_offsets != nullptr)
      return detail::sddmm_csr(context, pattern, left, right, scaling, values);
    detail::sddmm_at<T, I>(context, {pattern.nnz, places.rows, pattern.column_indices, pattern.base}, left,
                           right, scaling, values);
  }

  template <class I>
  void run_mixed(const Context& context, int batch, const AnyScaling& scaling) const {
    const SparseMatrix one = c.batch(batch);
    const Places<I> places(context, one);
    const bool b_is_as_stored = b.operation == HIPSPARSE_OPERATION_NON_TRANSPOSE;
    // A row of each for every row, and for every column, of C.
    BatchInput u = cells_of(a.matrix, a.operation, batch);
    BatchInput v = cells_of(
        b.matrix, b_is_as_stored ? HIPSPARSE_OPERATION_TRANSPOSE : HIPSPARSE_OPERATION_NON_TRANSPOSE, batch);
    if (by_columns()) std::swap(u, v);
    detail::SampledProduct job = detail::checked_sampling(
        context, pattern_with(places.pattern), {u, "A"}, {v, "B"}, column_of(one.values, places.pattern.nnz));
    job.row_indices = places.rows;
    job.scaling = scaling;
    detail::sample(context, job);
  }

  DenseFactor a;
  DenseFactor b;
  SparseMatrix c;
  hipDataType compute_type;
};

void submit(const Handle& handle, const Sddmm& product, Scalars scalars) {
  check_indices(handle, product.c, "C");
  if (product.is_mixed()) {
    return with_index_type(product.wide(), [&]<class I>(I) {
      handle.submit(
          [product, factors = MixedScalars(handle, scalars, product.compute_type)](const Context& context) {
            std::optional<Array<float>> storage;
            const AnyScaling scaling = factors.for_sums(context, storage);
            for (int batch = 0; batch < product.c.batch_count; ++batch)
              product.run_mixed<I>(context, batch, scaling);
          });
    });
  }
  with_types(product.c.values.type, product.wide(), [&]<class T, class I>(T, I) {
    handle.submit([product, scaling = scalars.read<T>(handle)](const Context& context) {
      for (int batch = 0; batch < product.c.batch_count; ++batch) product.run<T, I>(context, batch, scaling);
    });
  });
}

}  // namespace
}  // namespace gossamer::hipsparse

using namespace gossamer::hipsparse;

// All three phases give these arguments the same names.
#define PRODUCT Sddmm(opA, opB, {alpha, beta}, A, B, C, computeType, alg)

hipsparseStatus_t hipsparseSDDMM_bufferSize(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                            hipsparseOperation_t opB, const void* alpha,
                                            hipsparseConstDnMatDescr_t A, hipsparseConstDnMatDescr_t B,
                                            const void* beta, hipsparseSpMatDescr_t C,
                                            hipDataType computeType, hipsparseSDDMMAlg_t alg,
                                            size_t* pBufferSizeInBytes) {
  return guarded(__func__, [&] {
    Handle::of(handle);
    unused(PRODUCT);
    report_token_buffer(pBufferSizeInBytes);
  });
}

hipsparseStatus_t hipsparseSDDMM_preprocess(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                            hipsparseOperation_t opB, const void* alpha,
                                            hipsparseConstDnMatDescr_t A, hipsparseConstDnMatDescr_t B,
                                            const void* beta, hipsparseSpMatDescr_t C,
                                            hipDataType computeType, hipsparseSDDMMAlg_t alg,
                                            void* /*externalBuffer*/) {
  return guarded(__func__, [&] {
    Handle::of(handle);
    unused(PRODUCT);
  });
}

hipsparseStatus_t hipsparseSDDMM(hipsparseHandle_t handle, hipsparseOperation_t opA, hipsparseOperation_t opB,
                                 const void* alpha, hipsparseConstDnMatDescr_t A,
                                 hipsparseConstDnMatDescr_t B, const void* beta, hipsparseSpMatDescr_t C,
                                 hipDataType computeType, hipsparseSDDMMAlg_t alg, void* /*externalBuffer*/) {
  return guarded(__func__, [&] { submit(Handle::of(handle), PRODUCT, {alpha, beta}); });
}
