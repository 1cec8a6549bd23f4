// One pass reduces each row to a few numbers, and a second writes the entries.
#include "kernels/softmax.hpp"

#include "cuda/common/entry_walk.cuh"
#include "cuda/common/online_softmax.cuh"
#include "cuda/common/row_reduce.cuh"

namespace gossamer::cuda {
namespace {

template <class Sum>
struct RowStatistics {
  portable::RowSoftmax<Sum>* data;
  std::int64_t rows;

  __device__ portable::RowSoftmax<Sum>& at(std::int64_t member, std::int64_t row) const {
    return data[member * rows + row];
  }
};

/// The half of a Reader of row_subwarps.cuh that finds values.
template <class Sum>
struct ValueReader {
  static constexpr bool kSharesEntries = false;
  static constexpr int kUnroll = 4;
  static constexpr int kMaxThreads = 1024;

  /// The member, and a position.
  using Own = unsigned;
  using Entry = unsigned;

  Indices positions;

  __device__ Own open(const Place& place) const { return place.member; }
  __device__ Entry read(Own, unsigned entry) const { return positions.map(entry); }
  __device__ Sum load(const BatchInput& values, unsigned member, unsigned position) const {
    return portable::load_as<Sum>(values, portable::offset_of(values, member, position));
  }
};

template <class Sum>
struct Totals : WeightedResult<Sum, 1> {
  RowStatistics<Sum> statistics;

  __device__ void finish(const WeightedSums<Sum, 1>& state, const Place& place) const {
    // A row of -infinity alone gives NaN, as a dense softmax does.
    statistics.at(place.member, place.row) = {state.shift(), 1 / state.sums[0]};
  }
};

template <class Sum>
struct Scores : ValueReader<Sum> {
  using Base = ValueReader<Sum>;
  using Fetched = Sum;

  Totals<Sum> result;
  BatchInput values;
  BatchOutput output;

  __device__ Sum fetch(unsigned member, unsigned position) const {
    return this->load(values, member, position);
  }

  __device__ void add(WeightedSums<Sum, 1>& state, unsigned, const unsigned*, const Sum* fetched,
                      int valid) const {
    Sum scores[Base::kUnroll];
    Sum top = portable::kLowest<Sum>;
#pragma unroll
    for (int k = 0; k < Base::kUnroll; ++k) {
      scores[k] = k < valid ? fetched[k] : portable::kLowest<Sum>;
      top = fmax(top, scores[k]);
    }
    state.raise_top(top);
#pragma unroll
    for (const Sum score : scores) state.sums[0] += state.weight(score);
  }

  __device__ void operator()(unsigned member, const WalkedEntry& entry, bool valid) const {
    if (!valid) return;
    const portable::RowSoftmax<Sum> known = result.statistics.at(member, entry.row);
    portable::store_as<Sum>(output, portable::offset_of(output, member, entry.position),
                            exp(fetch(member, entry.position) - known.shift) * known.inverse_total);
  }
};

template <class Sum>
struct MeanGradients {
  using State = Sum;

  RowStatistics<Sum> statistics;

  __device__ Sum identity() const { return 0; }
  __device__ void merge(Sum& sum, Sum other) const { sum += other; }
  __device__ void finish(Sum sum, const Place& place) const {
    statistics.at(place.member, place.row).mean_gradient = sum;
  }
};

template <class Sum>
struct Gradients : ValueReader<Sum> {
  using Base = ValueReader<Sum>;
  using Fetched = Sum;

  MeanGradients<Sum> result;
  BatchInput weights;
  BatchInput gradient;
  BatchOutput output;

  __device__ Sum fetch(unsigned member, unsigned position) const {
    return this->load(weights, member, position) * this->load(gradient, member, position);
  }

  __device__ void add(Sum& sum, unsigned, const unsigned*, const Sum* terms, int valid) const {
#pragma unroll
    for (int k = 0; k < Base::kUnroll; ++k) sum += k < valid ? terms[k] : Sum{0};
  }

  __device__ void operator()(unsigned member, const WalkedEntry& entry, bool valid) const {
    if (!valid) return;
    const Sum excess =
        this->load(gradient, member, entry.position) - result.statistics.at(member, entry.row).mean_gradient;
    portable::store_as<Sum>(output, portable::offset_of(output, member, entry.position),
                            this->load(weights, member, entry.position) * excess);
  }
};

/// `make(statistics)` gives both the Reader of the first pass and the visitor of the second.
template <class Sum, class Make>
void run_both_passes(const Executor& executor, const CsrPattern& a, std::int64_t batch, const Make& make) {
  const Scratch<portable::RowSoftmax<Sum>> statistics(executor, batch * a.rows);
  const auto passes = make(RowStatistics<Sum>{statistics.data(), a.rows});
  reduce_rows(executor, a, Subwarps(a, batch, 1, 1), passes);
  walk_entries(executor, a, batch, 0, passes);
}

}  // namespace

void softmax_rows(const Executor& executor, const CsrPattern& a, const BatchInput& values,
                  const BatchOutput& result) {
  portable::with_sum_type(values.type, [&]<class Sum>(Sum) {
    run_both_passes<Sum>(executor, a, result.batch, [&](RowStatistics<Sum> statistics) {
      return Scores<Sum>{{Indices(a, a.positions)}, {{}, statistics}, values, result};
    });
  });
}

void softmax_rows_backward(const Executor& executor, const CsrPattern& a, const BatchInput& result,
                           const BatchInput& result_gradient, const BatchOutput& values_gradient) {
  portable::with_sum_type(result.type, [&]<class Sum>(Sum) {
    run_both_passes<Sum>(executor, a, values_gradient.batch, [&](RowStatistics<Sum> statistics) {
      return Gradients<Sum>{
          {Indices(a, a.positions)}, {statistics}, result, result_gradient, values_gradient};
    });
  });
}

}  // namespace gossamer::cuda
