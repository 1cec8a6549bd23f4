// A thread owns a run of C's rows. It reads all of A's indices, and adds the terms that fall into its run. So
// each sum has A's stored order, however the rows are shared out.
#include "cpu/spmm/scatter.hpp"

#include <array>

#include "base/checks.hpp"
#include "cpu/common/row_partition.hpp"
#include "cpu/runtime/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spmm/scatter.cpp"
#include <hwy/foreach_target.h>

#include "cpu/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gossamer::cpu::HWY_NAMESPACE {

constexpr std::int64_t kEntriesPerBatch = 256;
constexpr int kMaxHeldVectors = 5;

/// Lists those of the entries whose columns the job owns, since a branch on each would be mispredicted.
template <class T, class I>
HWY_INLINE std::size_t list_owned(const ScatterJob<T, I>& job, Range entries, I* found) {
  const hn::CappedTag<I, 8> tag;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  const I* const columns = job.a.column_indices;
  const auto before = static_cast<I>(job.owned.begin + job.a.base - 1);
  const auto last = static_cast<I>(job.owned.end + job.a.base - 1);
  std::size_t count = 0;
  std::int64_t k = entries.begin;
  for (auto positions = hn::Iota(tag, static_cast<I>(k)); k + lanes <= entries.end; k += lanes) {
    fetch(columns + k, kStreamLead / 2);
    fetch(job.a.values + k, kStreamLead);
    const auto own = hn::LoadU(tag, columns + k);
    const auto is_owned = hn::AndNot(hn::Gt(own, hn::Set(tag, last)), hn::Gt(own, hn::Set(tag, before)));
    hn::StoreU(hn::Compress(positions, is_owned), tag, found + count);
    count += hn::CountTrue(tag, is_owned);
    positions = hn::Add(positions, hn::Set(tag, static_cast<I>(lanes)));
  }
  for (; k < entries.end; ++k) {
    found[count] = static_cast<I>(k);
    count += static_cast<std::size_t>(columns[k] > before) & static_cast<std::size_t>(columns[k] <= last);
  }
  return count;
}

/// A row of the sums is `Count` vectors, and the row of B then stays in registers. 0 stands for any number.
template <int Count, class T, class I>
HWY_NOINLINE void scatter_rows(const ScatterJob<T, I>& shared_job, T* input) {
  constexpr std::size_t kEntriesAhead = 6;
  const ScatterJob<T, I> job = shared_job;  // A local copy cannot alias the output.
  const hn::CappedTag<T, kScatterVectorBytes / sizeof(T)> tag;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  const std::int64_t origin = job.owned.begin + job.a.base;
  const std::int64_t stride = Count > 0 ? Count * lanes : job.stride;
  const auto sums_of = [&](I entry) { return job.sums + (job.a.column_indices[entry] - origin) * stride; };
  std::array<I, kEntriesPerBatch>
      found;  // NOLINT(cppcoreguidelines-pro-type-member-init): written before use
  for (std::int64_t row = 0; row < job.a.rows; ++row) {
    if (row % 4096 == 0) detail::poll_interrupt();
    const Range entries = entries_of(job.a, row);
    const T* const b_row = job.b.data + row * job.b.row_stride;
    for (std::int64_t k = entries.begin; k < entries.end; k += kEntriesPerBatch) {
      const std::size_t count =
          list_owned(job, {k, std::min(k + kEntriesPerBatch, entries.end)}, found.data());
      if (count == 0) continue;
      for (std::int64_t j = 0; j < job.b.cols; ++j) input[j] = b_row[j * job.b.column_stride];
      hn::Vec<decltype(tag)> held[std::max(Count, 1)];
      for (int v = 0; v < Count; ++v) held[v] = hn::LoadU(tag, input + v * lanes);
      for (std::size_t next = 0; next < count; ++next) {
        T* const sums = sums_of(found[next]);
        const auto factor = hn::Set(tag, job.a.values[found[next]]);
        const auto add = [&](auto part, T* to)
                             HWY_ATTR { hn::StoreU(hn::MulAdd(factor, part, hn::LoadU(tag, to)), tag, to); };
        if constexpr (Count > 0) {
          for (int v = 0; v < Count; ++v) add(held[v], sums + v * lanes);
        } else {
          const T* const later = sums_of(found[std::min(next + kEntriesAhead, count - 1)]);
          for (std::int64_t bytes = 0; bytes < stride * std::int64_t{sizeof(T)}; bytes += 64)
            fetch(later, bytes);
          for (std::int64_t j = 0; j < stride; j += lanes) add(hn::LoadU(tag, input + j), sums + j);
        }
      }
    }
  }
}

template <int Count = kMaxHeldVectors, class T, class I>
void scatter_rows_of_any_width(const ScatterJob<T, I>& job, T* input) {
  constexpr std::int64_t kPerVector = kScatterVectorBytes / sizeof(T);
  if constexpr (Count == 0 || kLanes<T> < kPerVector) {
    scatter_rows<0>(job, input);
  } else if (job.stride == Count * kPerVector) {
    scatter_rows<Count>(job, input);
  } else {
    scatter_rows_of_any_width<Count - 1>(job, input);
  }
}

using AnyScatterJob =
    std::variant<const ScatterJob<float, std::int32_t>*, const ScatterJob<float, std::int64_t>*,
                 const ScatterJob<double, std::int32_t>*, const ScatterJob<double, std::int64_t>*>;

void any_scatter_rows(AnyScatterJob job, void* input) {
  std::visit(
      [&](const auto* typed) {
        scatter_rows_of_any_width(*typed, static_cast<decltype(typed->sums)>(input));
      },
      job);
}

}  // namespace gossamer::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gossamer::cpu {
namespace {

HWY_EXPORT(any_scatter_rows);

/// The first column of each part, and then the number of columns. A sample gives the parts equally many
/// entries.
template <class T, class I>
std::vector<std::int64_t> balanced_columns(const CsrView<T, I>& a, int parts) {
  constexpr std::int64_t kSamplesPerPart = 256;
  std::vector<std::int64_t> sample(std::min(a.nnz, kSamplesPerPart * parts));
  for (std::int64_t k = 0; k < std::ssize(sample); ++k) {
    const Range run = part_of(a.nnz, std::ssize(sample), k);
    sample[k] = a.column_indices[run.begin + k % run.size()] - a.base;
  }
  std::sort(sample.begin(), sample.end());
  std::vector<std::int64_t> starts{0};
  for (int part = 1; part < parts; ++part) starts.push_back(sample[sample.size() * part / parts]);
  starts.push_back(a.cols);
  return starts;
}

}  // namespace

template <class T, class I>
void spmm_scatter(const Executor& executor, const CsrView<T, I>& a, const DenseView<const T>& b,
                  const DenseView<T>& c, const Epilogue<T>& epilogue) {
  constexpr std::int64_t kLanes = kScatterVectorBytes / sizeof(T);
  const std::int64_t stride = ceil_div(c.cols, kLanes) * kLanes;
  const int threads = threads_for(executor, (a.nnz + c.rows) * ceil_div(c.cols, 4));
  const std::vector<std::int64_t> starts = balanced_columns(a, threads);
  const Scratch<T> storage(executor, detail::element_count(c.rows, stride));
  parallel_tasks(threads, threads, [&](std::int64_t part, int) {
    const Range owned{starts[part], starts[part + 1]};
    const ScatterJob<T, I> job{a, b, owned, storage.data() + owned.begin * stride, stride};
    std::vector<T> input(stride);
    std::fill_n(job.sums, owned.size() * stride, T(0));
    HWY_DYNAMIC_DISPATCH(any_scatter_rows)(&job, input.data());
    for (std::int64_t row = owned.begin; row < owned.end; ++row) {
      for (std::int64_t j = 0; j < c.cols; ++j)
        epilogue.apply(storage.data()[row * stride + j], c.data + row * c.row_stride + j * c.column_stride);
    }
  });
}

#define INSTANTIATE(T, I)                                                                      \
  template void spmm_scatter(const Executor&, const CsrView<T, I>&, const DenseView<const T>&, \
                             const DenseView<T>&, const Epilogue<T>&);
GOSSAMER_FOR_EACH_REAL_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::cpu
#endif
