// SpMM on tensor cores. A warp takes a window and two cache lines of X's columns, and multiplies a tile at a
// time.
//
// Lane 4 g + t holds columns 4 t to 4 t + 3 of the tile. It reads their values in rows g and g + 8, and
// vector g of each cache line of their rows of X. It ends with vectors 2 t and 2 t + 1 of each line, in rows
// g and g + 8.
#include "cuda/aggregate/sums.cuh"
#include "cuda/aggregate/tiles.cuh"
#include "cuda/common/mma.cuh"

namespace gossamer::cuda {
namespace {

constexpr int kThreads = 128;
constexpr int N = 8;
constexpr int kLines = 2;
constexpr int kLineVectors = 8;
constexpr int kOwnColumns = 4;
constexpr int kOwnRows = 2;
/// A float32 is the sum of this many bfloat16.
constexpr int kMaxSummands = 3;

template <class E>
struct TileProduct {
  using Fragment = Vector<E, N>;
  using Own = typename Terms<E, float, N>::Own;
  using State = typename Sums<float, N>::State;

  Terms<E, float, N> terms;
  Sums<float, N> result;
  const std::int64_t* offsets;
  const WindowTile* tiles;
  std::int64_t rows;
  unsigned blocks_per_member;
  unsigned panels;

  /// A lane's weights in one row of a tile. `entry` is the row's first there, and moves past the tile.
  __device__ void read_weights(const Own& own, unsigned bits, unsigned& entry,
                               float (&weights)[kOwnColumns]) const {
#pragma unroll
    for (int k = 0; k < kOwnColumns; ++k) {
      const int column = lane_id() % 4 * kOwnColumns + k;
      const bool exists = (bits >> column & 1) != 0;
      const float weight = terms.weight(terms.read(own, exists ? entry + rank_in_word(bits, column) : 0));
      weights[k] = exists ? weight : 0;
    }
    entry += __popc(bits);
  }

  /// An empty cell times an infinity is NaN, so a sum that is not finite is found again, entry by entry.
  __device__ __noinline__ State sum_entries(Place place) const {
    const Own own = terms.open(place);
    State state{};
    for (unsigned entry = result.offsets[place.row] - terms.base;
         entry < result.offsets[place.row + 1] - terms.base; ++entry) {
      const auto loaded = terms.read(own, entry);
      const Fragment x = terms.fetch(own, loaded);
#pragma unroll
      for (int j = 0; j < N; ++j)
        state.sums[j] = add_product(state.sums[j], terms.weight(loaded), x.template get<float>(j));
    }
    return state;
  }

  __device__ __noinline__ void finish(State state, Place place) const {
    bool is_finite = true;
#pragma unroll
    for (const float sum : state.sums) is_finite &= isfinite(sum);
    result.finish(is_finite ? state : sum_entries(place), place);
  }
};

/// Takes the leading bits of the weights as a lane's part of the left factor, and leaves the rest.
template <class E>
__device__ bool split_off(float (&weights)[kOwnRows][kOwnColumns], unsigned (&leading)[4]) {
  bool has_rest = false;
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    float* const pair = weights[k % 2] + k / 2 * 2;
    leading[k] = narrow_pair<E>(pair);
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      pair[j] -= Vector<E, 2>{leading[k]}.template get<float>(j);
      has_rest |= pair[j] != 0;
    }
  }
  return has_rest;
}

template <class E>
__global__ void __launch_bounds__(kThreads, 3) sum_tiles_kernel(const __grid_constant__ TileProduct<E> p) {
  await_previous_kernel();
  const unsigned member = blockIdx.x / p.blocks_per_member;
  const unsigned block = blockIdx.x % p.blocks_per_member;
  const std::int64_t window = std::int64_t{block / p.panels} * (kThreads / kWarpSize) + warp_id();
  if (__any_sync(kAllLanes, window * kWindowSize >= p.rows)) return;
  const int first_vector = static_cast<int>(block % p.panels) * kLines * kLineVectors;
  const bool has_all_lines = first_vector + kLineVectors < p.terms.x.vectors;
  const int g = lane_id() / 4;
  const int t = lane_id() % 4;

  typename TileProduct<E>::Own own[kLines];
#pragma unroll
  for (int line = 0; line < kLines; ++line)
    own[line] = p.terms.open({0, member, first_vector + line * kLineVectors + g});
  unsigned entries[kOwnRows];
#pragma unroll
  for (int r = 0; r < kOwnRows; ++r) {
    const auto row = static_cast<unsigned>(min(window * kWindowSize + g + 8 * r, p.rows));
    entries[r] = p.result.offsets[row] - p.terms.base;
  }

  float sums[kLines][N][4] = {};
  const WindowTile* tile = p.tiles + p.offsets[window];
  const int count = greatest_in_warp(static_cast<int>(p.offsets[window + 1] - p.offsets[window]));
  Vector<unsigned, kOwnColumns> columns{};
  unsigned bits[kOwnRows] = {};
  const auto read_tile = [&] {
    columns = decltype(columns)::load(reinterpret_cast<const char*>(tile->columns + t * kOwnColumns));
#pragma unroll
    for (int r = 0; r < kOwnRows; ++r) bits[r] = load_constant(tile->row_bits + g + 8 * r);
    ++tile;
  };
  if (count > 0) read_tile();
#pragma unroll 1
  for (int left = count; left > 0; --left) {
    Vector<E, N> x[kLines][kOwnColumns];
#pragma unroll
    for (int line = 0; line < kLines; ++line) {
#pragma unroll
      for (int k = 0; k < kOwnColumns; ++k) {
        x[line][k] = Vector<E, N>::load_if(line == 0 || has_all_lines,
                                           p.terms.x.rows_after(own[line].x, columns.words[k]));
      }
    }
    float weights[kOwnRows][kOwnColumns];
#pragma unroll
    for (int r = 0; r < kOwnRows; ++r) p.read_weights(own[0], bits[r], entries[r], weights[r]);
    if (left > 1) read_tile();
#pragma unroll 1
    for (int summand = 0; summand < kMaxSummands; ++summand) {
      unsigned a[4];
      const bool has_rest = split_off<E>(weights, a);
#pragma unroll
      for (int line = 0; line < kLines; ++line) {
        if (line > 0 && !has_all_lines) break;
#pragma unroll
        for (int j = 0; j < N; ++j) {
          const unsigned halves = j % 2 == 0 ? 0x5410 : 0x7632;
          multiply_add<E>(sums[line][j], a,
                          __byte_perm(x[line][0].words[j / 2], x[line][1].words[j / 2], halves),
                          __byte_perm(x[line][2].words[j / 2], x[line][3].words[j / 2], halves));
        }
      }
      if (!__any_sync(kAllLanes, has_rest)) break;
    }
  }

#pragma unroll
  for (int line = 0; line < kLines; ++line) {
#pragma unroll
    for (int cell = 0; cell < 4; ++cell) {
      const std::int64_t row = window * kWindowSize + g + cell / 2 * 8;
      const int vector = first_vector + line * kLineVectors + 2 * t + cell % 2;
      if (row >= p.rows || vector >= p.terms.x.vectors) continue;
      typename TileProduct<E>::State state;
#pragma unroll
      for (int j = 0; j < N; ++j) state.sums[j] = sums[line][j][cell];
      p.finish(state, {static_cast<unsigned>(row), member, vector});
    }
  }
}

template <class E>
void run(const Executor& executor, const detail::RowSums& job) {
  const auto& found = static_cast<const WindowTiles&>(*job.a.tiles);
  const std::int64_t panels = ceil_div(job.x.cols, N * kLines * kLineVectors);
  const std::int64_t blocks = ceil_div(found.offsets.size() - 1, kThreads / kWarpSize) * panels;
  launch(executor, sum_tiles_kernel<E>,
         {.blocks = blocks * job.y.batch, .threads = kThreads, .dependent_launch = true},
         TileProduct<E>{{job.a, job.values, job.x},
                        Sums<float, N>(job),
                        found.offsets.data(),
                        found.tiles.data(),
                        job.a.rows,
                        static_cast<unsigned>(blocks),
                        static_cast<unsigned>(panels)});
}

}  // namespace

bool should_use_tensor_cores(const detail::RowSums& job) {
  // The summands of a float32 can be too small for float16.
  const bool is_exact =
      job.x.type == DataType::bfloat16 || job.values.data == nullptr || job.values.type == job.x.type;
  if (job.a.tiles == nullptr || !is_exact) return false;
  // A tile takes nearly as long for one cache line of X as for two.
  constexpr std::int64_t kLineColumns = N * kLineVectors;
  constexpr std::int64_t kMinEntriesPerTileForOneLine = 176;
  const std::int64_t tiles = static_cast<const WindowTiles*>(job.a.tiles)->tiles.size();
  return job.x.cols > (job.a.nnz >= tiles * kMinEntriesPerTileForOneLine ? kLineColumns / 2 : kLineColumns);
}

void sum_tiles(const Executor& executor, const detail::RowSums& job) {
  job.x.type == DataType::float16 ? run<Float16>(executor, job) : run<BFloat16>(executor, job);
}

}  // namespace gossamer::cuda
