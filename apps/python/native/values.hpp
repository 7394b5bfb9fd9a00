#pragma once

#include <halostep/apps/options/settings.hpp>
#include <halostep/apps/python/native/module.hpp>

namespace halostep::python {

/// Data in memory for an option, with the arrays that it refers to.
struct Value {
  OptionValue data;
  py::object arrays{};
};

/// Moves a value into an option. It is bytes, which are the option's text, or a Value.
void set_option(Settings& settings, const std::string& name, py::handle value,
                const std::string& key = "");

}  // namespace halostep::python
