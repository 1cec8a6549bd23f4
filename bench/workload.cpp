#include "workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/printable.hpp"
#include "derived.hpp"
#include "gossamer/gossamer.hpp"

namespace gossamer::bench {
namespace {

constexpr double kRepeatedEntries = 20e6;
constexpr double kRepeatedResultEntries = 200e6;
constexpr std::int64_t kMaskStride = 4;
constexpr double kEqualValue = 0.75;
constexpr std::uint64_t kMatrixSeed = 1;
constexpr std::uint64_t kDenseSeed = 2;

using Complex = std::complex<double>;

HostMatrix from_csr(const CsrMatrix<Complex>& a) {
  return {{a.rows(), a.cols(), a.row_offsets().to(a.context()), a.column_indices().to(a.context())},
          a.values().to_vector()};
}

HostMatrix read(const std::string& path) {
  HostMatrix matrix = from_csr(read_matrix_market<Complex, std::int32_t>(path));
  if (matrix.values.empty())
    throw FileError(fmt::format("{}: the matrix has no entries to time", detail::printable(path)));
  return matrix;
}

HostMatrix transpose(const HostMatrix& matrix) {
  const Pattern& a = matrix.pattern;
  const CsrView<Complex> view{a.rows,           a.cols,           a.nnz(),
                              a.offsets.data(), a.columns.data(), matrix.values.data()};
  return from_csr(to_csr(Context::cpu(), transposed(view)));
}

/// `copies` runs of `length` elements, where element i of run c is `element(c, i)`.
template <class T, class Function>
void tile(T* to, std::int64_t copies, std::int64_t length, const Function& element) {
#pragma omp parallel for collapse(2)
  for (std::int64_t copy = 0; copy < copies; ++copy) {
    for (std::int64_t i = 0; i < length; ++i) to[copy * length + i] = static_cast<T>(element(copy, i));
  }
}

template <class I>
void repeat_pattern(const Pattern& from, std::int64_t copies, Sparse& to) {
  if (std::max({to.rows, to.cols, to.nnz}) > std::numeric_limits<I>::max()) {
    throw IndexOverflow(fmt::format("{} copies of the matrix need --indices 64", copies));
  }
  const std::int32_t* offsets = from.offsets.data();
  const std::int32_t* columns = from.columns.data();
  to.offsets.resize((to.rows + 1) * to.types.index_size());
  to.columns.resize(to.nnz * to.types.index_size());
  tile(to.offsets.data<I>(), copies, from.rows,
       [&](auto copy, auto i) { return copy * from.nnz() + offsets[i]; });
  to.offsets.data<I>()[to.rows] = static_cast<I>(to.nnz);
  tile(to.columns.data<I>(), copies, from.nnz(),
       [&](auto copy, auto i) { return copy * from.cols + columns[i]; });
}

/// A real type takes the real parts.
template <class T>
void repeat_values(const std::vector<Complex>& from, std::int64_t copies, T* to) {
  tile(to, copies, std::ssize(from), [&](auto /*copy*/, auto i) {
    if constexpr (std::is_floating_point_v<T>) {
      return from[i].real();
    } else {
      return from[i];
    }
  });
}

}  // namespace

Workload::Workload(const Options& options, const Context& context, Device& device)
    : options_(options), context_(context), device_(device), dense_(context), mask_(context) {}

void Workload::open(const Source& source) {
  if (source.identity == identity_) return;
  placed_.clear();
  block_patterns_.clear();
  right_.reset();
  matrix_.reset();
  from_file_ = !source.path.empty();
  if (from_file_) matrix_ = read(source.path);
  if (source.generate) matrix_ = HostMatrix{source.generate(), {}};
  if (source.generate_right) right_ = HostMatrix{source.generate_right(), {}};
  identity_ = source.identity;
}

Problem Workload::pose(const Task& task) {
  const Types types{task.values, options_.index_bits == 64};
  dense_.resize(0);
  derived_.reset();
  if (task.kind() >= Kind::gtsv) return pose_bands(task, types);
  if (task.kind() >= Kind::spsv_analysis) return pose_solver(task, types);
  if (task.kind() >= Kind::coo_spmv) return pose_routine(task, types);
  switch (task.kind()) {
    case Kind::bsr:
    case Kind::bsr_masked:
      return pose_blocks(task, types);
    case Kind::convert:
      return Conversion{placed(*matrix_, types, copies()), task.block};
    case Kind::spgemm:
    case Kind::spgemm_numeric:
      return pose_square(task, types);
    default:
      return pose_dense(task, types);
  }
}

DenseProduct Workload::pose_dense(const Task& task, Types types) {
  const Kind kind = task.kind();
  const Sparse& a = placed(*matrix_, types, copies());
  DenseProduct product{kind == Kind::spmv_equal ? with_equal_values(a) : a, dense_, task.width};
  product.transposed = kind == Kind::spmv_t || kind == Kind::spmm_tn;
  if (kind == Kind::spmm_nt || kind == Kind::spmm_row) product.b_layout = Layout::row_major;
  if (kind == Kind::spmm_row) product.c_layout = Layout::row_major;
  fill_dense(product.b_rows() * task.width, types);
  return product;
}

BlockProduct Workload::pose_blocks(const Task& task, Types types) {
  const std::int64_t block = task.block.rows;
  if (from_file_ && !block_patterns_.contains(block)) {
    block_patterns_.emplace(block, HostMatrix{blocks_of(matrix_->pattern, block), {}});
  }
  const Sparse& a = placed(from_file_ ? block_patterns_.at(block) : *matrix_, types, copies(), block);
  fill_dense(a.cols * block, types);

  const std::int64_t stride = task.kind() == Kind::bsr_masked ? kMaskStride : 1;
  const std::int64_t size = (a.rows + stride - 1) / stride;
  mask_ = Buffer(Context::cpu(), size * types.index_size());
  with_index_type(types, [&]<class I>(I) {
    tile(mask_.data<I>(), 1, size, [stride](auto /*copy*/, auto i) { return i * stride; });
  });
  mask_.move_to(context_);
  return {a, dense_, mask_};
}

SparseProduct Workload::pose_square(const Task& task, Types types) {
  const bool square = matrix_->pattern.rows == matrix_->pattern.cols;
  if (!square && !right_ && from_file_) right_ = transpose(*matrix_);
  const HostMatrix& right = right_ ? *right_ : *matrix_;
  if (matrix_->pattern.cols != right.pattern.rows) throw InvalidArgument("the factors' inner sizes differ");

  std::int64_t count = copies();
  if (count > 1) {
    const double capacity = kRepeatedResultEntries * size_factor(options_, context_.backend());
    const std::int64_t result = std::max<std::int64_t>(product_size(matrix_->pattern, right.pattern), 1);
    count = std::clamp<std::int64_t>(static_cast<std::int64_t>(capacity) / result, 1, count);
  }
  return {placed(*matrix_, types, count), placed(right, types, count), task.kind() == Kind::spgemm_numeric};
}

Routine Workload::pose_routine(const Task& task, Types types) {
  const Kind kind = task.kind();
  const Sparse& a = kind == Kind::bsrmm ? pose_blocks(task, types).a : placed(*matrix_, types, copies());
  Routine routine{kind, a, &dense_, task.width, task.layout};
  if (kind <= Kind::bsrmm) fill_dense(a.cols * a.block * task.width, types);
  if (kind == Kind::sddmm) fill_dense((a.rows + a.cols) * task.width, types);
  if (kind == Kind::to_sparse) write_dense(a, task.layout, dense_);
  if (kind <= Kind::coo_spmm) routine.b = &derived_.emplace(coordinates(a, Shuffle::none));
  if (kind == Kind::csrsort) routine.b = &derived_.emplace(coordinates(a, Shuffle::within_rows));
  if (kind == Kind::coosort) routine.b = &derived_.emplace(coordinates(a, Shuffle::all));
  if (kind == Kind::csrgeam) routine.b = &derived_.emplace(moved_up(a));
  return routine;
}

Routine Workload::pose_solver(const Task& task, Types types) {
  const bool triangular = task.kind() <= Kind::spsv;
  const Sparse& a = derived_.emplace(dominant(placed(*matrix_, types, copies()), triangular));
  if (triangular) fill_dense(a.rows, types);
  return {task.kind(), a, &dense_};
}

Routine Workload::pose_bands(const Task& task, Types types) {
  const Sparse& a = derived_.emplace(bands(context_, task, types));
  fill_dense(a.rows, types);
  return {task.kind(), a, &dense_, task.width};
}

std::int64_t Workload::copies() const {
  if (!options_.repeat) return 1;
  const Pattern& a = matrix_->pattern;
  const double wanted = kRepeatedEntries * size_factor(options_, context_.backend());
  // Rows and columns count too, or a nearly empty matrix would grow without bound.
  return std::llround(std::ceil(wanted / static_cast<double>(std::max({a.nnz(), a.rows, a.cols}))));
}

const Sparse& Workload::placed(const HostMatrix& matrix, Types types, std::int64_t copies,
                               std::int64_t block) {
  const std::tuple key{&matrix, types.values, copies, block};
  if (const auto found = placed_.find(key); found != placed_.end()) return found->second;

  // A pattern that needs no change goes straight to a GPU. Any other is written in parallel on the host.
  const bool direct = context_.backend() == Backend::cuda && copies == 1 && !types.wide_indices;
  Sparse a(direct ? context_ : Context::cpu());
  a.types = types;
  a.rows = matrix.pattern.rows * copies;
  a.cols = matrix.pattern.cols * copies;
  a.nnz = matrix.pattern.nnz() * copies;
  a.block = block;
  if (direct) {
    a.offsets.assign(matrix.pattern.offsets.data(), a.rows + 1);
    a.columns.assign(matrix.pattern.columns.data(), a.nnz);
  } else {
    with_index_type(types, [&]<class I>(I) { repeat_pattern<I>(matrix.pattern, copies, a); });
    a.offsets.move_to(context_);
    a.columns.move_to(context_);
  }

  const std::int64_t bytes = a.nnz * block * block * types.value_size();
  if (matrix.values.empty()) {
    a.values = Buffer(context_, bytes);
    device_.fill(a.values, real_element(types), kMatrixSeed);
  } else {
    a.values = Buffer(Context::cpu(), bytes);
    with_value_type(types, [&]<class T>(T) { repeat_values(matrix.values, copies, a.values.data<T>()); });
    a.values.move_to(context_);
  }
  return placed_.emplace(key, std::move(a)).first->second;
}

const Sparse& Workload::with_equal_values(const Sparse& a) {
  Sparse& equal = derived_.emplace(context_);
  equal.types = a.types;
  equal.rows = a.rows;
  equal.cols = a.cols;
  equal.nnz = a.nnz;
  equal.offsets.assign(a.offsets.data<std::byte>(), a.offsets.bytes());
  equal.columns.assign(a.columns.data<std::byte>(), a.columns.bytes());
  equal.values = Buffer(Context::cpu(), a.values.bytes());
  with_value_type(a.types, [&]<class T>(T) { repeat_values({kEqualValue}, a.nnz, equal.values.data<T>()); });
  equal.values.move_to(context_);
  return equal;
}

void Workload::fill_dense(std::int64_t count, Types types) {
  dense_.resize(count * types.value_size());
  device_.fill(dense_, real_element(types), kDenseSeed);
}

const Sparse& matrix_of(const Problem& problem) {
  return *std::visit([](const auto& posed) { return &posed.a; }, problem);
}

std::int64_t dense_output_bytes(const Problem& problem) {
  const Sparse& a = matrix_of(problem);
  if (const auto* product = std::get_if<DenseProduct>(&problem)) {
    return product->c_rows() * product->width * a.types.value_size();
  }
  if (const auto* routine = std::get_if<Routine>(&problem)) {
    if (routine->kind <= Kind::bsrmm) return a.rows * a.block * routine->width * a.types.value_size();
    if (routine->kind == Kind::sddmm || routine->kind == Kind::ilu_analysis || routine->kind == Kind::ilu)
      return a.values.bytes();
    if (routine->kind > Kind::to_dense) return routine->dense->bytes();
    // A sort has no values, but the comparison wants one.
    return (routine->kind == Kind::to_dense ? a.rows * a.cols : 1) * a.types.value_size();
  }
  return std::holds_alternative<BlockProduct>(problem) ? a.rows * a.block * a.types.value_size() : 0;
}

double min_traffic_bytes(const Problem& problem, const Arrays& output) {
  const Sparse& a = matrix_of(problem);
  auto bytes = static_cast<double>(a.bytes() + output.bytes());
  if (const auto* dense = std::get_if<DenseProduct>(&problem)) bytes += static_cast<double>(dense->b.bytes());
  if (const auto* sparse = std::get_if<SparseProduct>(&problem)) {
    if (&sparse->b != &a) bytes += static_cast<double>(sparse->b.bytes());
    if (sparse->planned) bytes -= static_cast<double>(output.offsets.bytes() + output.columns.bytes());
  }
  if (const auto* routine = std::get_if<Routine>(&problem)) {
    const Kind kind = routine->kind;
    if (kind == Kind::spsv_analysis || kind == Kind::ilu_analysis)
      return static_cast<double>(a.offsets.bytes() + a.columns.bytes());
    bytes += static_cast<double>(routine->dense->bytes() + (kind == Kind::csrgeam ? routine->b->bytes() : 0));
    if (kind == Kind::sddmm || kind == Kind::csrsort || kind == Kind::coosort)
      bytes -= static_cast<double>(a.values.bytes());
    if (kind == Kind::to_sparse) bytes -= static_cast<double>(a.bytes());
  }
  if (const auto* blocks = std::get_if<BlockProduct>(&problem)) {
    const double share = static_cast<double>(blocks->mask_size()) / static_cast<double>(a.rows);
    bytes = share * bytes + static_cast<double>(blocks->x.bytes());
  }
  return bytes;
}

}  // namespace gossamer::bench
