// Attention in one pass over the entries. Its backward pass takes two, one along the rows for Q and one along
// the columns for K and V. Each computes the scores again, which costs less than storing them would.
#include "kernels/attention.hpp"

#include "cuda/attention/pairs.cuh"

namespace gossamer::cuda {
namespace {

/// The total weight, and the weighted values.
template <class Sum, int N>
struct MeanValue : WeightedResult<Sum, 1 + N> {
  VectorOutput<Sum, N> output;

  __device__ void finish(WeightedSums<Sum, 1 + N> state, const Place& place) const {
    const Sum inverse_total = state.inverse_total();
#pragma unroll
    for (Sum& sum : state.sums) sum *= inverse_total;
    output.store(place.member, place.row, place.vector, state.sums + 1);
  }
};

template <class Dots, class Sum = typename Dots::Sum>
struct Forward : Pairs<Dots, 1> {
  using Base = Pairs<Dots, 1>;
  using Base::kUnroll;
  static constexpr int kMaxThreads = 640;

  MeanValue<Sum, Base::N> result;

  __device__ void add(WeightedSums<Sum, 1 + Base::N>& state, const typename Base::Own& own,
                      const unsigned* entries, const typename Base::Fetched* fetched, int valid) const {
    Sum dots[kUnroll][1];
    valid = this->find_dots(own, entries, fetched, valid, dots);
    this->weigh(state, dots, valid);
#pragma unroll
    for (int k = 0; k < kUnroll; ++k)
      Base::add_row(k < valid, state.sums + 1, dots[k][0], fetched[k].rows[1]);
  }
};

/// What the pass along the columns needs of a row. The weight of a score is exp(score - log_total).
template <class Sum>
struct alignas(2 * sizeof(Sum)) RowStatistics {
  Sum log_total;
  /// The weighted mean of the gradients of the weights.
  Sum mean_gradient;
};

/// With weights p and their gradients g, the gradient of a query is the sum of p (g - mean g) key. The mean
/// is known only at the end, so the state has the sums of p, p g, p g key and p key.
template <class Sum, int N>
struct QueryGradient : WeightedResult<Sum, 2 + 2 * N> {
  VectorOutput<Sum, N> output;
  Sum scale;
  RowStatistics<Sum>* statistics;

  __device__ void finish(const WeightedSums<Sum, 2 + 2 * N>& state, const Place& place) const {
    const Sum inverse_total = state.inverse_total();
    const Sum mean = state.sums[1] * inverse_total;
    const Sum log_total = state.sums[0] == 0 ? -portable::kLowest<Sum> : state.shift() + log(state.sums[0]);
    if (place.vector == 0)
      statistics[std::int64_t{place.row} * output.y.batch + place.member] = {log_total, mean};
    Sum gradient[N];
#pragma unroll
    for (int j = 0; j < N; ++j)
      gradient[j] = (state.sums[2 + j] - mean * state.sums[2 + N + j]) * inverse_total * scale;
    output.store(place.member, place.row, place.vector, gradient);
  }
};

template <class Dots, class Sum = typename Dots::Sum>
struct AlongRows : Pairs<Dots, 2> {
  using Base = Pairs<Dots, 2>;
  using Base::kUnroll;
  static constexpr int kMaxThreads = sizeof(typename Dots::E) == 4 ? 640 : 512;

  QueryGradient<Sum, Base::N> result;

  __device__ void add(WeightedSums<Sum, 2 + 2 * Base::N>& state, const typename Base::Own& own,
                      const unsigned* entries, const typename Base::Fetched* fetched, int valid) const {
    Sum dots[kUnroll][2];
    valid = this->find_dots(own, entries, fetched, valid, dots);
    this->weigh(state, dots, valid);
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) {
      add_term_if(k < valid, state.sums[1], dots[k][0], dots[k][1]);
      Base::add_row(k < valid, state.sums + 2, dots[k][0] * dots[k][1], fetched[k].rows[0]);
      Base::add_row(k < valid, state.sums + 2 + Base::N, dots[k][0], fetched[k].rows[0]);
    }
  }
};

template <class Sum, int N>
struct KeyAndValueGradients {
  struct State {
    Sum sums[2 * N];
  };

  VectorOutput<Sum, N> keys;
  VectorOutput<Sum, N> values;

  __device__ State identity() const { return {}; }

  __device__ void merge(State& state, const State& other) const {
#pragma unroll
    for (int j = 0; j < 2 * N; ++j) state.sums[j] += other.sums[j];
  }

  __device__ void finish(const State& state, const Place& place) const {
    keys.store(place.member, place.row, place.vector, state.sums);
    values.store(place.member, place.row, place.vector, state.sums + N);
  }
};

template <class Dots, class Sum = typename Dots::Sum>
struct AlongColumns : Pairs<Dots, 2> {
  using Base = Pairs<Dots, 2>;
  using Result = KeyAndValueGradients<Sum, Base::N>;
  using Statistics = Vector<Sum, 2>;
  using Base::kUnroll;
  static constexpr int kMaxThreads = 512;

  struct Own : Base::Own {
    /// This head's, of the row that the column index 0 would name.
    const char* statistics;
  };

  struct Fetched : Base::Fetched {
    Statistics statistics;
  };

  Result result;
  PackedInput<> statistics;

  __device__ Own open(const Place& place) const {
    return {Base::open(place), in_register(statistics.row(place.member, -this->sides.base))};
  }

  __device__ Fetched fetch(const Own& own, unsigned column) const {
    return {Base::fetch(own, column), Statistics::load(statistics.rows_after(own.statistics, column))};
  }

  __device__ void add(typename Result::State& state, const Own& own, const unsigned* entries,
                      const Fetched* fetched, int valid) const {
    Sum dots[kUnroll][2];
    valid = this->find_dots(own, entries, fetched, valid, dots);
#pragma unroll
    for (int k = 0; k < kUnroll; ++k) {
      const Statistics& row = fetched[k].statistics;
      const RowStatistics<Sum> known{row.template get<Sum>(0), row.template get<Sum>(1)};
      const Sum weight = exponential(dots[k][0] - known.log_total);
      const Sum of_score = weight * (dots[k][1] - known.mean_gradient) * this->scale;
      Base::add_row(k < valid, state.sums, of_score, fetched[k].rows[0]);
      Base::add_row(k < valid, state.sums + Base::N, weight, fetched[k].rows[1]);
    }
  }
};

Subwarps subwarps_for(const CsrPattern& a, const AttentionInputs& inputs, std::int64_t heads) {
  constexpr int kMaxUnroll = 4;
  const std::int64_t vectors = std::max(inputs.k.cols, inputs.v.cols) / detail::vector_width(inputs.k.type);
  return {a, heads, heads, vectors, kMaxUnroll, kWarpSize};
}

/// Calls `function` with the kind of dots that these heads take.
template <class Function>
void with_dots(const AttentionInputs& inputs, const Subwarps& subwarps, const Function& function) {
  portable::with_real_types(inputs.q.type, [&]<class E, class Sum>(portable::Types<E, Sum>) {
    if (subwarps.panels > 1) return function(std::type_identity<WideDots<E, Sum>>());
    if constexpr (portable::is_half<E>) {
      using Dots = TensorCoreDots<E>;
      const int width = kVectorWidth<E> << subwarps.row_lanes_log2;
      if (subwarps.row_lanes_log2 >= Dots::kSummedLog2 && inputs.k.cols == width && inputs.v.cols == width)
        return function(std::type_identity<Dots>());
    }
    function(std::type_identity<LaneDots<E, Sum>>());
  });
}

}  // namespace

void attend(const Executor& executor, const CsrPattern& a, const AttentionInputs& inputs,
            const BatchOutput& result) {
  const Subwarps subwarps = subwarps_for(a, inputs, result.batch);
  with_dots(inputs, subwarps, [&]<class Dots>(std::type_identity<Dots>) {
    using Output = VectorOutput<typename Dots::Sum, kVectorWidth<typename Dots::E>>;
    const Pairs<Dots, 1> keys(a, subwarps, inputs.scale, {inputs.q, {}}, {inputs.k, inputs.v});
    reduce_rows(executor, a, subwarps, Forward<Dots>{keys, {{}, Output(result)}});
  });
}

void attend_backward(const Executor& executor, const CsrPattern& a, const CsrPattern& transposed,
                     const AttentionInputs& inputs, const BatchInput& result_gradient,
                     const AttentionGradients& gradients) {
  const std::int64_t heads = gradients.q.batch;
  const Subwarps by_rows = subwarps_for(a, inputs, heads);
  const Subwarps by_columns = subwarps_for(transposed, inputs, heads);
  with_dots(inputs, by_rows, [&]<class Dots>(std::type_identity<Dots>) {
    using Sum = typename Dots::Sum;
    using Output = VectorOutput<Sum, kVectorWidth<typename Dots::E>>;
    const Scratch<RowStatistics<Sum>> statistics(executor, a.rows * heads);
    const Pairs<Dots, 2> keys(a, by_rows, inputs.scale, {inputs.q, result_gradient}, {inputs.k, inputs.v});
    reduce_rows(executor, a, by_rows,
                AlongRows<Dots>{keys, {{}, Output(gradients.q), keys.scale, statistics.data()}});

    constexpr int kNumbers = sizeof(RowStatistics<Sum>) / sizeof(Sum);
    const Sum* const numbers = &statistics.data()->log_total;
    const BatchInput known(DenseView<const Sum>(numbers, a.rows, kNumbers, heads * kNumbers, 1), heads,
                           kNumbers);
    const Pairs<Dots, 2> queries(transposed, by_columns, inputs.scale, {inputs.k, inputs.v},
                                 {inputs.q, result_gradient});
    reduce_rows(executor, transposed, by_columns,
                AlongColumns<Dots>{queries, {Output(gradients.k), Output(gradients.v)}, {known, kNumbers}});
  });
}

}  // namespace gossamer::cuda
