#include "gossamer/validate.hpp"
#include "kernels/primitives.hpp"

#include <fmt/core.h>

#include <string>

#include "base/checks.hpp"
#include "gossamer/error.hpp"
#include "kernels/validate.hpp"
#include "ops/convert/validate_pattern.hpp"
#include "ops/dispatch.hpp"

namespace gossamer::detail {
namespace {

template <class I>
struct IndexList {
  const char* name;
  const I* data;
  std::int64_t size;
};

/// Reads the index arrays of one matrix on its back end, and words what it finds.
template <class I>
class Inspector {
 public:
  Inspector(const Context& context, const char* matrix, int base)
      : context_(context), matrix_(matrix), base_(base) {}

  /// That each index names one of `choices` things.
  void require_within(const IndexList<I>& list, std::int64_t choices) const {
    if (list.size == 0) return;
    const std::int64_t highest = base_ + choices - 1;
    const std::int64_t bad = dispatch(context_, [&](const auto& executor) {
      return find_outside(executor, list.data, list.size, base_, highest);
    });
    if (bad != kNotFound) fail(list, bad, fmt::format("outside {} to {}", base_, highest));
  }

  void require_equal(const IndexList<I>& list, std::int64_t position, std::int64_t count) const {
    if (read(list, position) != base_ + count) fail(list, position, fmt::format("not {}", base_ + count));
  }

  /// That ends[k + lag] >= begins[k] for every k.
  void require_ordered(const IndexList<I>& begins, const IndexList<I>& ends, std::int64_t lag) const {
    const std::int64_t bad = dispatch(context_, [&](const auto& executor) {
      return find_reversed(executor, begins.data, ends.data + lag, ends.size - lag);
    });
    if (bad != kNotFound) {
      fail(ends, bad + lag, fmt::format("below {}[{}], which is {}", begins.name, bad, read(begins, bad)));
    }
  }

  void require_offsets(const I* row_offsets, std::int64_t rows, std::int64_t entries) const {
    const IndexList<I> offsets{"row_offsets", row_offsets, rows + 1};
    require_equal(offsets, 0, 0);
    require_ordered(offsets, offsets, 1);
    require_equal(offsets, rows, entries);
  }

  void require_distinct(const IndexList<I>& list, std::int64_t choices) const {
    if (list.size == 0) return;
    const std::int64_t bad = dispatch(context_, [&](const auto& executor) {
      return find_repeated(executor, list.data, list.size, base_ + choices - 1);
    });
    if (bad != kNotFound) fail(list, bad, "which is listed twice");
  }

 private:
  I read(const IndexList<I>& list, std::int64_t position) const {
    return context_.executor().read(list.data + position);
  }

  [[noreturn]] void fail(const IndexList<I>& list, std::int64_t position, const std::string& fault) const {
    throw InvalidArgument(
        fmt::format("{}.{}[{}] is {}, {}", matrix_, list.name, position, read(list, position), fault));
  }

  const Context& context_;
  const char* matrix_;
  std::int64_t base_;
};

}  // namespace

template <class T, class I>
void validate(const Context& context, const CsrView<T, I>& a, const char* name) {
  check_sparse(context, a, name);
  if (a.rows == 0 || context.executor().capturing()) return;
  const auto kind =
      dispatch(context, [&](const auto& executor) { return classify(executor, pattern_of(a)); });
  if (kind != PatternKind::invalid) return;
  const Inspector<I> inspector(context, name, a.base);
  inspector.require_offsets(a.row_offsets, a.rows, a.nnz);
  inspector.require_within({"column_indices", a.column_indices, a.nnz}, a.cols);
}

template <class T, class I>
void validate(const Context& context, const BlockOperand<T, I>& a, const char* name) {
  check_blocks(context, a, name);
  if (context.executor().capturing()) return;
  const BsrView<T, I>& stored = a.stored;
  const Inspector<I> inspector(context, name, stored.base);
  if (a.mask) {
    const IndexList<I> mask{"mask", a.mask->data, a.mask->size};
    inspector.require_within(mask, stored.block_rows());
    inspector.require_distinct(mask, stored.block_rows());
  }
  if (stored.rows == 0 || stored.cols == 0) return;
  if (stored.row_ends == nullptr) {
    inspector.require_offsets(stored.row_offsets, stored.block_rows(), stored.block_count);
  } else {
    const IndexList<I> begins{"row_offsets", stored.row_offsets, stored.block_rows()};
    const IndexList<I> ends{"row_ends", stored.row_ends, stored.block_rows()};
    inspector.require_within(begins, stored.block_count + 1);
    inspector.require_within(ends, stored.block_count + 1);
    inspector.require_ordered(begins, ends, 0);
  }
  inspector.require_within({"column_indices", stored.column_indices, stored.block_count},
                           stored.block_cols());
}

template <class I>
void validate_pattern(const Context& context, const Pattern<I>& a, const char* name) {
  // validate() wants values to be present, but never reads them.
  static constexpr float kUnread = 0;
  validate(context,
           CsrView<float, I>{a.rows, a.cols, a.nnz, a.row_offsets, a.column_indices, &kUnread, a.base}, name);
}

#define INSTANTIATE(I) template void validate_pattern(const Context&, const Pattern<I>&, const char*);
GOSSAMER_FOR_EACH_INDEX(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T, I)                                                    \
  template void validate(const Context&, const CsrView<T, I>&, const char*); \
  template void validate(const Context&, const BlockOperand<T, I>&, const char*);
GOSSAMER_FOR_EACH_VALUE_AND_INDEX(INSTANTIATE)

}  // namespace gossamer::detail
