#include <halostep/apps/python/native/module.hpp>

#include <halostep/apps/python/native/process.hpp>
#include <halostep/core/detail/device/host.hpp>

namespace halostep::python {
namespace {

void define_errors(py::module_& module) {
  const auto define = [&](const char* name) {
    module.attr(name) = py::reinterpret_steal<py::object>(
        PyErr_NewException(("halostep._core." + std::string(name)).c_str(), nullptr, nullptr));
  };
  define("InputError");
  define("MachineError");
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 sets the signature
  py::register_local_exception_translator([](std::exception_ptr failure) {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const Error& error) {
      const char* name = error.cause() == Error::Cause::input ? "InputError" : "MachineError";
      const py::object type = py::module_::import("halostep._core").attr(name);
      PyErr_SetObject(type.ptr(), to_text(error.what()).ptr());
    }
  });
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  check_mpi(MPI_Get_library_version(text.data(), &length));
  return text.data();
}

}  // namespace

MemoryArray memory_of(py::handle array) {
  py::object interface = py::getattr(array, "__cuda_array_interface__", py::none());
  if (interface.is_none()) interface = array.attr("__array_interface__");
  const auto type = interface["typestr"].cast<std::string>();  // such as "<f8"
  MemoryArray memory{.data = static_cast<std::byte*>(
                         PyLong_AsVoidPtr(py::object(interface["data"][py::int_(0)]).ptr())),
                     .kind = type.at(1),
                     .width = std::stoul(type.substr(2)),
                     .shape = interface["shape"].cast<Extents>()};
  if (const py::object strides = interface.attr("get")("strides"); !strides.is_none())
    memory.strides = strides.cast<std::vector<std::ptrdiff_t>>();
  return memory;
}

py::str to_text(const std::string& bytes) {
  PyObject* text = PyUnicode_DecodeFSDefaultAndSize(bytes.data(), std::ssize(bytes));
  if (text == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(text);
}

std::string from_text(py::handle text) {
  PyObject* bytes = PyUnicode_EncodeFSDefault(text.ptr());
  if (bytes == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::bytes>(bytes);
}

// NOLINTNEXTLINE: the macro's code is pybind11's
PYBIND11_MODULE(_core, module) {
  module.attr("__version__") = version();
  module.def("mpi_library", mpi_library);
  define_errors(module);
  define_declarations(module);
  define_process(module);
  define_values(module);
  define_run(module);
  define_saving(module);
}

}  // namespace halostep::python
