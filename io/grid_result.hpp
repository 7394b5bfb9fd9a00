#pragma once
// What a command hands over to be written. It names no solver.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <halostep/core/grid.hpp>
#include <halostep/core/grid_function.hpp>

namespace halostep {

/// A distributed array: each rank can read the box that it owns.
struct GridField {
  std::string name;
  std::variant<BoxReader<double>, BoxReader<std::int8_t>> read;
};

struct Column {
  std::string name;
  std::variant<std::vector<double>, std::vector<std::int64_t>> values;
  std::string units{};
};

/// Columns of one length. The first is the dimension scale of the others.
struct Table {
  std::string name;
  std::vector<Column> columns;
};

struct Attribute {
  std::string name;
  std::variant<std::int64_t, double, std::string, std::vector<std::int64_t>, std::vector<double>>
      value;
};

/// Only the first rank's tables and attributes are written.
struct GridResult {
  Grid grid;
  Box owned;
  std::vector<GridField> fields;
  std::optional<double> time{};
  std::vector<Table> tables{};
  std::vector<Attribute> attributes{};
};

struct Encoding {
  bool single_precision = false;
  bool compress = false;

  /// The size of one of a field's values in the file.
  [[nodiscard]] int bytes_of(const GridField& field) const {
    if (std::holds_alternative<BoxReader<std::int8_t>>(field.read)) return 1;
    return single_precision ? 4 : 8;
  }
};

}  // namespace halostep
