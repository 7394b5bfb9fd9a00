#pragma once
// The types that an option can be declared with. Each takes the name of its value in the help.
// Their canonical texts are part of the checkpoint format.

#include <fmt/ranges.h>

#include <halostep/apps/options/option.hpp>

namespace halostep {

/// "1,2,3"
template <class List>
std::string comma_list(const List& list) {
  return fmt::format("{}", fmt::join(list, ","));
}

namespace as {

/// A finite number, or a constant formula such as 2*pi.
ValueType<double> number(std::string value_name);
ValueType<std::int64_t> integer(std::string value_name);
/// A whole number of any size.
ValueType<BigInteger> big_integer(std::string value_name);
/// A size such as 64M.
ValueType<std::int64_t> bytes(std::string value_name);
/// Three numbers, or a single 0.
ValueType<Vector3> vector3(const std::string& value_name);
/// A comma list of one of the allowed lengths. `form` describes them in a message.
ValueType<std::vector<double>> numbers(std::string value_name, std::vector<std::size_t> lengths,
                                       std::string form);
/// NXxNYxNZ, NXxNY, or N for a cube.
ValueType<Index3> grid_shape(std::string value_name);
/// The text as it was typed. A command parses it itself if its meaning depends on other options.
ValueType<std::string> text(std::string value_name);
/// A path, which in a config file is relative to that file. Read an input's with `input_file`.
/// `memory_kind` is the data in memory that can stand in for it, if any.
ValueType<std::filesystem::path> file(std::string value_name,
                                      ValueKind memory_kind = ValueKind::text);
/// The same for a table of points or cities, which may also be a ColumnTable.
ValueType<std::filesystem::path> table(std::string value_name);

/// One of the words in `choices`, which must outlive the option. By default the help lists them.
template <class T, std::size_t Count>
ValueType<T> one_of(const ChoiceList<T, Count>& choices, std::string value_name = "") {
  if (value_name.empty()) {
    for (const auto& choice : choices)
      value_name.append(value_name.empty() ? "" : "|").append(choice.first);
  }
  return {std::move(value_name),
          [&choices](const Setting& setting) { return setting.choice<T>(choices); },
          [&choices](const T& value) { return name_of(value, choices); }};
}

/// With a parser of the command's own, and optionally the canonical text of its values.
template <class T>
ValueType<T> custom(
    std::string value_name, T (*parse)(const Setting&),
    std::type_identity_t<std::function<std::string(const T&)>> canonical_text = {}) {
  return {std::move(value_name), parse, std::move(canonical_text)};
}

/// The same type, which also takes this kind of data in memory.
template <class T>
ValueType<T> or_in_memory(ValueKind kind, ValueType<T> type) {
  type.memory_kind = kind;
  return type;
}

}  // namespace as
}  // namespace halostep
