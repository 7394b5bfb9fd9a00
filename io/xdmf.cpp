#include <halostep/io/xdmf.hpp>

#include <fmt/core.h>

namespace halostep {
namespace {

std::string escaped(std::string_view text) {
  std::string xml;
  for (const char c : text) {
    xml += std::string_view("&<>\"").find(c) == std::string_view::npos
               ? std::string(1, c)
               : fmt::format("&#{};", int{c});
  }
  return xml;
}

/// XDMF lists extents, origin and spacing in the order z, y, x.
std::string frame_text(const GridResult& layout, const Encoding& encoding, const XdmfFrame& frame) {
  const Grid& grid = layout.grid;
  const std::string extents = fmt::format("{} {} {}", grid.shape.z, grid.shape.y, grid.shape.x);
  std::string xml = fmt::format(
      R"(    <Grid Name="grid" GridType="Uniform">{}
      <Topology TopologyType="3DCoRectMesh" Dimensions="{}"/>
      <Geometry GeometryType="ORIGIN_DXDYDZ">
        <DataItem Dimensions="3" NumberType="Float" Precision="8" Format="XML">{} {} {}</DataItem>
        <DataItem Dimensions="3" NumberType="Float" Precision="8" Format="XML">{} {} {}</DataItem>
      </Geometry>
)",
      frame.time ? fmt::format("\n      <Time Value=\"{}\"/>", *frame.time) : "", extents,
      grid.first[2], grid.first[1], grid.first[0], grid.spacing(2), grid.spacing(1),
      grid.spacing(0));
  for (const GridField& field : layout.fields) {
    const int bytes = encoding.bytes_of(field);
    xml += fmt::format(
        R"(      <Attribute Name="{0}" AttributeType="Scalar" Center="Node">
        <DataItem Dimensions="{1}" NumberType="{2}" Precision="{3}" Format="HDF">{4}:/{0}</DataItem>
      </Attribute>
)",
        escaped(field.name), extents, bytes == 1 ? "Char" : "Float", bytes,
        escaped(frame.file_name));
  }
  return xml + "    </Grid>\n";
}

}  // namespace

std::string xdmf_text(const GridResult& layout, const Encoding& encoding,
                      std::span<const XdmfFrame> frames) {
  const bool series = frames.front().time.has_value();
  std::string xml =
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n  <Domain>\n";
  if (series)
    xml += "  <Grid Name=\"series\" GridType=\"Collection\" CollectionType=\"Temporal\">\n";
  for (const XdmfFrame& frame : frames) xml += frame_text(layout, encoding, frame);
  if (series) xml += "  </Grid>\n";
  return xml + "  </Domain>\n</Xdmf>\n";
}

}  // namespace halostep
