// gossamer._core: the bindings. Every call that computes or waits releases the GIL.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "cellwise.hpp"
#include "file_bindings.hpp"
#include "filtered_products.hpp"
#include "gil.hpp"
#include "gossamer/configuration.hpp"
#include "gossamer/solve.hpp"
#include "graph.hpp"
#include "krylov.hpp"
#include "linear_operator.hpp"
#include "preconditioners.hpp"
#include "queue.hpp"
#include "reductions.hpp"
#include "solves.hpp"
#include "untyped.hpp"

namespace gossamer::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

constexpr nb::dlpack::dtype half_type(nb::dlpack::dtype_code code) {
  return {static_cast<std::uint8_t>(code), 16, 1};
}

/// In the order of Dtype.
constexpr std::array kDlpackTypes{nb::dtype<float>(),
                                  nb::dtype<double>(),
                                  nb::dtype<std::complex<float>>(),
                                  nb::dtype<std::complex<double>>(),
                                  nb::dtype<std::int32_t>(),
                                  nb::dtype<std::int64_t>(),
                                  nb::dtype<bool>(),
                                  nb::dtype<std::int8_t>(),
                                  nb::dtype<std::int16_t>(),
                                  nb::dtype<std::uint8_t>(),
                                  nb::dtype<std::uint16_t>(),
                                  nb::dtype<std::uint32_t>(),
                                  nb::dtype<std::uint64_t>(),
                                  half_type(nb::dlpack::dtype_code::Float),
                                  half_type(nb::dlpack::dtype_code::Bfloat)};

int device_of(int type, int id) {
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return -1;
  if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) return id;
  throw InvalidArgument("an array must be on the CPU or on an NVIDIA GPU");
}

AnyArray borrow(const nb::ndarray<nb::ro>& source, bool writable) {
  const auto* type = std::find(kDlpackTypes.begin(), kDlpackTypes.end(), source.dtype());
  if (type == kDlpackTypes.end()) throw WrongType("the library has no arrays of this dtype");
  if (source.ndim() < 1 || source.ndim() > 2) throw InvalidArgument("an array must have 1 or 2 dimensions");
  AnyArray array{.data = const_cast<void*>(source.data()),
                 .dtype = static_cast<Dtype>(type - kDlpackTypes.begin()),
                 .dimensions = static_cast<int>(source.ndim()),
                 .device = device_of(source.device_type(), source.device_id()),
                 .writable = writable,
                 .owner = keep_alive(source)};
  for (std::size_t axis = 0; axis < source.ndim(); ++axis) {
    array.shape[axis] = static_cast<std::int64_t>(source.shape(axis));
    array.strides[axis] = source.stride(axis);
  }
  return array;
}

template <class Framework>
nb::ndarray<Framework> lend(const AnyArray& array) {
  const std::array<std::size_t, 2> shape{static_cast<std::size_t>(array.shape[0]),
                                         static_cast<std::size_t>(array.shape[1])};
  return {array.data,
          static_cast<std::size_t>(array.dimensions),
          shape.data(),
          nb::find(array),
          array.strides.data(),
          kDlpackTypes.at(static_cast<std::size_t>(array.dtype)),
          array.device < 0 ? nb::device::cpu::value : nb::device::cuda::value,
          std::max(array.device, 0)};
}

/// Messages quote files and their names, which need not be UTF-8.
void set_error(PyObject* type, const std::exception& error) {
  const std::string_view text = error.what();
  const nb::object message =
      nb::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
  if (message) PyErr_SetObject(type, message.ptr());
}

void bind_errors(nb::module_& module) {
  static PyObject* const overflow =
      PyErr_NewException("gossamer._core.IndexOverflow", PyExc_ValueError, nullptr);
  static PyObject* const file_error = PyErr_NewExceptionWithDoc(
      "gossamer.FileError", "A Matrix Market file that cannot be understood or written.",
      nb::make_tuple(nb::handle(PyExc_OSError), nb::handle(PyExc_ValueError)).ptr(), nullptr);
  module.attr("IndexOverflow") = nb::handle(overflow);
  module.attr("FileError") = nb::handle(file_error);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const WrongType& error) {
      set_error(PyExc_TypeError, error);
    } catch (const InvalidArgument& error) {
      set_error(PyExc_ValueError, error);
    } catch (const PivotError& error) {
      set_error(nb::module_::import_("numpy.linalg").attr("LinAlgError").ptr(), error);
    } catch (const IndexOverflow& error) {
      set_error(overflow, error);
    } catch (const OutOfMemory& error) {
      set_error(PyExc_MemoryError, error);
    } catch (const std::length_error& error) {
      set_error(PyExc_MemoryError, error);
    } catch (const FileError& error) {
      set_error(file_error, error);
    }
  });
}

void bind_arrays(nb::module_& module) {
  nb::class_<AnyArray>(module, "Array")
      .def_static("borrow", &borrow, "source"_a.noconvert(), "writable"_a = false)
      .def_static("empty",
                  [](const Queue& queue, std::string_view dtype, const std::vector<std::int64_t>& shape) {
                    return AnyArray::empty(queue, dtype_named(dtype), shape);
                  })
      .def_prop_ro("dtype", [](const AnyArray& array) { return name_of(array.dtype); })
      .def_prop_ro("shape",
                   [](const AnyArray& array) {
                     return array.dimensions == 1 ? nb::make_tuple(array.shape[0])
                                                  : nb::make_tuple(array.shape[0], array.shape[1]);
                   })
      .def_prop_ro("size", &AnyArray::size)
      .def_prop_ro("contiguous", &AnyArray::is_contiguous)
      .def_ro("device", &AnyArray::device)
      .def_prop_ro("address",
                   [](const AnyArray& array) { return reinterpret_cast<std::uintptr_t>(array.data); })
      .def_prop_ro("strides",
                   [](const AnyArray& array) {
                     return std::vector(array.strides.begin(), array.strides.begin() + array.dimensions);
                   })
      .def("overlaps", &AnyArray::overlaps)
      .def("transposed", &AnyArray::transposed)
      .def("reinterpreted", [](const AnyArray& array,
                               std::string_view dtype) { return array.reinterpreted(dtype_named(dtype)); })
      .def("copy", &AnyArray::copy, Unlocked())
      .def("numpy", &lend<nb::numpy>)
      .def("dlpack", &lend<nb::array_api>);

  nb::class_<AnySparse>(module, "Sparse")
      .def(nb::init<Sizes, AnyArray, AnyArray, AnyArray, std::optional<Sizes>>(), "shape"_a, "offsets"_a,
           "indices"_a, "values"_a, "block"_a = nb::none())
      .def_ro("shape", &AnySparse::shape)
      .def_ro("offsets", &AnySparse::offsets)
      .def_ro("indices", &AnySparse::indices)
      .def_ro("values", &AnySparse::values)
      .def_ro("block", &AnySparse::block)
      .def_ro("transposed", &AnySparse::transposed)
      .def_ro("conjugated", &AnySparse::conjugated)
      .def("oriented", [](AnySparse a, bool transposed, bool conjugated) {
        a.transposed = transposed;
        a.conjugated = conjugated;
        return a;
      });
}

void bind_products(nb::module_& module) {
  nb::class_<DenseProduct>(module, "DenseProduct")
      .def(
          "__init__",
          [](DenseProduct* self, const Queue& queue, const AnySparse& a, bool planned, bool constant_values,
             std::int64_t width, std::int64_t products) {
            new (self) DenseProduct(queue, a, planned, {constant_values, width, products});
          },
          "queue"_a, "a"_a, "planned"_a, "constant_values"_a, "width"_a = 0, "products"_a = 0, Unlocked())
      .def("run", &DenseProduct::run, Unlocked())
      .def("explain", &DenseProduct::explain)
      .def("run_masked", &DenseProduct::run_masked, Unlocked());
  nb::class_<SparseProduct>(module, "SparseProduct")
      .def(nb::init<const Queue&, AnySparse, AnySparse>(), Unlocked())
      .def("run", &SparseProduct::run, Unlocked());
  module.def("validate", &validate, Unlocked());
  module.def("validate_coordinates", &validate_coordinates, Unlocked());
  module.def("validate_rows", &validate_rows, Unlocked());
  module.def("multiply_sparse", &multiply_sparse, Unlocked());
  module.def("multiply_masked", &multiply_masked, Unlocked());
  module.def("multiply_top_k", &multiply_top_k, Unlocked());
  module.def("top_k", &top_k, Unlocked());
  module.def("add", &add, Unlocked());
  module.def("prune", &prune, Unlocked());
  module.def("sum_duplicates", &sum_duplicates, Unlocked());
  module.def("to_csr", &to_csr, Unlocked());
  module.def("transposed_pattern", &transposed_pattern, Unlocked());
  module.def("scale", &scale, Unlocked());
  module.def("transpose_blocks", &transpose_blocks, Unlocked());
  module.def("to_bsr", &to_bsr, Unlocked());
}

void bind_solves(nb::module_& module) {
  nb::class_<Substitution>(module, "Substitution")
      .def(nb::init<const Queue&, AnySparse, bool, bool, bool>(), "queue"_a, "a"_a, "upper"_a, "unit"_a,
           "constant_values"_a, Unlocked())
      .def("run", &Substitution::run, Unlocked());
  module.def("triangle", &triangle, Unlocked());
  module.def("ilu0", &ilu0, "queue"_a, "a"_a, "boost"_a.none(), Unlocked());
  module.def("ic0", &ic0, "queue"_a, "a"_a, "shift"_a.none(), Unlocked());
}

void bind_expressions(nb::module_& module) {
  nb::class_<Expression>(module, "Expression")
      .def(nb::init<std::string_view>())
      .def_prop_ro("names", &Expression::names)
      .def_prop_ro("text", &Expression::text)
      .def_prop_ro("operation", &Expression::operation)
      .def_prop_ro("arguments", &Expression::arguments);
  module.def("evaluate", &evaluate, "queue"_a, "expression"_a, "operands"_a, "dtype"_a, "index_dtype"_a,
             "explain"_a, "reorder"_a = true, Unlocked());
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): the macro's signature
  // Other libraries' caches may hold a matrix until the process ends, which is no fault.
  nb::set_leak_warnings(false);
  module.def("version", &version);
  module.def("describe_configuration", &describe_configuration, Unlocked());
  module.def("cuda_device_count", &Context::cuda_device_count, Unlocked());
  bind_errors(module);
  bind_queue(module);
  bind_arrays(module);
  bind_products(module);
  bind_untyped(module);
  bind_reductions(module);
  bind_solves(module);
  bind_operators(module);
  bind_krylov(module);
  bind_preconditioners(module);
  bind_expressions(module);
  bind_graph(module);
  bind_files(module);
}

}  // namespace gossamer::python
