#include <halostep/io/results/xdmf.hpp>

#include <fstream>

#include <fmt/ranges.h>

#include <halostep/io/text/xml_text.hpp>

namespace halostep {
namespace {

constexpr std::string_view xdmf_start =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n  <Domain>\n";

/// Readers trim blanks from the start of a name, and that of XDMF 2 also all bytes beyond ASCII.
std::string file_reference(const std::string& name) {
  const bool is_trimmed = static_cast<signed char>(name.front()) <= ' ';
  return (is_trimmed ? "./" : "") + xml_escaped(name);
}

std::string data_item(const FieldLayout& layout, const DistributedField& field,
                      const Encoding& encoding, const XdmfFrame& frame) {
  const int bytes = encoding.bytes_of(field);
  const char* byte = std::holds_alternative<BoxReader<std::uint8_t>>(field.read) ? "UChar" : "Char";
  const bool is_integer = std::holds_alternative<BoxReader<std::int64_t>>(field.read) ||
                          std::holds_alternative<BoxReader<std::uint64_t>>(field.read);
  const char* wide = is_integer ? "Int" : "Float";
  return fmt::format(
      R"(        <DataItem Dimensions="{}" NumberType="{}" Precision="{}" Format="HDF">{}:/{}</DataItem>)",
      fmt::join(layout.shape_of(field), " "), bytes == 1 ? byte : wide, bytes,
      file_reference(frame.file_name), xml_escaped(field.name));
}

/// The geometry refers to the file's own coordinates, which mean the same to every reader. An
/// origin and a spacing would not: ParaView takes them as z, y, x, and VisIt as x, y, z.
std::string grid_text(const Grid& grid, int dimensions, const XdmfFrame& frame) {
  std::vector<int> extents;
  std::string items;
  for (int axis = 0; axis < dimensions; ++axis) {
    extents.insert(extents.begin(), grid.shape[axis]);
    items += fmt::format(
        R"(        <DataItem Dimensions="{}" NumberType="Float" Precision="8" Format="HDF">{}:/{}</DataItem>
)",
        grid.shape[axis], file_reference(frame.file_name), "xyz"[axis]);
  }
  return fmt::format(R"(      <Topology TopologyType="{}DRectMesh" Dimensions="{}"/>
      <Geometry GeometryType="{}">
{}      </Geometry>
)",
                     dimensions, fmt::join(extents, " "), dimensions == 3 ? "VXVYVZ" : "VXVY",
                     items);
}

std::string points_text(const PointGeometry& points, const Encoding& encoding,
                        const XdmfFrame& frame) {
  return fmt::format(
      R"(      <Topology TopologyType="Polyvertex" NumberOfElements="{}" NodesPerElement="1"/>
      <Geometry GeometryType="XYZ">
{}
      </Geometry>
)",
      points.count, data_item(points.data().layout, points.position_field(), encoding, frame));
}

/// For a series, the item is the hyperslab that holds one frame.
std::string data_item(const DistributedList& list, const Encoding& encoding,
                      const XdmfFrame& frame) {
  const int bytes = encoding.bytes_of(list);
  const char* wide = std::holds_alternative<ListReader<double>>(list.read) ? "Float" : "Int";
  const std::string kind =
      fmt::format(R"(NumberType="{}" Precision="{}")", bytes == 1 ? "UChar" : wide, bytes);
  std::string whole = fmt::format(
      R"(        <DataItem Dimensions="{}" {} Format="HDF">{}:/{}</DataItem>)",
      fmt::join(list.shape(), " "), kind, file_reference(frame.file_name), xml_escaped(list.name));
  if (!list.frame) return whole;
  const Extents count = list.extents(1, list.rows.total, list.components);
  return fmt::format(R"(        <DataItem ItemType="HyperSlab" Dimensions="{}" {}>
          <DataItem Dimensions="3 {}" Format="XML">{} {} {}</DataItem>
  {}
        </DataItem>)",
                     fmt::join(std::span(count).subspan(1), " "), kind, count.size(),
                     fmt::join(list.extents(frame.index, 0, 0), " "),
                     fmt::join(list.extents(1, 1, 1), " "), fmt::join(count, " "), whole);
}

std::string attribute(const std::string& name, int components, bool is_on_nodes,
                      const std::string& item) {
  return fmt::format(R"(      <Attribute Name="{}" AttributeType="{}" Center="{}">
{}
      </Attribute>
)",
                     xml_escaped(name), components > 1 ? "Vector" : "Scalar",
                     is_on_nodes ? "Node" : "Cell", item);
}

std::string mesh_text(const MeshGeometry& mesh, const Encoding& encoding, const XdmfFrame& frame) {
  return fmt::format(R"(      <Topology TopologyType="Triangle" NumberOfElements="{}">
{}
      </Topology>
      <Geometry GeometryType="XYZ">
{}
      </Geometry>
)",
                     mesh.triangles.total, data_item(mesh.corner_list(), encoding, frame),
                     data_item(mesh.position_list(), encoding, frame));
}

/// The Topology and Geometry elements.
std::string geometry_text(const Geometry& geometry, const Encoding& encoding,
                          const XdmfFrame& frame) {
  return std::visit(
      Overloaded{[&](const GridGeometry& nodes) { return grid_text(nodes.grid, 3, frame); },
                 [&](const ImageGeometry& image) { return grid_text(image.grid(), 2, frame); },
                 [&](const PointGeometry& points) { return points_text(points, encoding, frame); },
                 [&](const MeshGeometry& mesh) { return mesh_text(mesh, encoding, frame); },
                 [](const ListGeometry&) { return std::string(); },
                 [](const NoGeometry&) { return std::string(); }},
      geometry);
}

std::string frame_text(const Snapshot& result, FieldLayout layout, const XdmfFrame& frame,
                       bool as_block) {
  const Encoding encoding{.single_precision = frame.storage.single_precision};
  const std::optional<Grid>& grid = frame.storage.grid;
  if (grid) layout.shape = grid->shape;
  const std::string uniform = "    <Grid Name=\"grid\" GridType=\"Uniform\">\n";
  const std::string collection =
      "    <Grid Name=\"frame\" GridType=\"Collection\" CollectionType=\"Spatial\">\n";
  const std::string time =
      frame.time ? fmt::format("      <Time Value=\"{}\"/>\n", *frame.time) : "";
  std::string xml = as_block ? collection + time + uniform : uniform + time;
  xml += grid ? grid_text(*grid, 3, frame) : geometry_text(result.geometry, encoding, frame);
  for (const DistributedField& field : result.fields)
    xml += attribute(field.name, field.components, true, data_item(layout, field, encoding, frame));
  for (const DistributedList& list : result.lists) {
    xml += attribute(list.name, list.components, MeshGeometry::lies_on_nodes(list),
                     data_item(list, encoding, frame));
  }
  return xml + (as_block ? "    </Grid>\n    </Grid>\n" : "    </Grid>\n");
}

}  // namespace

bool xdmf_can_name(std::string_view file_name) {
  return is_xml_text(file_name) && file_name.find(':') == std::string_view::npos;
}

bool is_sidecar_of(const std::filesystem::path& file, const std::filesystem::path& result) {
  constexpr std::size_t first_frame_bytes = 4096;  // its first reference is well within these
  std::string start(first_frame_bytes, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start.starts_with(xdmf_start) &&
         start.find(">" + file_reference(result.filename().string()) + ":/") != std::string::npos;
}

std::string xdmf_text(const Snapshot& result, std::span<const XdmfFrame> frames) {
  HALOSTEP_ASSERT(result.is_viewable() && !frames.empty());
  const FieldLayout layout = result.data().layout;
  const bool series = frames.front().time.has_value();
  // VTK reads a whole series in the shape of its first grid, unless the grids are blocks.
  const auto shape_of = [&](const XdmfFrame& frame) {
    return frame.storage.grid ? frame.storage.grid->shape : layout.shape;
  };
  const bool as_blocks =
      std::ranges::adjacent_find(frames, std::not_equal_to(), shape_of) != frames.end();
  std::string xml(xdmf_start);
  if (series)
    xml += "  <Grid Name=\"series\" GridType=\"Collection\" CollectionType=\"Temporal\">\n";
  for (const XdmfFrame& frame : frames) xml += frame_text(result, layout, frame, as_blocks);
  if (series) xml += "  </Grid>\n";
  return xml + "  </Domain>\n</Xdmf>\n";
}

}  // namespace halostep
