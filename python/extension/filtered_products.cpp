#include "filtered_products.hpp"

#include "gossamer/filtered_products.hpp"

namespace gossamer::python {
namespace {

template <class Function>
AnySparse with_real_types(const AnySparse& a, const Function& function) {
  return with_real_type(a.values.dtype, [&](auto value) {
    return with_index_type(a.indices.dtype, [&](auto index) { return function(value, index); });
  });
}

}  // namespace

AnySparse multiply_masked(const Queue& queue, const AnySparse& a, const AnySparse& b, const AnySparse& mask,
                          bool canonical) {
  const Context& context = queue.context;
  AnySparse pattern = mask;
  pattern.values.dtype = Dtype::float32;
  return with_types(a, [&]<class T, class I>(T, I) {
    return adopt_sparse(queue,
                        gossamer::multiply_masked(context, a.entries<T, I>(context), b.entries<T, I>(context),
                                                  pattern.entries<float, I>(context), {canonical}));
  });
}

AnySparse multiply_top_k(const Queue& queue, const AnySparse& a, const AnySparse& b, std::int64_t k,
                         bool canonical) {
  const Context& context = queue.context;
  return with_real_types(a, [&]<class T, class I>(T, I) {
    return adopt_sparse(queue, gossamer::multiply_top_k(context, a.entries<T, I>(context),
                                                        b.entries<T, I>(context), k, {canonical}));
  });
}

AnySparse top_k(const Queue& queue, const AnySparse& a, std::int64_t k, bool canonical) {
  return with_real_types(a, [&]<class T, class I>(T, I) {
    return adopt_sparse(queue,
                        gossamer::top_k(queue.context, a.entries<T, I>(queue.context), k, {canonical}));
  });
}

}  // namespace gossamer::python
