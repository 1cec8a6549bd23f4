// SpSV and SpSM.
#include "hipsparse/rows.hpp"
#include "ops/solve/triangle.hpp"

namespace gossamer::hipsparse {
namespace {

/// Values that updateMatrix has copied.
struct OwnValues {
  Array<std::byte> array;
  std::byte* data = array.data();
};

struct Analysis {
  /// The descriptor's address, and what it held.
  const void* identity = nullptr;
  std::int64_t rows = 0;
  std::int64_t nnz = 0;
  ValueArray values;
  /// An AnalysedTriangle of the matrix's index type.
  std::shared_ptr<const void> triangle;
};

/// What a descriptor of a solve points at. Upstream lets one serve both triangles and their transposes.
struct SolveDescriptor {
  Analysis analyses[2][2];
  const Analysis* latest = nullptr;
  std::shared_ptr<const OwnValues> entries;
  std::shared_ptr<const OwnValues> diagonal;
};

/// op(A) C = alpha op(B), with the checks that every phase makes.
class GenericSolve {
 public:
  GenericSolve(hipsparseHandle_t handle, hipsparseOperation_t op_a, hipsparseOperation_t op_b,
               const void* alpha, const void* a, const void* b, const void* c, hipDataType compute_type,
               int algorithm, const void* descriptor)
      : handle_(Handle::of(handle)),
        a_{described<SparseMatrix>(a, "matA").checked(), checked(op_a, "opA")},
        identity_(a),
        alpha_(required(alpha, "alpha")),
        b_(described<DenseOperand>(b, "the right-hand side")),
        b_operation_(checked(op_b, "opB")),
        c_(described<DenseOperand>(c, "the solution")),
        descriptor_(described<SolveDescriptor>(descriptor, "the solve's descriptor")) {
    require(algorithm == 0, "alg", "is not a value of its enum");
    const SparseMatrix& matrix = a_.matrix;
    for (const ValueArray& values : {matrix.values, b_.values, c_.values}) values.require_type(compute_type);
    require_supported(matrix.has_single_entries() || matrix.format == HIPSPARSE_FORMAT_SLICED_ELL,
                      "a solve with a matrix of blocks");
    require_supported(matrix.batch_count == 1 && b_.batch_count == 1 && c_.batch_count == 1,
                      "a batch of solves");
    require(matrix.rows == matrix.cols, "matA", "is not square");
    const auto given = with_operation(b_operation_, b_.view<const char>());
    const auto solution = c_.view<char>();
    require(given.rows == matrix.rows && solution.rows == matrix.rows && given.cols == solution.cols,
            "the sizes of the operands", "do not agree");
  }

  void analyse(const void* buffer) const {
    const SparseMatrix& a = a_.matrix;
    require_array(buffer, a.rows, "externalBuffer");
    handle_.forbid_capture();
    validate_indices(handle_, a, "A");
    const bool upper = stores_upper() != a_.transposed();
    std::shared_ptr<const void> triangle;
    with_index_type(a.wide(), [&]<class I>(I) {
      triangle = handle_.keep([&](const Context& context) {
        const Rows<I> rows(context, a, a_.transposed(), false);
        return detail::analyse_triangle<I>(context, {rows.pattern, rows.sources}, rows.transposed, upper);
      });
    });
    descriptor_.latest = &(stored_analysis() = {identity_, a.rows, a.inner_size(), a.values, triangle});
    descriptor_.entries = descriptor_.diagonal = nullptr;
  }

  void solve() const {
    const SparseMatrix& a = a_.matrix;
    if (c_.rows == 0 || c_.cols == 0) return;
    require_no_overlap();
    const Analysis& analysis = stored_analysis();
    require(analysis.identity == identity_ && analysis.rows == a.rows && analysis.nnz == a.inner_size() &&
                analysis.values.type == a.values.type,
            "the solve's descriptor", "holds no analysis of this matrix, fill mode and operation");
    const bool updated = descriptor_.latest->identity == identity_;
    const auto entries = updated ? descriptor_.entries : nullptr;
    const auto diagonal = updated ? descriptor_.diagonal : nullptr;
    with_types(a.values.type, a.wide(), [&]<class T, class I>(T, I) {
      const portable::TriangleValues<T> values{
          entries ? reinterpret_cast<const T*>(entries->data) : a.values.as<const T>(), a_.conjugated(),
          a.diagonal == HIPSPARSE_DIAG_TYPE_UNIT,
          diagonal ? reinterpret_cast<const T*>(diagonal->data) : nullptr};
      const detail::RightSides<T> sides{handle_.scalar(static_cast<const T*>(alpha_), "alpha"),
                                        with_operation(b_operation_, b_.view<const T>()), c_.view<T>()};
      const auto triangle = std::static_pointer_cast<const detail::AnalysedTriangle<I>>(analysis.triangle);
      handle_.submit([=, kept_alive = std::pair(entries, diagonal)](const Context& context) {
        detail::solve_analysed(context, *triangle, values, sides, nullptr);
      });
    });
  }

 private:
  /// Only for the solve itself, since the earlier phases may be given one placeholder for every array.
  void require_no_overlap() const {
    const auto given = with_operation(b_operation_, b_.view<const char>());
    const auto solution = c_.view<char>();
    const bool same_strides = (given.rows <= 1 || given.row_stride == solution.row_stride) &&
                              (given.cols <= 1 || given.column_stride == solution.column_stride);
    require(given.data != solution.data || same_strides, "the right-hand side and the solution",
            "are one array in two layouts");
  }

  bool stores_upper() const { return a_.matrix.fill_mode == HIPSPARSE_FILL_MODE_UPPER; }
  Analysis& stored_analysis() const { return descriptor_.analyses[stores_upper()][a_.transposed()]; }

  const Handle& handle_;
  SparseFactor a_;
  const void* identity_;
  const void* alpha_;
  DenseOperand b_;
  hipsparseOperation_t b_operation_;
  DenseOperand c_;
  SolveDescriptor& descriptor_;
};

/// It concerns the matrix that was analysed last.
void update_matrix(const Handle& handle, SolveDescriptor& descriptor, const void* values, int part) {
  const bool diagonal = in_range(part, int{HIPSPARSE_SPSV_UPDATE_DIAGONAL}, "updatePart") != 0;
  require(descriptor.latest != nullptr, "the solve's descriptor", "holds no analysis");
  const Analysis& analysis = *descriptor.latest;
  const std::int64_t count = diagonal ? analysis.rows : analysis.nnz;
  require_array(values, count, "newValues");
  const auto bytes = static_cast<std::int64_t>(count * analysis.values.element_size());
  std::shared_ptr<const OwnValues>& copy = diagonal ? descriptor.diagonal : descriptor.entries;
  if (copy == nullptr) {
    handle.forbid_capture();
    copy = handle.keep([&](const Context& context) { return OwnValues{{context, bytes}}; });
  }
  if (!diagonal && descriptor.diagonal != nullptr) {
    handle.forbid_capture();
    descriptor.diagonal = nullptr;
  }
  handle.submit(
      [copy, values, bytes](const Context& context) { context.executor().copy(copy->data, values, bytes); });
}

template <class Pointer>
hipsparseStatus_t create_descriptor(const char* function, Pointer* descriptor) {
  return guarded(function,
                 [&] { *required(descriptor, "descr") = reinterpret_cast<Pointer>(new SolveDescriptor); });
}

hipsparseStatus_t destroy_descriptor(void* descriptor) {
  delete static_cast<SolveDescriptor*>(descriptor);
  return HIPSPARSE_STATUS_SUCCESS;
}

}  // namespace
}  // namespace gossamer::hipsparse

using namespace gossamer::hipsparse;

// The phases of a solve give these arguments the same names.
#define SPSV \
  GenericSolve(handle, opA, HIPSPARSE_OPERATION_NON_TRANSPOSE, alpha, matA, x, y, computeType, alg, spsvDescr)
#define SPSM GenericSolve(handle, opA, opB, alpha, matA, matB, matC, computeType, alg, spsmDescr)

hipsparseStatus_t hipsparseSpSV_createDescr(hipsparseSpSVDescr_t* descr) {
  return create_descriptor(__func__, descr);
}

hipsparseStatus_t hipsparseSpSV_destroyDescr(hipsparseSpSVDescr_t descr) {
  return destroy_descriptor(descr);
}

hipsparseStatus_t hipsparseSpSV_bufferSize(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                           const void* alpha, hipsparseConstSpMatDescr_t matA,
                                           hipsparseConstDnVecDescr_t x, hipsparseDnVecDescr_t y,
                                           hipDataType computeType, hipsparseSpSVAlg_t alg,
                                           hipsparseSpSVDescr_t spsvDescr, size_t* pBufferSizeInBytes) {
  return guarded(__func__, [&] {
    SPSV;
    report_token_buffer(pBufferSizeInBytes);
  });
}

hipsparseStatus_t hipsparseSpSV_analysis(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                         const void* alpha, hipsparseConstSpMatDescr_t matA,
                                         hipsparseConstDnVecDescr_t x, hipsparseDnVecDescr_t y,
                                         hipDataType computeType, hipsparseSpSVAlg_t alg,
                                         hipsparseSpSVDescr_t spsvDescr, void* externalBuffer) {
  return guarded(__func__, [&] { SPSV.analyse(externalBuffer); });
}

hipsparseStatus_t hipsparseSpSV_solve(hipsparseHandle_t handle, hipsparseOperation_t opA, const void* alpha,
                                      hipsparseConstSpMatDescr_t matA, hipsparseConstDnVecDescr_t x,
                                      hipsparseDnVecDescr_t y, hipDataType computeType,
                                      hipsparseSpSVAlg_t alg, hipsparseSpSVDescr_t spsvDescr) {
  return guarded(__func__, [&] { SPSV.solve(); });
}

hipsparseStatus_t hipsparseSpSV_updateMatrix(hipsparseHandle_t handle, hipsparseSpSVDescr_t spsvDescr,
                                             void* newValues, hipsparseSpSVUpdate_t updatePart) {
  return guarded(__func__, [&] {
    update_matrix(Handle::of(handle), described<SolveDescriptor>(spsvDescr, "spsvDescr"), newValues,
                  updatePart);
  });
}

hipsparseStatus_t hipsparseSpSM_createDescr(hipsparseSpSMDescr_t* descr) {
  return create_descriptor(__func__, descr);
}

hipsparseStatus_t hipsparseSpSM_destroyDescr(hipsparseSpSMDescr_t descr) {
  return destroy_descriptor(descr);
}

hipsparseStatus_t hipsparseSpSM_bufferSize(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                           hipsparseOperation_t opB, const void* alpha,
                                           hipsparseConstSpMatDescr_t matA, hipsparseConstDnMatDescr_t matB,
                                           hipsparseDnMatDescr_t matC, hipDataType computeType,
                                           hipsparseSpSMAlg_t alg, hipsparseSpSMDescr_t spsmDescr,
                                           size_t* pBufferSizeInBytes) {
  return guarded(__func__, [&] {
    SPSM;
    report_token_buffer(pBufferSizeInBytes);
  });
}

hipsparseStatus_t hipsparseSpSM_analysis(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                         hipsparseOperation_t opB, const void* alpha,
                                         hipsparseConstSpMatDescr_t matA, hipsparseConstDnMatDescr_t matB,
                                         hipsparseDnMatDescr_t matC, hipDataType computeType,
                                         hipsparseSpSMAlg_t alg, hipsparseSpSMDescr_t spsmDescr,
                                         void* externalBuffer) {
  return guarded(__func__, [&] { SPSM.analyse(externalBuffer); });
}

hipsparseStatus_t hipsparseSpSM_solve(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                      hipsparseOperation_t opB, const void* alpha,
                                      hipsparseConstSpMatDescr_t matA, hipsparseConstDnMatDescr_t matB,
                                      hipsparseDnMatDescr_t matC, hipDataType computeType,
                                      hipsparseSpSMAlg_t alg, hipsparseSpSMDescr_t spsmDescr,
                                      void* /*externalBuffer*/) {
  return guarded(__func__, [&] { SPSM.solve(); });
}

hipsparseStatus_t hipsparseSpSM_solve_ex(hipsparseHandle_t handle, hipsparseOperation_t opA,
                                         hipsparseOperation_t opB, const void* alpha,
                                         hipsparseConstSpMatDescr_t matA, hipsparseConstDnMatDescr_t matB,
                                         hipsparseDnMatDescr_t matC, hipDataType computeType,
                                         hipsparseSpSMAlg_t alg, hipsparseSpSMDescr_t spsmDescr) {
  return guarded(__func__, [&] { SPSM.solve(); });
}

hipsparseStatus_t hipsparseSpSM_updateMatrix(hipsparseHandle_t handle, hipsparseSpSMDescr_t spsmDescr,
                                             void* newValues, hipsparseSpSMUpdate_t updatePart) {
  return guarded(__func__, [&] {
    update_matrix(Handle::of(handle), described<SolveDescriptor>(spsmDescr, "spsmDescr"), newValues,
                  updatePart);
  });
}
