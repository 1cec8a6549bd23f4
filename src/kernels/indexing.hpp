// Kernels that move entries, whatever their values' type. There is at least one entry.
#pragma once

#include <functional>

#include "kernels/backends.hpp"
#include "portable/filters.hpp"

namespace gossamer::detail {

template <class I>
struct KeptEntries {
  I* columns;
  portable::UntypedOutput values;
};

/// A filter's input, and where its result goes, counted from 0.
template <class I>
struct FilterJob {
  Pattern<I> a;
  portable::UntypedInput values;
  I* row_offsets;
  /// Called once, with the true count of the result's entries. It throws if I cannot hold that.
  std::function<KeptEntries<I>(std::int64_t)> allocate;
};

}  // namespace gossamer::detail

// clang-format off
GOSSAMER_DECLARE_KERNELS(

/// The result is that of calling the functor on every entry of its runs.
template <class I>
void copy_runs(const Executor& executor, const portable::CopyRuns<I>& functor);

/// Makes the copies of each entry that a filter of portable/filters.hpp asks for, in stored order. It waits.
template <class I, class Filter>
void filter_entries(const Executor& executor, const detail::FilterJob<I>& job, const Filter& filter);

/// Clears the dense matrix, which is contiguous and has a cell, and calls the functor on any entries.
template <class I>
void scatter_untyped(const Executor& executor, const portable::ScatterUntyped<I>& functor);

)
// clang-format on
