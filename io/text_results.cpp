#include <halostep/io/text_results.hpp>

#include <fmt/ranges.h>

#include <halostep/core/detail/boxes.hpp>
#include <halostep/core/detail/copy.hpp>
#include <halostep/core/detail/text.hpp>
#include <halostep/io/text_file.hpp>

namespace halostep {
namespace {

/// A field's values in a slab, on every rank.
std::vector<double> gather(const Communicator& ranks, const Snapshot& result,
                           const DistributedField& field, const Box& slab) {
  std::vector<double> all(slab.size() * field.components);
  ranks.agree([&] {
    const Box box = slab & result.owned;
    if (box.empty()) return;
    std::vector<double> mine(box.size() * field.components);
    std::get<BoxReader<double>>(field.read)(box, mine);
    const auto nodes = [&](std::vector<double>& values, const Box& of) {
      return RawView(packed_view(reinterpret_cast<std::byte*>(values.data()), of),
                     field.components * static_cast<int>(sizeof(double)));
    };
    copy(Device::cpu(1), nodes(mine, box), nodes(all, slab), box);
  });
  ranks.sum_in_place(all);
  return all;
}

/// `text_of(slab, values of each field)` gives what lies between the head and the tail.
template <class TextOf>
void write_by_slabs(const Communicator& ranks, const std::filesystem::path& path,
                    const Snapshot& result, std::span<const DistributedField> fields,
                    const std::string& head, const TextOf& text_of, const std::string& tail) {
  std::unique_ptr<TextWriter> writer;
  ranks.on_root([&] {
    writer = std::make_unique<TextWriter>(path);
    writer->append(head);
  });
  for (const Box& slab : slabs(result.grid.nodes(), 0)) {
    std::vector<std::vector<double>> values;
    for (const DistributedField& field : fields)
      values.push_back(gather(ranks, result, field, slab));
    ranks.on_root([&] { writer->append(text_of(slab, values)); });
  }
  ranks.on_root([&] {
    writer->append(tail);
    writer->commit();
  });
}

std::string csv_cell(std::string_view text) {
  return text.find_first_of(",\"") == std::string_view::npos ? std::string(text) : in_quotes(text);
}

std::string csv_header(std::span<const DistributedField> fields) {
  std::string header = "x,y,z";
  for (const DistributedField& field : fields.subspan(1)) {
    for (int i = 0; i < field.components; ++i) {
      header += "," + csv_cell(field.components > 1 ? field.name + '_' + "xyz"[i] : field.name);
    }
  }
  return header + "\n";
}

}  // namespace

void write_opendx(const Communicator& ranks, const std::filesystem::path& path,
                  const Snapshot& result) {
  const Grid& grid = result.grid;
  const DistributedField& field = result.fields.front();
  const std::string counts =
      fmt::format("counts {} {} {}", grid.shape.x, grid.shape.y, grid.shape.z);
  const std::string head = fmt::format(
      "# {}{}, by halostep\nobject 1 class gridpositions {}\norigin {}\ndelta {} 0 0\ndelta 0 {} "
      "0\ndelta 0 0 {}\n"
      "object 2 class gridconnections {}\nobject 3 class array type double rank 0 items {} data "
      "follows\n",
      field.name, field.units.empty() ? "" : " in " + field.units, counts,
      fmt::join(grid.first, " "), result.viewer_spacing(0), result.viewer_spacing(1),
      result.viewer_spacing(2), counts, grid.shape.product());
  const std::string tail =
      "attribute \"dep\" string \"positions\"\nobject \"regular positions regular connections\" "
      "class field\n"
      "component \"positions\" value 1\ncomponent \"connections\" value 2\ncomponent \"data\" "
      "value 3\n";

  // z runs fastest, with three values to a line.
  std::int64_t written = 0;
  const auto text_of = [&](const Box& slab, const std::vector<std::vector<double>>& values) {
    const View<const double> view = packed_view(values.front().data(), slab);
    std::string text;
    for (int x = slab.lower.x; x < slab.upper.x; ++x) {
      for (int y = 0; y < grid.shape.y; ++y) {
        for (int z = 0; z < grid.shape.z; ++z) {
          ++written;
          const bool ends_line = written % 3 == 0 || written == grid.shape.product();
          fmt::format_to(std::back_inserter(text), "{:.8e}{}", view[{x, y, z}],
                         ends_line ? '\n' : ' ');
        }
      }
    }
    return text;
  };
  write_by_slabs(ranks, path, result, {&field, 1}, head, text_of, tail);
}

void write_csv(const Communicator& ranks, const std::filesystem::path& path,
               const Snapshot& result) {
  const auto text_of = [&](const Box& slab, const std::vector<std::vector<double>>& values) {
    std::string text;
    for (std::int64_t row = 0; row < slab.size(); ++row) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        const int components = result.fields[i].components;
        fmt::format_to(std::back_inserter(text), "{}{}",
                       fmt::join(std::span(values[i]).subspan(row * components, components), ","),
                       i + 1 < values.size() ? ',' : '\n');
      }
    }
    return text;
  };
  write_by_slabs(ranks, path, result, result.fields, csv_header(result.fields), text_of, "");
}

}  // namespace halostep
