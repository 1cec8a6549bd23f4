#include "gossamer/reduce.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "base/checks.hpp"
#include "gossamer/error.hpp"
#include "gossamer/multiply.hpp"
#include "gossamer/restructure.hpp"
#include "gossamer/untyped.hpp"
#include "kernels/reduce.hpp"
#include "ops/for_each-inl.hpp"
#include "portable/reduction_functors.hpp"

namespace gossamer::detail {
namespace {

using portable::Measure;
using portable::Segments;

template <class I>
portable::IndexReader reader_of(const I* indices, int base) {
  return {indices, sizeof(I) == sizeof(std::int64_t), base};
}

template <class Reduction>
void reduce(const Context& context, const Segments& segments, const Reduction& reduction) {
  if (segments.count == 0) return;
  dispatch(context, [&](const auto& executor) { reduce_segments(executor, segments, reduction); });
}

/// Whether a back end reduces columns where they are stored.
template <class BackendExecutor>
constexpr bool kReducesColumns = requires(const BackendExecutor& executor, const Pattern<int>& a,
                                          const portable::SumOfCells<float>& sum) {
  reduce_columns(executor, a, sum);
};

bool reduces_columns(const Context& context) {
  return dispatch(context, []<class BackendExecutor>(const BackendExecutor&) {
    return kReducesColumns<BackendExecutor>;
  });
}

/// What a reduction needs of the entries that it reads.
enum class Needs { nothing, distinct_cells, sorted_segments };

/// The stored arrays, or a copy that has what a reduction needs. `per` refers to `csr`.
template <class T, class I>
struct Source {
  CsrView<T, I> csr;
  Per per;
  std::optional<CsrMatrix<T, I>> copy;

  /// Without `canonical`, it makes sure of the order that is needed.
  Source(const Context& context, const SparseOperand<T, I>& a, Per wanted, Needs needs, bool canonical)
      : csr(a.stored), per(wanted) {
    check_sparse(context, csr, "A");
    if (a.transposed && per != Per::matrix) per = per == Per::row ? Per::column : Per::row;
    if (needs != Needs::nothing && !canonical && !is_canonical(context, untyped(csr)))
      replace(gossamer::sum_duplicates(context, csr));
    if (per == Per::column && (needs == Needs::sorted_segments || !reduces_columns(context))) {
      replace(gossamer::to_csr(context, transposed(csr)));
      per = Per::row;
    }
  }

  void replace(CsrMatrix<T, I> matrix) { csr = copy.emplace(std::move(matrix)).view(); }

  const OnDevice<T>* values() const { return on_device(csr.values); }
  Segments rows() const { return {csr.rows, csr.nnz, reader_of(csr.row_offsets, csr.base)}; }
  std::int64_t count() const { return per == Per::matrix ? 1 : per == Per::row ? csr.rows : csr.cols; }
  /// In each segment. An integer might overflow.
  double cells() const {
    const auto height = static_cast<double>(csr.rows);
    const auto width = static_cast<double>(csr.cols);
    return per == Per::matrix ? height * width : per == Per::row ? width : height;
  }

  template <class Reduction>
  void run(const Context& context, const Reduction& reduction) const {
    if (per != Per::column)
      return reduce(context, per == Per::row ? rows() : Segments{1, csr.nnz}, reduction);
    if (csr.cols == 0) return;
    dispatch(context, [&]<class BackendExecutor>(const BackendExecutor& executor) {
      if constexpr (kReducesColumns<BackendExecutor>) reduce_columns(executor, pattern_of(csr), reduction);
    });
  }
};

void require_cells(double cells, bool greatest) {
  if (cells == 0)
    throw InvalidArgument(fmt::format("there is no {} of no cells", greatest ? "maximum" : "minimum"));
}

template <class T>
portable::Ordering<OnDevice<T>> ordering(bool greatest, bool conjugated, const ReduceOptions& options) {
  return {RealOf<T>(greatest ? 1 : -1), conjugated, options.skip_nan};
}

Measure measure_of(Norm kind) {
  return kind == Norm::l1 ? Measure::l1 : kind == Norm::l2 ? Measure::l2 : Measure::max;
}

/// A transposed product needs no transposed copy.
template <class T, class I>
Array<T> column_sums_by_product(const Context& context, const CsrView<T, I>& a, bool mean) {
  Array<T> ones(context, a.rows);
  Array<T> sums(context, a.cols);
  run_functor(context, a.rows, portable::FillWithOnes<T>{ones.data()});
  gossamer::multiply(context, transposed(a), ones, sums,
                     {mean ? static_cast<T>(1 / static_cast<double>(a.rows)) : T(1)});
  return sums;
}

}  // namespace

template <class T, class I>
Array<T> Reducer<T, I>::sum(Per per, bool mean) const {
  if constexpr (!is_complex<T>) {
    const bool across_rows = per == (a.transposed ? Per::row : Per::column);
    if (across_rows && a.stored.rows > 0 && !reduces_columns(context))
      return column_sums_by_product(context, a.stored, mean);
  }
  const Source<T, I> source(context, a, per, Needs::nothing, options.canonical);
  Array<T> sums(context, source.count());
  source.run(context, portable::SumOfCells<OnDevice<T>>{source.values(), mean ? source.cells() : 1,
                                                        a.conjugated, on_device(sums.data())});
  return sums;
}

template <class T, class I>
Array<T> Reducer<T, I>::extreme(Per per, bool greatest) const {
  using Limits = std::numeric_limits<RealOf<T>>;
  const Source<T, I> source(context, a, per, Needs::distinct_cells, options.canonical);
  require_cells(source.cells(), greatest);
  OnDevice<T> worst{};
  const RealOf<T> part = options.skip_nan ? Limits::quiet_NaN() : -Limits::infinity();
  if constexpr (is_complex<T>) {
    worst = {part, part};
  } else {
    worst = part;
  }
  Array<T> extremes(context, source.count());
  source.run(context, portable::ExtremeOfCells<OnDevice<T>>{
                          source.values(), ordering<T>(greatest, a.conjugated, options), worst,
                          options.stored_only ? 0 : source.cells(), on_device(extremes.data())});
  return extremes;
}

template <class T, class I>
Array<std::int64_t> Reducer<T, I>::position(Per per, bool greatest) const {
  using Search = portable::PositionOfExtreme<OnDevice<T>>;
  const Source<T, I> source(context, a, per, Needs::sorted_segments, options.canonical);
  const CsrView<T, I>& csr = source.csr;
  const bool whole = per == Per::matrix;
  require_cells(source.cells(), greatest);
  if (whole && csr.rows > std::numeric_limits<std::int64_t>::max() / csr.cols)
    throw IndexOverflow(fmt::format("64 bits cannot number the cells of {} x {}", a.rows(), a.cols()));

  Array<std::int64_t> columns(context, csr.rows);
  const Scratch<OnDevice<T>> extremes(context.executor(), whole ? csr.rows : 0);
  reduce(
      context, source.rows(),
      Search{source.values(), ordering<T>(greatest, a.conjugated, options), columns.data(),
             reader_of(csr.column_indices, csr.base), options.stored_only ? 0 : csr.cols, extremes.data()});
  if (!whole) return columns;
  Array<std::int64_t> cell(context, 1);
  reduce(context, {1, csr.rows},
         Search{.values = extremes.data(),
                .order = ordering<T>(greatest, false, options),
                .positions = cell.data(),
                .found = columns.data(),
                .row_stride = a.transposed ? 1 : csr.cols,
                .column_stride = a.transposed ? csr.rows : 1});
  return cell;
}

template <class T, class I>
Array<std::int64_t> Reducer<T, I>::count_nonzero(Per per) const {
  const Source<T, I> source(context, a, per, Needs::distinct_cells, options.canonical);
  Array<std::int64_t> counts(context, source.count());
  source.run(context, portable::MeasureOfCells<OnDevice<T>>{
                          .values = source.values(), .measure = Measure::nonzeros, .counts = counts.data()});
  return counts;
}

template <class T, class I>
Array<MagnitudeOf<T>> Reducer<T, I>::variance(Per per, bool root) const {
  using V = OnDevice<T>;
  const Source<T, I> source(context, a, per, Needs::distinct_cells, options.canonical);
  const double cells = source.cells();
  const Scratch<portable::Wide<V>> means(context.executor(), source.count());
  Array<RealOf<T>> results(context, source.count());
  source.run(context,
             portable::SumOfCells<V>{.values = source.values(), .divisor = cells, .unrounded = means.data()});
  source.run(context, portable::MeasureOfCells<V>{
                          source.values(), root ? Measure::deviation : Measure::variance, means.data(), cells,
                          std::max(cells - options.ddof, 0.0), results.data()});
  return results;
}

template <class T, class I>
Array<MagnitudeOf<T>> Reducer<T, I>::norm(Per per, Norm kind) const {
  const Source<T, I> source(context, a, per, Needs::distinct_cells, options.canonical);
  Array<RealOf<T>> norms(context, source.count());
  source.run(context, portable::MeasureOfCells<OnDevice<T>>{
                          .values = source.values(), .measure = measure_of(kind), .results = norms.data()});
  return norms;
}

template <class T, class I>
Array<T> Reducer<T, I>::diagonal(std::int64_t offset) const {
  const Source<T, I> source(context, a, Per::matrix, Needs::sorted_segments, options.canonical);
  const CsrView<T, I>& csr = source.csr;
  if (offset <= -a.rows() || offset >= a.cols()) return {context, 0};
  if (a.transposed) offset = -offset;
  const std::int64_t row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t column = std::max<std::int64_t>(offset, 0);
  Array<T> cells(context, std::min(csr.rows - row, csr.cols - column));
  constexpr int kProbes = 8;
  run_functor(context, cells.size(),
              portable::ReadDiagonal<OnDevice<T>>{source.rows(), reader_of(csr.column_indices, csr.base),
                                                  source.values(), row, column, a.conjugated,
                                                  on_device(cells.data())},
              kProbes);
  return cells;
}

template <class T, class I>
Array<T> Reducer<T, I>::trace(std::int64_t offset) const {
  const Array<T> cells = diagonal(offset);
  Array<T> total(context, 1);
  reduce(context, {1, cells.size()},
         portable::SumOfCells<OnDevice<T>>{.values = on_device(cells.data()),
                                           .results = on_device(total.data())});
  return total;
}

template <class T, class I>
Array<T> Reducer<T, I>::normalized_values(Per per, Norm kind, const SparseOperand<T, I>& twin) const {
  check_sparse(context, a.stored, "A");
  if (twin.rows() != a.rows() || twin.cols() != a.cols()) {
    throw InvalidArgument(
        fmt::format("A is {} x {}, but its twin is {} x {}", a.rows(), a.cols(), twin.rows(), twin.cols()));
  }
  const Source<T, I> source(context, twin, per, Needs::distinct_cells, true);
  const Scratch<portable::Normalizer<OnDevice<T>>> norms(context.executor(), source.count());
  source.run(context,
             portable::MeasureOfCells<OnDevice<T>>{
                 .values = source.values(), .measure = measure_of(kind), .normalizers = norms.data()});
  const CsrView<T, I>& csr = a.stored;
  const bool across_rows = per == (a.transposed ? Per::row : Per::column);
  Array<T> values(context, csr.nnz);
  run_entry_functor(context, pattern_of(csr),
                    portable::DivideByNorms<OnDevice<T>, I>{
                        on_device(csr.values), norms.data(), across_rows ? csr.column_indices : nullptr,
                        csr.base, per == Per::matrix, a.conjugated, on_device(values.data())});
  return values;
}

template <class T, class I>
CsrMatrix<T, I> Reducer<T, I>::normalize(Per per, Norm kind) const {
  check_sparse(context, a.stored, "A");
  const bool canonical = options.canonical || is_canonical(context, untyped(a.stored));
  CsrMatrix<T, I> result = canonical ? gossamer::to_csr(context, a) : gossamer::sum_duplicates(context, a);
  const Array<T> values = gossamer::normalized_values(context, result, per, kind);
  context.executor().copy(result.mutable_values(), values.data(),
                          static_cast<std::size_t>(values.size()) * sizeof(T));
  return result;
}

#define INSTANTIATE(T, I) template struct Reducer<T, I>;
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::detail
