#include "gossamer/cast.hpp"

#include <fmt/core.h>

#include "ops/for_each-inl.hpp"
#include "portable/cast.hpp"

namespace gossamer {
namespace {

bool is_number(NumberType type) {
  switch (type.arithmetic) {
    case Arithmetic::boolean:
      return type.size == 1;
    case Arithmetic::integer:
      return type.size == 1 || type.size == 2 || type.size == 4 || type.size == 8;
    case Arithmetic::real:
      return type.size == 4 || type.size == 8;
    case Arithmetic::complex:
      return type.size == 8 || type.size == 16;
    default:
      return false;
  }
}

}  // namespace

void cast_values(const Context& context, std::int64_t count, const void* from, NumberType from_type, void* to,
                 NumberType to_type) {
  if (!is_number(from_type) || !is_number(to_type)) {
    throw InvalidArgument(
        fmt::format("cannot cast values of {} bytes to {} bytes: each type must be a boolean, an integer, "
                    "float, double or a complex form",
                    from_type.size, to_type.size));
  }
  if (count < 0) throw InvalidArgument(fmt::format("cannot cast {} values", count));
  if (count > 0 && (from == nullptr || to == nullptr)) throw InvalidArgument("an array of a cast is null");
  detail::run_functor(context, count,
                      portable::Cast{{from, from_type.size}, from_type, {to, to_type.size}, to_type});
}

}  // namespace gossamer
