// Sums and means along the rows, of all terms or of those that a max chose.
#include <utility>

#include "cuda/aggregate/sums.cuh"

namespace gossamer::cuda {
namespace {

/// The part of a Reader that adds weighted vectors.
template <class E, class Sum, int N>
struct WeightedVectors {
  using Fetched = Vector<E, N>;
  static constexpr int kUnroll = 4;
  static constexpr int kMaxThreads = 1024;

  struct alignas(2 * sizeof(Sum)) Entry {
    Sum weight;
    unsigned column;
  };

  LoadFence fence;

  template <class Own>
  __device__ void add(typename Addition<Sum, N>::State& state, const Own&, const Entry* entries,
                      const Fetched* fetched, int valid) const {
    valid = fence.after<kUnroll>(fetched, valid);
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) {
#pragma unroll
      for (int j = 0; j < N; ++j)
        add_term_if(k < valid, state.sums[j], entries[k].weight, fetched[k].template get<Sum>(j));
    }
  }
};

template <class E, class Sum, int N>
struct AllTerms : Terms<E, Sum, N>, WeightedVectors<E, Sum, N> {
  using Entry = typename WeightedVectors<E, Sum, N>::Entry;

  Sums<Sum, N> result;

  explicit AllTerms(const detail::RowSums& job) : Terms<E, Sum, N>(job.a, job.values, job.x), result(job) {}

  __device__ Entry entry(const typename Terms<E, Sum, N>::Loaded& loaded) const {
    return {this->weight(loaded), loaded.column};
  }
};

/// AllTerms for the commonest product in half precision, with every choice made at compile time. It gives the
/// same bits, a tenth sooner.
template <class E, int kLanesLog2, int N = kVectorWidth<E>>
struct PlainTerms : WeightedVectors<E, float, N> {
  using Entry = typename WeightedVectors<E, float, N>::Entry;
  using Fragment = Vector<E, N>;
  using Own = const char*;
  static constexpr bool kSharesEntries = true;
  static constexpr int kSubwarpLog2 = kLanesLog2;

  struct Result : Addition<float, N> {
    E* y;
    unsigned row_stride;
    int vectors;

    __device__ void finish(const typename Addition<float, N>::State& state, const Place& place) const {
      if (place.vector < vectors)
        store_vector<N>(y + std::uint64_t{place.row} * row_stride + place.vector * N, state.sums);
    }
  };

  Indices columns;
  const float* values;
  int base;
  PackedInput<> x;
  Result result;

  static bool should_use(const detail::RowSums& job, const Subwarps& subwarps) {
    const Sums<float, N> sums(job);
    const bool has_plain_values = job.values.data != nullptr && job.values.type == DataType::float32 &&
                                  job.values.row_stride == 1 && job.a.positions == nullptr;
    const bool has_plain_result = sums.is_plain && sums.output.takes_whole_vectors && job.y.batch == 1 &&
                                  job.y.type == job.x.type && std::in_range<unsigned>(job.y.row_stride);
    return has_plain_values && has_plain_result && subwarps.group_log2 == kLanesLog2;
  }

  explicit PlainTerms(const detail::RowSums& job)
      : columns(job.a, job.a.column_indices),
        values(static_cast<const float*>(job.values.data)),
        base(job.a.base),
        x(job.x, N),
        result{{}, static_cast<E*>(job.y.data), static_cast<unsigned>(job.y.row_stride), x.vectors} {}

  __device__ Own open(const Place& place) const {
    return in_register(x.row(0, -base) + min(place.vector, x.vectors - 1) * Fragment::kBytes);
  }
  __device__ Entry read(Own, unsigned entry) const { return {load_constant(values + entry), columns[entry]}; }
  __device__ Entry entry(const Entry& loaded) const { return loaded; }
  __device__ Fragment fetch(Own own, const Entry& at) const {
    return Fragment::load(x.rows_after(own, at.column));
  }
};

/// For one or two columns, where a lane has an entry to itself.
template <class E, class Sum>
struct SingleTerms : Terms<E, Sum, 1> {
  using Base = Terms<E, Sum, 1>;
  using Entry = typename Base::Loaded;
  using Fetched = typename Base::Fragment;
  using typename Base::Own;
  static constexpr bool kSharesEntries = false;
  static constexpr int kUnroll = 4;
  static constexpr int kMaxThreads = 1024;

  Sums<Sum, 1> result;

  __device__ void add(typename Sums<Sum, 1>::State& state, const Own&, const Entry* entries,
                      const Fetched* fetched, int valid) const {
#pragma unroll
    for (int k = 0; k < kUnroll; ++k)
      add_term_if(k < valid, state.sums[0], this->weight(entries[k]), fetched[k].template get<Sum>(0));
  }
};

template <class E, class Sum, int N>
struct ChosenTerms : Terms<E, Sum, N> {
  using Base = Terms<E, Sum, N>;
  using Choices = Vector<unsigned, N>;
  using Entry = typename Base::NamedEntry;
  static constexpr int kUnroll = 2;
  static constexpr int kMaxThreads = 1024;

  struct Own : Base::Own {
    const char* chosen;
  };

  struct Fetched {
    typename Base::Fragment x;
    Choices choices;
  };

  Sums<Sum, N> result;
  PackedInput<> chosen;
  bool beside_x;

  __device__ Own open(const Place& place) const { return {Base::open(place)}; }

  __device__ void enter_row(Own& own, const Place& place, unsigned /*next_row*/) const {
    const char* const row = chosen.row(place.member, beside_x ? -std::int64_t{this->base} : place.row);
    own.chosen = in_register(row + std::int64_t{this->vector_of(place)} * Choices::kBytes);
  }

  __device__ Entry entry(const typename Base::Loaded& loaded) const {
    return {this->weight(loaded), loaded.column, loaded.position};
  }

  __device__ Fetched fetch(const Own& own, const Entry& at) const {
    return {Base::fetch(own, at), Choices::load(chosen.rows_after(own.chosen, beside_x ? at.column : 0))};
  }

  __device__ void add(typename Sums<Sum, N>::State& state, const Own&, const Entry* entries,
                      const Fetched* fetched, int valid) const {
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) {
#pragma unroll
      for (int j = 0; j < N; ++j) {
        add_term_if((k < valid) & (fetched[k].choices.words[j] == entries[k].name), state.sums[j],
                    entries[k].weight, fetched[k].x.template get<Sum>(j));
      }
    }
  }
};

template <class Reader, class... Rest>
void run(const Executor& executor, const detail::RowSums& job, const Rest&... rest) {
  const Reader reader{{job.a, job.values, job.x}, decltype(Reader::result)(job), rest...};
  reduce_rows(executor, job.a,
              reader.subwarps(job.a, job.y.batch, Reader::kSharesEntries ? Reader::kUnroll : 1), reader);
}

template <class E, class Sum, int N>
void sum_all_terms(const Executor& executor, const detail::RowSums& job) {
  const AllTerms<E, Sum, N> terms(job);
  const Subwarps subwarps = terms.subwarps(job.a, job.y.batch, terms.kUnroll);
  if constexpr (portable::is_half<E>) {
    if (should_use_tensor_cores(job)) return sum_tiles(executor, job);
    using OneLine = PlainTerms<E, 3>;
    using TwoLines = PlainTerms<E, 4>;
    if (OneLine::should_use(job, subwarps)) return reduce_rows(executor, job.a, subwarps, OneLine(job));
    if (TwoLines::should_use(job, subwarps)) return reduce_rows(executor, job.a, subwarps, TwoLines(job));
  }
  reduce_rows(executor, job.a, subwarps, terms);
}

}  // namespace

std::int64_t max_width_for_multiply(const Executor& /*executor*/) {
  return 2;
}

void sum_rows(const Executor& executor, const detail::RowSums& job) {
  portable::with_spmm_types(job.x.type, job.y.type, [&]<class E, class Sum>(portable::Types<E, Sum>) {
    constexpr int N = kVectorWidth<E>;
    if (job.is_unpadded()) return run<SingleTerms<E, Sum>>(executor, job);
    if constexpr (sizeof(E) > 1) {
      if (job.chosen.data != nullptr)
        return run<ChosenTerms<E, Sum, N>>(executor, job, PackedInput<>(job.chosen, N), job.chosen_beside_x);
    }
    sum_all_terms<E, Sum, N>(executor, job);
  });
}

}  // namespace gossamer::cuda
