#pragma once
// The module halostep._core, which only the package around it calls; _core.pyi lists its contents.
//
// Arrays cross in both directions by NumPy's array interface, or by its twin for CUDA. The module
// is therefore built against no array library, and works with any version of them.

#include <string>

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <halostep/io/arrays/memory_array.hpp>

namespace halostep::python {

namespace py = pybind11;

/// Where the numbers of an array lie, on the host or on a GPU.
MemoryArray memory_of(py::handle array);

/// The values of an array in C order, whose type must be T.
template <class T>
std::span<T> values_of(py::handle array) {
  const MemoryArray memory = memory_of(array);
  if (!memory.strides.empty() || memory.width != sizeof(T) ||
      (memory.kind == 'f') != std::is_floating_point_v<T>)
    throw py::value_error("an array does not have the type or the layout that it should");
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the caller knows if it may write
  return {reinterpret_cast<T*>(const_cast<std::byte*>(memory.data)), product_of(memory.shape)};
}

template <class T>
std::vector<T> copy_of(py::handle array) {
  const std::span<const T> values = values_of<const T>(array);
  return {values.begin(), values.end()};
}

/// A text that may not be UTF-8, such as a file's name, as os.fsdecode gives it.
py::str to_text(const std::string& bytes);
std::string from_text(py::handle text);

void define_declarations(py::module_& module);
void define_process(py::module_& module);
void define_values(py::module_& module);
void define_run(py::module_& module);
void define_saving(py::module_& module);

}  // namespace halostep::python
