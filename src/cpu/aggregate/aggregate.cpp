#include "kernels/aggregate.hpp"

#include "cpu/common/dense_rows.hpp"

namespace gossamer::cpu {
namespace {

template <class Sum>
Sum* sum_of_row(const detail::RowSums& job, DenseRows<Sum>& x, std::int64_t member, std::int64_t row,
                Range entries) {
  const auto weigh = [&](Range run, Sum* weights) { load_values(job.a, job.values, member, run, weights); };
  if (job.chosen.data == nullptr) return x.weighted_sum(member, entries, weigh);
  return x.sum_in_blocks(entries, [&](Range block, Sum* sums) {
    x.for_each_run(member, block, [&](Range run, const void* const* rows, Sum* weights) {
      weigh(run, weights);
      for (std::int64_t k = run.begin; k < run.end; ++k) {
        const void* const chosen =
            row_of(job.chosen, member, job.chosen_beside_x ? portable::column_of(job.a, k) : row);
        x.loops().add_chosen(*rows++, *weights++, static_cast<std::int32_t>(portable::position_of(job.a, k)),
                             static_cast<const std::int32_t*>(chosen), job.y.cols, sums);
      }
    });
  });
}

template <class Sum>
void sum_rows_as(const Executor& executor, const detail::RowSums& job) {
  const Epilogue<Sum> epilogue = portable::scaling_as<Sum>(job.scaling).get();
  const BatchOutput& y = job.y;
  for_each_row(executor, job.a, y.batch, y.cols, [&] {
    return
        [&, x = DenseRows<Sum>(job.a, job.x)](std::int64_t member, std::int64_t row, Range entries) mutable {
          Sum* const sums = sum_of_row(job, x, member, row, entries);
          if (job.mean && entries.size() > 1) {
            for (std::int64_t j = 0; j < y.cols; ++j) sums[j] /= static_cast<Sum>(entries.size());
          }
          if (epilogue.reads_output() || epilogue.alpha != 1) {
            for (std::int64_t j = 0; j < y.cols; ++j)
              sums[j] = portable::with_epilogue(epilogue, sums[j], y, portable::offset_of(y, member, row, j));
          }
          x.store(y, member, row);
        };
  });
}

/// A min is the max of the negated terms.
template <class Sum>
void find_extremes_as(const Executor& executor, const detail::RowExtremes& job) {
  const Sum sign = job.minimum ? -1 : 1;
  const std::int64_t width = job.y.cols;
  const auto position = [&](std::int64_t k) {
    return static_cast<std::int32_t>(portable::position_of(job.a, k));
  };
  for_each_row(executor, job.a, job.y.batch, width, [&] {
    return [&, x = DenseRows<Sum>(job.a, job.x),
            chosen = std::vector<std::int32_t>(static_cast<std::size_t>(width))](
               std::int64_t member, std::int64_t row, Range entries) mutable {
      const bool is_empty = entries.size() == 0;
      Sum* const best = x.sums();
      std::fill_n(best, width, portable::kLowest<Sum>);
      std::fill(chosen.begin(), chosen.end(), is_empty ? -1 : position(entries.begin));
      x.for_each_run(member, entries, [&](Range run, const void* const* rows, Sum* weights) {
        load_values(job.a, job.values, member, run, weights);
        for (std::int64_t k = run.begin; k < run.end; ++k)
          x.loops().contend(*rows++, sign * *weights++, position(k), width, best, chosen.data());
      });
      for (std::int64_t j = 0; j < width; ++j) best[j] = is_empty ? 0 : sign * best[j];
      x.store(job.y, member, row);
      for (std::int64_t j = 0; j < job.chosen.cols; ++j)
        static_cast<std::int32_t*>(job.chosen.data)[portable::offset_of(job.chosen, member, row, j)] =
            chosen.data()[j];
    };
  });
}

}  // namespace

std::int64_t max_width_for_multiply(const Executor& /*executor*/) {
  return INT64_MAX;
}

std::shared_ptr<const Analysis> analyze_pattern(const Executor& /*executor*/, const Context& /*context*/,
                                                const CsrPattern& /*a*/) {
  return nullptr;
}

std::shared_ptr<const Analysis> find_tiles(const Executor& /*executor*/, const Context& /*context*/,
                                           const CsrPattern& /*a*/) {
  return nullptr;
}

void sum_rows(const Executor& executor, const detail::RowSums& job) {
  if (job.y.type == DataType::int32) return sum_rows_as<portable::Wrapping>(executor, job);
  portable::with_sum_type(job.y.type, [&]<class Sum>(Sum) { sum_rows_as<Sum>(executor, job); });
}

void find_row_extremes(const Executor& executor, const detail::RowExtremes& job) {
  portable::with_sum_type(job.y.type, [&]<class Sum>(Sum) { find_extremes_as<Sum>(executor, job); });
}

}  // namespace gossamer::cpu
