#pragma once

#include "cuda/runtime/executor.hpp"

namespace gossamer::cuda {

/// copy_dense, unless the device finds a non-null `skip` to point at something other than 0.
template <class T>
void copy_dense_unless(const Executor& executor, const int* skip, const DenseView<const T>& from,
                       const DenseView<T>& to);

/// to = alpha from + beta to, by the rules of Scaling, between any strides.
template <class T>
void update_dense(const Executor& executor, const DenseView<const T>& from, const DenseView<T>& to,
                  const Scaling<T>& scaling);

}  // namespace gossamer::cuda
