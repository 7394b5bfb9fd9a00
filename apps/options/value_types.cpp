#include <halostep/apps/options/value_types.hpp>

#include <halostep/core/detail/text/text.hpp>

namespace halostep::as {

ValueType<double> number(std::string value_name) {
  return {std::move(value_name), &Setting::number,
          [](double value) { return fmt::to_string(value); }};
}

ValueType<std::int64_t> integer(std::string value_name) {
  return {std::move(value_name), &Setting::integer,
          [](std::int64_t value) { return fmt::to_string(value); }};
}

ValueType<BigInteger> big_integer(std::string value_name) {
  return {std::move(value_name), &Setting::big_integer, &BigInteger::text};
}

ValueType<std::int64_t> bytes(std::string value_name) {
  return {std::move(value_name), &Setting::bytes,
          [](std::int64_t value) { return fmt::to_string(value); }};
}

ValueType<Vector3> vector3(const std::string& value_name) {
  return {value_name, [value_name](const Setting& setting) { return setting.vector(value_name); },
          comma_list<Vector3>};
}

ValueType<std::vector<double>> numbers(std::string value_name, std::vector<std::size_t> lengths,
                                       std::string form) {
  return {std::move(value_name),
          [lengths = std::move(lengths), form = std::move(form)](const Setting& setting) {
            return setting.numbers(lengths, form);
          },
          comma_list<std::vector<double>>};
}

ValueType<Index3> grid_shape(std::string value_name) {
  return {std::move(value_name), [](const Setting& setting) { return setting.shape(true); },
          shape_text, ValueKind::text, 'x'};
}

ValueType<std::string> text(std::string value_name) {
  return {std::move(value_name), &Setting::text, [](const std::string& typed) { return typed; }};
}

ValueType<std::filesystem::path> file(std::string value_name, ValueKind memory_kind) {
  return {.value_name = std::move(value_name),
          .parse = [](const Setting& setting) { return setting.path(setting.text()); },
          .memory_kind = memory_kind};
}

ValueType<std::filesystem::path> table(std::string value_name) {
  return file(std::move(value_name), ValueKind::column_table);
}

}  // namespace halostep::as
