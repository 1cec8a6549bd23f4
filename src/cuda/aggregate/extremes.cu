// The greatest term along each row, and the entry that it came from. A min is the max of the negated terms.
#include "cuda/aggregate/terms.cuh"

namespace gossamer::cuda {
namespace {

/// No entry yet. It is above the number of every entry.
constexpr unsigned kNoEntry = UINT32_MAX;

template <class Sum, int N>
struct Extremes {
  struct State {
    Sum best[N];
    unsigned entries[N];
  };

  Indices positions;
  VectorOutput<Sum, N> output;
  VectorOutput<portable::Wrapping, N> chosen;
  Sum sign;

  __device__ State identity() const {
    State state;
#pragma unroll
    for (int j = 0; j < N; ++j) {
      state.best[j] = portable::kLowest<Sum>;
      state.entries[j] = kNoEntry;
    }
    return state;
  }

  __device__ void merge(State& state, const State& other) const {
#pragma unroll
    for (int j = 0; j < N; ++j) {
      const bool wins = other.entries[j] < state.entries[j] ? !portable::beats(state.best[j], other.best[j])
                                                            : portable::beats(other.best[j], state.best[j]);
      if (!wins) continue;
      state.best[j] = other.best[j];
      state.entries[j] = other.entries[j];
    }
  }

  __device__ void finish(State state, const Place& place) const {
    const bool is_empty = state.entries[0] == kNoEntry;
#pragma unroll
    for (Sum& best : state.best) best = is_empty ? Sum{0} : sign * best;
    output.store(place.member, place.row, place.vector, state.best);
    if (!chosen.has(place.vector)) return;
    if (positions.given() && !is_empty) {
#pragma unroll
      for (unsigned& entry : state.entries) entry = positions[entry];
    }
    chosen.store(place.member, place.row, place.vector, state.entries);
  }
};

template <class E, class Sum, int N>
struct Contenders : Terms<E, Sum, N> {
  using Base = Terms<E, Sum, N>;
  using Entry = typename Base::NamedEntry;
  using Fetched = typename Base::Fragment;
  using typename Base::Own;
  static constexpr int kUnroll = 4;
  static constexpr int kMaxThreads = 768;

  Extremes<Sum, N> result;

  __device__ Entry entry(const typename Base::Loaded& loaded) const {
    return {result.sign * this->weight(loaded), loaded.column, loaded.number};
  }

  __device__ void add(typename Extremes<Sum, N>::State& state, const Own&, const Entry* entries,
                      const Fetched* fetched, int valid) const {
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) {
      const bool is_first = state.entries[0] == kNoEntry;
#pragma unroll
      for (int j = 0; j < N; ++j) {
        const Sum term = entries[k].weight * fetched[k].template get<Sum>(j);
        const bool wins = (k < valid) & (is_first | portable::beats(term, state.best[j]));
        state.best[j] = wins ? term : state.best[j];
        state.entries[j] = wins ? entries[k].name : state.entries[j];
      }
    }
  }
};

}  // namespace

void find_row_extremes(const Executor& executor, const detail::RowExtremes& job) {
  portable::with_real_types(job.x.type, [&]<class E, class Sum>(portable::Types<E, Sum>) {
    constexpr int N = kVectorWidth<E>;
    const Terms<E, Sum, N> terms(job.a, job.values, job.x);
    const Extremes<Sum, N> result{terms.positions, VectorOutput<Sum, N>(job.y),
                                  VectorOutput<portable::Wrapping, N>(job.chosen),
                                  job.minimum ? Sum{-1} : Sum{1}};
    const Contenders<E, Sum, N> reader{terms, result};
    reduce_rows(executor, job.a, terms.subwarps(job.a, job.y.batch, reader.kUnroll), reader);
  });
}

}  // namespace gossamer::cuda
