// An order of a graph's rows for one large product, in which neighbours share rows of B. It takes one launch
// and does not wait, so only the device knows whether it has found one.
#pragma once

#include "base/pattern.hpp"
#include "cuda/runtime/executor.hpp"

namespace gossamer::cuda {

/// The order differs from run to run, so no sum may depend on it. Whether there is one does not differ.
template <class I>
struct FoundOrder {
  /// Null where the host knows that: then there is one unless `rows` is null.
  const int* is_found = nullptr;
  /// Element k is the row to visit k-th.
  const I* rows = nullptr;
  /// The running sum of their lengths, from the matrix's base on.
  const I* offsets = nullptr;
  /// Whether another kernel makes the product if none is found.
  bool has_alternative = false;
};

template <class T, class I>
class QuickOrder {
 public:
  /// A is square, with fewer than 2^31 entries and rows. The scratch takes about 50 bytes for each row.
  /// Without `lists_rows` it only finds whether there is an order, and needs no such scratch.
  QuickOrder(const Executor& executor, const Pattern<I>& a, const Scaling<T>& scaling, bool lists_rows);

  const FoundOrder<I>& view() const { return view_; }

  /// On the device, other than 0 if there is no order.
  const int* is_absent() const { return is_absent_; }

  /// Each is the product's scaling in one case, and otherwise changes nothing, so that its kernels end at
  /// once.
  Scaling<T> if_not_found() const { return scaling_at(0); }
  Scaling<T> if_found() const { return scaling_at(1); }
  /// The same for sums that go to scratch unscaled.
  Scaling<T> unscaled_if_found() const { return scaling_at(2); }

 private:
  Scaling<T> scaling_at(int k) const {
    return {Scalar<T>::at(scalars_ + 2 * k), Scalar<T>::at(scalars_ + 2 * k + 1)};
  }

  Scratch<std::byte> storage_;
  T* scalars_;
  FoundOrder<I> view_;
  const int* is_absent_;
};

}  // namespace gossamer::cuda
