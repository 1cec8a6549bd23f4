// A sub-warp of eight lanes takes eight entries. It reads each pair of rows together, a cache line at a time,
// and then exchanges partial sums until each lane holds one entry's dot product.
#include "kernels/sddmm.hpp"

#include "cuda/common/entry_walk.cuh"
#include "cuda/common/vectors.cuh"
#include "gossamer/error.hpp"

namespace gossamer::cuda {
namespace {

/// With a 16-byte load each, they read a whole cache line of a row.
constexpr int kLanes = 1 << kWalkLanesLog2;

/// The vectors of the dense rows that one launch takes. The launches hand their sums on in `sums`.
template <class Sum>
struct Panel {
  int begin;
  int end;
  Sum* sums;
};

/// With kOneRow, the entries of a sub-warp lie in one row.
template <class E, class Sum, bool kChosen, bool kOneRow = true>
struct Dots {
  static constexpr int N = kVectorWidth<E>;
  static constexpr int kMaxThreads = kChosen || sizeof(Sum) > 4 ? 512 : kOneRow ? 768 : 640;
  using Fragment = Vector<E, N>;

  Indices offsets;
  unsigned base;
  PackedInput<std::uint64_t> u;
  PackedInput<std::uint64_t> v;
  PackedInput<std::uint64_t> chosen;
  BatchOutput values;
  DeviceScaling<Sum> scaling;
  bool mean;
  Panel<Sum> panel;
  LoadFence fence;

  explicit Dots(const detail::SampledProduct& job)
      : offsets(job.a, job.a.row_offsets),
        base(static_cast<unsigned>(job.a.base)),
        u(job.u, N),
        v(job.v, N),
        chosen(job.chosen, N),
        values(job.values),
        scaling(portable::scaling_as<Sum>(job.scaling)),
        mean(job.mean),
        panel{0, u.vectors, nullptr} {}

  __device__ void operator()(unsigned member, const WalkedEntry& entry, bool valid) const {
    const std::int64_t place = member * values.rows + entry.position;
    const Sum earlier = panel.begin > 0 && valid ? panel.sums[place] : Sum{};
    Sum sums[kLanes] = {};
    add_partial_dots(member, entry, sums);
#pragma unroll
    for (int half = kLanes / 2; half > 0; half /= 2) {
      const bool upper = (lane_id() & half) != 0;
#pragma unroll
      for (int k = 0; k < half; ++k)
        sums[k] = (upper ? sums[k + half] : sums[k]) + from_partner(upper ? sums[k] : sums[k + half], half);
    }
    if (!valid) return;
    Sum sum = earlier + sums[0];
    if (panel.end < u.vectors) {
      panel.sums[place] = sum;
      return;
    }
    if constexpr (!is_complex<Sum>) {
      if (mean) sum /= static_cast<Sum>(offsets[entry.row + 1] - offsets[entry.row]);
    }
    const std::int64_t offset = portable::offset_of(values, member, entry.position);
    portable::store_as(values, offset, portable::with_epilogue(scaling.get(), sum, values, offset));
  }

  __device__ void add_partial_dots(std::int64_t member, const WalkedEntry& own, Sum (&sums)[kLanes]) const {
    unsigned rows[kLanes];
    unsigned columns[kLanes];
    [[maybe_unused]] unsigned positions[kLanes];
#pragma unroll
    for (int k = 0; k < kLanes; ++k) {
      rows[k] = kOneRow ? own.row : from_lane(own.row, k, kLanes);
      columns[k] = from_lane(own.column - base, k, kLanes);
      if constexpr (kChosen) positions[k] = from_lane(own.position, k, kLanes);
    }
#pragma unroll 1
    for (int at = panel.begin + lane_id() % kLanes; at < panel.end; at += kLanes) {
      const char* const u_panel = in_register(u.row(member, 0) + at * Fragment::kBytes);
      const char* const v_panel = in_register(v.row(member, 0) + at * Fragment::kBytes);
      Fragment right[kLanes];
#pragma unroll
      for (int k = 0; k < kLanes; ++k) right[k] = Fragment::load(v.rows_after(v_panel, columns[k]));
      // Eight coordinates seldom lie in more than two rows, so only a third is waited for by itself.
      Fragment left = Fragment::load(u.rows_after(u_panel, rows[0]));
      const Fragment last_left = Fragment::load(u.rows_after(u_panel, rows[kLanes - 1]));
      if constexpr (kOneRow) left.words[0] = fence.after<kLanes>(right, left.words[0]);
#pragma unroll
      for (int k = 0; k < kLanes; ++k) {
        if (k > 0 && rows[k] != rows[k - 1])
          left = rows[k] == rows[kLanes - 1] ? last_left : Fragment::load(u.rows_after(u_panel, rows[k]));
        if constexpr (kChosen) {
          using Choices = Vector<unsigned, N>;
          const auto choices =
              Choices::load(chosen.row(member, rows[k]) + std::int64_t{at} * Choices::kBytes);
#pragma unroll
          for (int j = 0; j < N; ++j) {
            if (choices.words[j] == positions[k])
              sums[k] = add_product(sums[k], left.template get<Sum>(j), right[k].template get<Sum>(j));
          }
        } else {
          sums[k] = add_dot(sums[k], left, right[k]);
        }
      }
    }
  }
};

constexpr int kCoordinateThreads = 128;

template <class Visit>
__global__ void __launch_bounds__(kCoordinateThreads, Visit::kMaxThreads / kCoordinateThreads)
    visit_coordinates(SplitRows a, Indices rows, unsigned blocks_per_member, Visit visit) {
  await_previous_kernel();
  const std::int64_t own = std::int64_t{blockIdx.x % blocks_per_member} * kCoordinateThreads + threadIdx.x;
  const auto entry = static_cast<unsigned>(min(own, std::int64_t{a.nnz} - 1));
  visit(blockIdx.x / blocks_per_member, {rows[entry] - a.base, a.columns[entry], a.positions.map(entry)},
        own < a.nnz);
}

template <class E, class Sum>
void run_at_coordinates(const Executor& executor, const detail::SampledProduct& job) {
  using Visit = Dots<E, Sum, false, false>;
  const std::int64_t blocks = ceil_div(job.a.nnz, kCoordinateThreads);
  launch(executor, visit_coordinates<Visit>,
         {.blocks = blocks * job.values.batch, .threads = kCoordinateThreads, .dependent_launch = true},
         SplitRows(job.a), {job.a, job.row_indices}, static_cast<unsigned>(blocks), Visit(job));
}

/// In vectors, each of which is `bytes` of all of V. Rows that outgrow L2 are taken a few cache lines at a
/// time.
int panel_width(std::int64_t bytes, int vectors) {
  constexpr int kNarrow = 2 * kLanes;
  constexpr int kWide = 4 * kLanes;
  if (bytes * vectors <= kCachedBytes / 2) return vectors;
  return bytes * kWide > kCachedBytes && bytes * kNarrow <= kCachedBytes ? kNarrow : kWide;
}

template <class E, class Sum, bool kChosen>
void run_along_rows(const Executor& executor, const detail::SampledProduct& job) {
  using Visit = Dots<E, Sum, kChosen>;
  constexpr int kVectorBytes = Visit::Fragment::kBytes;
  Visit dots(job);
  const int vectors = dots.u.vectors;
  const int panel_vectors = panel_width(job.a.cols * kVectorBytes, vectors);
  const Scratch<Sum> sums(executor, panel_vectors < vectors ? job.values.batch * job.a.nnz : 0);
  for (int begin = 0; begin < vectors; begin += panel_vectors) {
    dots.panel = {begin, std::min(begin + panel_vectors, vectors), sums.data()};
    walk_entries(executor, job.a, job.values.batch, std::int64_t{dots.panel.end - begin} * kVectorBytes,
                 dots);
  }
}

}  // namespace

void sample_dots(const Executor& executor, const detail::SampledProduct& job) {
  if (std::max({job.a.rows, job.a.cols, job.a.nnz}) > detail::kMaxCount)
    throw InvalidArgument(
        "on a GPU, the pattern of an SDDMM may have at most 2^32 - 2 rows, columns and entries");
  portable::with_sddmm_types(job.u.type, [&]<class E, class Sum>(portable::Types<E, Sum>) {
    if (job.row_indices != nullptr) return run_at_coordinates<E, Sum>(executor, job);
    if constexpr (!is_complex<Sum>) {
      if (job.chosen.data != nullptr) return run_along_rows<E, Sum, true>(executor, job);
    }
    run_along_rows<E, Sum, false>(executor, job);
  });
}

}  // namespace gossamer::cuda
