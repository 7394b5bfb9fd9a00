// The commands and their options, from which the package makes its functions.

#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/python/native/module.hpp>

namespace halostep::python {
namespace {

py::dict describe_option(const OptionRecord& option) {
  // In the order of ValueForm and of ValueKind.
  constexpr std::array forms{"text", "flag", "number", "integer", "numbers", "path", "word"};
  constexpr std::array kinds{"text",   "grid_array", "column_table", "config_text", "image",
                             "matrix", "mesh",       "array",        "face_array"};
  py::dict about;
  about["name"] = option.name;
  about["value_name"] = option.value_name;
  about["default_text"] = option.default_text;
  about["help"] = option.help;
  about["form"] = forms.at(static_cast<std::size_t>(option.form));
  about["separator"] = std::string{option.separator};
  about["memory_kind"] = kinds.at(static_cast<std::size_t>(option.memory_kind));
  about["is_positional"] = !option.positional_name.empty();
  about["is_repeatable"] = option.is_repeatable;
  return about;
}

py::list describe_commands() {
  py::list commands;
  for (const Command& command : all_commands()) {
    const std::unique_ptr<Settings> settings = command.make_settings();
    py::list options;
    for (const OptionRecord* option : settings->options()) options.append(describe_option(*option));
    py::dict about;
    about["name"] = command.name;
    about["purpose"] = command.purpose;
    about["description"] = command.description;
    about["options"] = options;
    commands.append(about);
  }
  return commands;
}

}  // namespace

void define_declarations(py::module_& module) { module.def("commands", describe_commands); }

}  // namespace halostep::python
