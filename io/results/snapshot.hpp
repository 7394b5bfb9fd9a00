#pragma once
// The output model: what a command hands over to be written, in any format. It names no solver.

#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <halostep/io/results/geometry.hpp>

namespace halostep {

/// A small dataset that one rank holds whole.
struct Column {
  std::string name;
  std::variant<std::vector<double>, std::vector<std::int64_t>, std::vector<std::string>> values;
  std::string units{};
  int components = 1;  ///< values per row, which lie together
};

/// The column 0, 1, 2 and so on.
inline Column numbering(std::string name, std::size_t rows) {
  std::vector<std::int64_t> numbers(rows);
  std::iota(numbers.begin(), numbers.end(), 0);
  return {std::move(name), std::move(numbers)};
}

/// A group of columns of one length. The first is the dimension scale of the others.
struct Table {
  std::string name;  ///< of its group, or "/"
  std::vector<Column> columns;
};

/// An attribute of the file's root group.
struct Attribute {
  std::string name;
  std::variant<std::int64_t, double, std::string, std::vector<std::int64_t>, std::vector<double>>
      value;
};

/// A group with one small array, and the dimension scale of each of its axes, the slowest first.
struct Array {
  std::string name;
  std::vector<Column> scales;
  Column data;
};

/// A result at one moment. It holds readers of the solver's memory, not copies, so the solver must
/// not advance until it has been written.
struct Snapshot {
  // All ranks give the same items here, and each writes its own part of them.
  Geometry geometry{};
  std::vector<DistributedField> fields{};  ///< on the nodes of a grid, an image or a list
  std::optional<double> time{};            ///< of the fields
  std::vector<DistributedList> lists{};

  // These are written from the root rank alone.
  std::optional<Column> frame_times{};  ///< doubles, named "time", if any of the lists is a series
  std::vector<Table> tables{};
  std::vector<Array> arrays{};
  std::vector<Attribute> attributes{};

  /// The geometry's own datasets, followed by the fields and the lists.
  [[nodiscard]] DistributedData data() const {
    DistributedData all = std::visit([](const auto& shape) { return shape.data(); }, geometry);
    all.fields.insert(all.fields.end(), fields.begin(), fields.end());
    all.lists.insert(all.lists.end(), lists.begin(), lists.end());
    return all;
  }

  /// Whether ParaView and VisIt can show it.
  [[nodiscard]] bool is_viewable() const {
    return std::visit([]<class Shape>(const Shape&) { return Shape::is_viewable; }, geometry);
  }
};

}  // namespace halostep
