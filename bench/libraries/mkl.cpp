// oneMKL's inspector-executor calls.
#include <fmt/core.h>

#include <algorithm>
#include <complex>
#include <stdexcept>

#define MKL_Complex8 std::complex<float>
#define MKL_Complex16 std::complex<double>
#include <mkl_service.h>
#include <mkl_spblas.h>
#include <mkl_trans.h>

#include "libraries/libraries.hpp"

namespace gossamer::bench {
namespace {

constexpr matrix_descr kGeneral{SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL, SPARSE_DIAG_NON_UNIT};
constexpr sparse_operation_t kNonTransposed = SPARSE_OPERATION_NON_TRANSPOSE;
/// Enough for oneMKL to find any optimisation worth its cost.
constexpr int kExpectedCalls = 100000;

template <class T, class I>
struct Calls;

#define CALLS(T, letter, I, MklIndex, suffix)                                    \
  template <>                                                                    \
  struct Calls<T, I> {                                                           \
    using Value = T;                                                             \
    using Index = MklIndex;                                                      \
    static constexpr auto create_csr = mkl_sparse_##letter##_create_csr##suffix; \
    static constexpr auto create_bsr = mkl_sparse_##letter##_create_bsr##suffix; \
    static constexpr auto export_csr = mkl_sparse_##letter##_export_csr##suffix; \
    static constexpr auto export_bsr = mkl_sparse_##letter##_export_bsr##suffix; \
    static constexpr auto mv = mkl_sparse_##letter##_mv##suffix;                 \
    static constexpr auto mm = mkl_sparse_##letter##_mm##suffix;                 \
    static constexpr auto omatcopy = mkl_##letter##omatcopy;                     \
    static constexpr auto mv_hint = mkl_sparse_set_mv_hint##suffix;              \
    static constexpr auto mm_hint = mkl_sparse_set_mm_hint##suffix;              \
    static constexpr auto optimize = mkl_sparse_optimize##suffix;                \
    static constexpr auto convert_bsr = mkl_sparse_convert_bsr##suffix;          \
    static constexpr auto sp2m = mkl_sparse_sp2m##suffix;                        \
    static constexpr auto spmm = mkl_sparse_spmm##suffix;                        \
    static constexpr auto order = mkl_sparse_order##suffix;                      \
    static constexpr auto destroy = mkl_sparse_destroy##suffix;                  \
  };
#define CALLS_FOR_BOTH_INDICES(T, letter) \
  CALLS(T, letter, std::int32_t, MKL_INT, ) CALLS(T, letter, std::int64_t, MKL_INT64, _64)
CALLS_FOR_BOTH_INDICES(float, s)
CALLS_FOR_BOTH_INDICES(double, d)
CALLS_FOR_BOTH_INDICES(std::complex<float>, c)
CALLS_FOR_BOTH_INDICES(std::complex<double>, z)

void require(sparse_status_t status) {
  if (status != SPARSE_STATUS_SUCCESS) {
    throw std::runtime_error(fmt::format("oneMKL returned status {}", static_cast<int>(status)));
  }
}

template <class Mkl>
struct Matrix {
  using T = typename Mkl::Value;
  using I = typename Mkl::Index;

  Matrix() = default;
  Matrix(const Matrix&) = delete;
  ~Matrix() { clear(); }

  /// Empty rows and columns pad the matrix to multiples of `multiple`.
  explicit Matrix(const Sparse& a, std::int64_t multiple = 1) {
    const auto padded = [multiple](std::int64_t size) { return (size + multiple - 1) / multiple * multiple; };
    I* starts = a.offsets.data<I>();
    if (padded(a.rows) > a.rows) {
      padded_offsets.assign(starts, starts + a.rows);
      padded_offsets.resize(padded(a.rows) + 1, static_cast<I>(a.nnz));
      starts = padded_offsets.data();
    }
    I* columns = a.columns.data<I>();
    T* values = a.values.data<T>();
    require(a.block == 1 ? Mkl::create_csr(&handle, SPARSE_INDEX_BASE_ZERO, padded(a.rows), padded(a.cols),
                                           starts, starts + 1, columns, values)
                         : Mkl::create_bsr(&handle, SPARSE_INDEX_BASE_ZERO, SPARSE_LAYOUT_COLUMN_MAJOR,
                                           a.rows, a.cols, a.block, starts, starts + 1, columns, values));
  }

  void clear() {
    if (handle != nullptr) Mkl::destroy(std::exchange(handle, nullptr));
  }

  void copy_to(Arrays& output, bool blocked) const {
    sparse_index_base_t base{};
    sparse_layout_t layout{};
    I rows = 0;
    I cols = 0;
    I block = 1;
    I* starts = nullptr;
    I* ends = nullptr;
    I* columns = nullptr;
    T* values = nullptr;
    require(Mkl::order(handle));
    require(blocked ? Mkl::export_bsr(handle, &base, &layout, &rows, &cols, &block, &starts, &ends, &columns,
                                      &values)
                    : Mkl::export_csr(handle, &base, &rows, &cols, &starts, &ends, &columns, &values));
    std::vector<I> offsets(starts, starts + rows);
    offsets.push_back(ends[rows - 1]);
    output.offsets.assign(offsets.data(), rows + 1);
    output.columns.assign(columns, offsets.back());
    output.values.assign(values, std::int64_t{offsets.back()} * block * block);
  }

  sparse_matrix_t handle = nullptr;
  std::vector<I> padded_offsets;
};

template <class I>
Sparse masked_rows(const BlockProduct& problem) {
  const Sparse& a = problem.a;
  const std::int64_t block_bytes = a.block * a.block * a.types.value_size();
  std::vector<I> offsets{0};
  std::vector<I> columns;
  std::vector<char> values;
  for (const I row : std::span(problem.mask.data<I>(), problem.mask_size())) {
    const I* range = a.offsets.data<I>() + row;
    columns.insert(columns.end(), a.columns.data<I>() + range[0], a.columns.data<I>() + range[1]);
    values.insert(values.end(), a.values.data<char>() + range[0] * block_bytes,
                  a.values.data<char>() + range[1] * block_bytes);
    offsets.push_back(static_cast<I>(columns.size()));
  }
  Sparse kept(a.values.context());
  kept.types = a.types;
  kept.rows = problem.mask_size();
  kept.cols = a.cols;
  kept.nnz = offsets.back();
  kept.block = a.block;
  kept.offsets.assign(offsets.data(), std::ssize(offsets));
  kept.columns.assign(columns.data(), std::ssize(columns));
  kept.values.assign(values.data(), std::ssize(values));
  return kept;
}

template <class Mkl, class T = typename Mkl::Value>
Trial times_vector(const Sparse& matrix, sparse_operation_t operation, const Buffer& x, const Buffer& y) {
  const auto a = std::make_shared<Matrix<Mkl>>(matrix);
  // A hint that oneMKL has no use for is refused, and the product still works.
  if (Mkl::mv_hint(a->handle, operation, kGeneral, kExpectedCalls) == SPARSE_STATUS_SUCCESS)
    Mkl::optimize(a->handle);
  return {[=, &x, &y] {
    require(Mkl::mv(operation, T(1), a->handle, kGeneral, x.data<T>(), T(0), y.data<T>()));
  }};
}

template <class Mkl, class T = typename Mkl::Value>
Trial prepare(const DenseProduct& problem, Arrays& output) {
  const sparse_operation_t operation = problem.transposed ? SPARSE_OPERATION_TRANSPOSE : kNonTransposed;
  if (problem.width == 1) return times_vector<Mkl>(problem.a, operation, problem.b, output.values);

  const auto a = std::make_shared<Matrix<Mkl>>(problem.a);
  const auto layout =
      problem.b_layout == Layout::row_major ? SPARSE_LAYOUT_ROW_MAJOR : SPARSE_LAYOUT_COLUMN_MAJOR;
  if (Mkl::mm_hint(a->handle, operation, kGeneral, layout, problem.width, kExpectedCalls) ==
      SPARSE_STATUS_SUCCESS) {
    Mkl::optimize(a->handle);
  }
  const auto multiply = [=](T* c, std::int64_t ldc) {
    require(Mkl::mm(operation, T(1), a->handle, kGeneral, layout, problem.b.data<T>(), problem.width,
                    problem.ldb(), T(0), c, ldc));
  };
  T* c = output.values.data<T>();
  if (problem.b_layout == problem.c_layout) return {[=] { multiply(c, problem.ldc()); }};

  // oneMKL takes one layout for both B and C, so its row-major result has to be transposed.
  const auto row_major_c = std::make_shared<Buffer>(output.values.context(), output.values.bytes());
  return {[=] {
    multiply(row_major_c->data<T>(), problem.width);
    Mkl::omatcopy('R', 'T', problem.c_rows(), problem.width, T(1), row_major_c->data<T>(), problem.width, c,
                  problem.ldc());
  }};
}

template <class Mkl>
Trial prepare(const BlockProduct& problem, Arrays& output) {
  if (problem.whole()) return times_vector<Mkl>(problem.a, kNonTransposed, problem.x, output.values);

  // oneMKL has no mask, so it gets a matrix of the masked rows alone, and writes them side by side.
  using I = typename Mkl::Index;
  const std::int64_t row_bytes = problem.a.block * problem.a.types.value_size();
  const auto a = std::make_shared<Sparse>(masked_rows<I>(problem));
  const auto y = std::make_shared<Buffer>(output.values.context(), a->rows * row_bytes);
  Trial trial = times_vector<Mkl>(*a, kNonTransposed, problem.x, *y);
  trial.collect = [=, &output] {
    for (std::int64_t i = 0; i < a->rows; ++i) {
      std::copy_n(y->template data<char>() + i * row_bytes, row_bytes,
                  output.values.data<char>() + problem.mask.data<I>()[i] * row_bytes);
    }
  };
  return trial;
}

template <class Mkl>
Trial prepare(const Conversion& problem, Arrays& output) {
  const std::int64_t block = problem.block.rows;
  const auto a = std::make_shared<Matrix<Mkl>>(problem.a, block);  // oneMKL refuses partial blocks
  const auto c = std::make_shared<Matrix<Mkl>>();
  return {
      .run =
          [=] {
            require(Mkl::convert_bsr(a->handle, block, SPARSE_LAYOUT_ROW_MAJOR, kNonTransposed, &c->handle));
          },
      .discard = [=] { c->clear(); },
      .collect = [=, &output] { c->copy_to(output, true); }};
}

template <class Mkl>
Trial prepare(const SparseProduct& problem, Arrays& output) {
  const auto a = std::make_shared<Matrix<Mkl>>(problem.a);
  const auto b = std::make_shared<Matrix<Mkl>>(problem.b);
  const auto c = std::make_shared<Matrix<Mkl>>();
  const auto stage = [=](sparse_request_t request) {
    return Mkl::sp2m(kNonTransposed, kGeneral, a->handle, kNonTransposed, kGeneral, b->handle, request,
                     &c->handle);
  };
  if (problem.planned) {
    require(stage(SPARSE_STAGE_NNZ_COUNT));
    // Rows are sorted only at the end, since a repeat may write its values in the unsorted order.
    return {.run = [=] { require(stage(SPARSE_STAGE_FINALIZE_MULT)); },
            .collect =
                [=, &output] {
                  require(Mkl::order(c->handle));
                  c->copy_to(output, false);
                }};
  }
  return {.run =
              [=] {
                require(Mkl::spmm(kNonTransposed, a->handle, b->handle, &c->handle));
                require(Mkl::order(c->handle));
              },
          .discard = [=] { c->clear(); },
          .collect = [=, &output] { c->copy_to(output, false); }};
}

template <class Posed>
std::vector<Algorithm> offer(const Posed& problem, bool supported = true) {
  if (!supported) return {};
  return {{"oneMKL", [&problem](Arrays& output) {
             return with_types(problem.a.types,
                               [&]<class T, class I>(T, I) { return prepare<Calls<T, I>>(problem, output); });
           }}};
}

class OneMkl : public Library {
 public:
  std::string name() const override {
    MKLVersion version{};
    mkl_get_version(&version);
    return fmt::format("oneMKL {}.{}", version.MajorVersion, version.UpdateVersion);
  }

  std::vector<Algorithm> algorithms(const DenseProduct& problem) override { return offer(problem); }
  std::vector<Algorithm> algorithms(const BlockProduct& problem) override { return offer(problem); }
  std::vector<Algorithm> algorithms(const Conversion& problem) override {
    return offer(problem, problem.block.rows == problem.block.cols);
  }
  std::vector<Algorithm> algorithms(const SparseProduct& problem) override { return offer(problem); }
};

}  // namespace

std::unique_ptr<Library> make_mkl(int threads) {
  mkl_set_dynamic(0);
  mkl_set_num_threads(threads);
  return std::make_unique<OneMkl>();
}

}  // namespace gossamer::bench
