// The order in which the row-groups kernel visits the rows. They are divided into windows of equal work, and
// sorted by length within each. No sum depends on the schedule.
#pragma once

#include <bit>
#include <optional>

#include "cuda/common/launch.cuh"
#include "cuda/spmm/kernels.hpp"
#include "cuda/spmm/popular_rows.cuh"
#include "gossamer/array.hpp"
#include "kernels/analysis.hpp"

namespace gossamer::cuda {

/// The sizes of a schedule, which follow from those of the matrix.
struct ScheduleShape {
  ScheduleShape(const Executor& executor, std::int64_t rows, std::int64_t cols, std::int64_t nnz);

  /// A longer row is split wherever an entry's position is a multiple of this. Its first part goes to C, and
  /// the others become carry-outs.
  int segment;
  /// A longer part takes a whole warp.
  int longest_for_group;
  /// Entries, plus kRowWeight for each row.
  int window_weight;
  /// Space in a window's list for the parts that become carry-outs.
  int spare_parts;
  bool may_have_supernodes;
  std::int64_t windows;
  std::int64_t parts;
  std::int64_t carry_outs;
};

/// A whole row, a segment of a long one, or a supernode: neighbouring rows that have the same columns. It is
/// not padded to a vector, since reusing the padding's register would wait for the load.
template <class I>
struct RowPart {
  static constexpr int kTakesWarp = 1;
  /// Marks the end of a block's tasks.
  static constexpr int kIsEnd = 2;

  __device__ static RowPart of(I first_entry, I row, int length, int rows, bool takes_warp) {
    return {first_entry, row, length << 4 | rows << 2 | (takes_warp ? kTakesWarp : 0)};
  }

  /// Of each row.
  __device__ int length() const { return packed >> 4; }
  __device__ int rows() const { return packed >> 2 & 3; }
  __device__ bool takes_warp() const { return (packed & kTakesWarp) != 0; }
  __device__ bool is_end() const { return (packed & kIsEnd) != 0; }

  I first_entry;
  /// Counted from 0, or -1 - c for carry-out c.
  I row;
  /// In one register, since a lane holds three parts at a time.
  int packed;
};

/// Its parts are listed longest first.
struct alignas(16) Window {
  std::int64_t first_part;
  int parts;
  /// These take a warp each.
  int long_parts;
};

struct ScheduleFindings {
  int has_supernodes;
  /// The schedule only ever sets this.
  int has_split_rows;
};

template <class I>
struct RowSchedule {
  RowPart<I>* parts;
  Window* windows;
  /// The row of each carry-out, or -1.
  std::int64_t* carry_out_rows;
  ScheduleFindings* findings;
};

/// It takes one launch, and does not wait. Without an order it keeps the stored one, or else does nothing if
/// there is an alternative.
template <class I>
void fill_schedule(const Executor& executor, const Pattern<I>& a, const ScheduleShape& shape,
                   const FoundOrder<I>& order, const RowSchedule<I>& schedule);

/// A plan's schedule.
template <class I>
class KeptSchedule {
 public:
  /// `order` may be null. It waits, so that any stream may use the result.
  KeptSchedule(const Executor& executor, const Context& context, const Pattern<I>& a, const I* order,
               bool is_scattered);

  const RowSchedule<I>& view() const { return view_; }
  const ScheduleShape& shape() const { return shape_; }
  const ScheduleFindings& findings() const { return found_; }
  bool is_clustered() const { return is_clustered_; }
  /// Whether neighbours in its order share few columns.
  bool is_scattered() const { return is_scattered_; }

 private:
  ScheduleShape shape_;
  Array<RowPart<I>> parts_;
  Array<Window> windows_;
  Array<std::int64_t> carry_out_rows_;
  Array<ScheduleFindings> findings_;
  RowSchedule<I> view_;
  ScheduleFindings found_{};
  bool is_clustered_;
  bool is_scattered_;
};

/// A plan has one if the row-groups kernel suits its matrix.
template <class I>
struct SpmmAnalysis final : detail::Analysis {
  bool holds_values() const override { return false; }

  /// Without one, as in a plan for few products, each product makes its own.
  std::optional<KeptSchedule<I>> schedule;
  std::optional<PopularRows> popular_rows;
};

template <class I>
const PopularRows* popular_rows_in(const Analysis* analysis) {
  const auto* plan = static_cast<const SpmmAnalysis<I>*>(analysis);
  return plan != nullptr && plan->popular_rows ? &*plan->popular_rows : nullptr;
}

template <class I>
const KeptSchedule<I>* schedule_in(const Analysis* analysis) {
  const auto* plan = static_cast<const SpmmAnalysis<I>*>(analysis);
  return plan != nullptr && plan->schedule ? &*plan->schedule : nullptr;
}

}  // namespace gossamer::cuda
