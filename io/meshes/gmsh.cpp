// Gmsh's ASCII formats 2.2 and 4.1: sections between $Name and $EndName. In 4.1, nodes and elements
// come in blocks, one for each entity of the model.

#include <halostep/core/detail/require.hpp>
#include <halostep/io/meshes/listed_mesh.hpp>

namespace halostep {
namespace {

/// Walks through a section's records.
class GmshSection {
 public:
  GmshSection(const LineFile& file, std::string name, std::int64_t heading, std::int64_t end)
      : file_(&file), name_(std::move(name)), next_(heading + 1), end_(end) {}

  [[nodiscard]] bool is(std::string_view name) const { return lower_case(name_) == name; }

  Record take(std::string_view what) {
    const Record record = file_->record(next_, what);
    if (next_++ == end_) record.fail(fmt::format("{} ends here, before {}", name_, what));
    return record;
  }

  LineFile::Range take(std::int64_t count, const Record& header, std::string_view nouns) {
    file_->require_whole({next_, end_ == file_->records() ? count : 0}, header, nouns);
    if (count > end_ - next_) {
      file_->record(end_, {}).fail(
          fmt::format("{} ends here, after {} of the {} {} that line {} promises", name_,
                      end_ - next_, count, nouns, header.line()));
    }
    return {std::exchange(next_, next_ + count), count};
  }

  void require_end() const {
    const Record record = file_->record(next_, fmt::format("the end of {}", name_));
    if (next_ < end_) record.fail(fmt::format("{} goes on beyond what its header promises", name_));
  }

 private:
  const LineFile* file_;
  std::string name_;
  std::int64_t next_;
  std::int64_t end_;
};

/// Where a file's lists lie.
struct GmshOutline {
  using Ranges = std::vector<LineFile::Range>;

  bool has_blocks = false;
  Ranges nodes;      ///< with blocks, only their ids
  Ranges positions;  ///< of blocks
  Ranges elements;
  std::vector<int> corners;  ///< of the elements of each block
  std::optional<LineFile::Range> values;
  std::string field;
  int fields = 0;
};

/// 0 for a point or a line.
int corners_of_type(Record& record) {
  constexpr std::array points_and_lines{15, 1, 8, 26, 27, 28};
  const std::int64_t type = record.integer("the element's type");
  if (type == 2 || type == 3) return static_cast<int>(type) + 1;
  if (std::ranges::count(points_and_lines, type) > 0) return 0;
  record.fail(fmt::format(
      "elements of type {} are solid or of higher order; mesh in 2D with first order", type));
}

void outline_format(GmshSection section, GmshOutline& outline) {
  Record record = section.take("the version");
  const double version = record.real("the version");
  if (std::floor(version) != 2 && version != 4.1)
    record.fail(fmt::format("this is Gmsh's format {}; save the mesh as 2.2 or 4.1", version));
  if (record.integer("the file type") != 0) record.fail("the mesh is binary; save it as ASCII");
  outline.has_blocks = version == 4.1;
}

void outline_nodes(GmshSection section, GmshOutline& outline) {
  Record header = section.take("the number of nodes");
  const std::int64_t count = header.integer("the count");
  if (!outline.has_blocks) outline.nodes.push_back(section.take(count, header, "nodes"));
  for (std::int64_t i = 0; outline.has_blocks && i < count; ++i) {
    Record block =
        section.take(fmt::format("block {} of the {} of line {}", i + 1, count, header.line()));
    for (int word = 0; word < 3; ++word) block.word();
    const std::int64_t nodes = block.integer("the block's number of nodes");
    outline.nodes.push_back(section.take(nodes, block, "ids"));
    outline.positions.push_back(section.take(nodes, block, "positions"));
  }
  section.require_end();
}

void outline_elements(GmshSection section, GmshOutline& outline) {
  Record header = section.take("the number of elements");
  const std::int64_t count = header.integer("the count");
  if (!outline.has_blocks) outline.elements.push_back(section.take(count, header, "elements"));
  for (std::int64_t i = 0; outline.has_blocks && i < count; ++i) {
    Record block =
        section.take(fmt::format("block {} of the {} of line {}", i + 1, count, header.line()));
    for (int word = 0; word < 2; ++word) block.word();
    const int corners = corners_of_type(block);
    const LineFile::Range range =
        section.take(block.integer("the block's number of elements"), block, "elements");
    if (corners == 0) continue;
    outline.elements.push_back(range);
    outline.corners.push_back(corners);
  }
  section.require_end();
}

/// Three lists of tags come first. The first text names the field, and the whole numbers are the
/// step, the components and the count.
void outline_values(GmshSection section, GmshOutline& outline) {
  std::array<std::vector<Record>, 3> tags;
  for (std::vector<Record>& list : tags) {
    const std::int64_t count =
        section.take("a count of tags").integer("the count of tags", 0, 1000);
    for (int i = 0; i < count; ++i) list.push_back(section.take("a tag"));
  }
  auto& [texts, reals, integers] = tags;
  if (integers.size() < 3) section.take("the values").fail("$NodeData needs three integer tags");
  if (integers[1].integer("the number of components") != 1 || outline.fields++ > 0) return;
  outline.values = section.take(integers[2].integer("the number of values"), integers[2], "values");
  section.require_end();
  if (!texts.empty()) outline.field = excerpt(trim(texts.front().rest()));
  std::erase(outline.field, '"');
}

GmshOutline outline_of(const LineFile& file) {
  GmshOutline outline;
  const std::span<const std::int64_t> headings = file.headings();
  for (std::size_t i = 0; i < headings.size(); ++i) {
    const GmshSection section(file, std::string(file.record(headings[i], {}).word()), headings[i],
                              i + 1 < headings.size() ? headings[i + 1] : file.records());
    if (section.is("$meshformat")) outline_format(section, outline);
    if (section.is("$nodes")) outline_nodes(section, outline);
    if (section.is("$elements")) outline_elements(section, outline);
    if (section.is("$nodedata")) outline_values(section, outline);
  }
  return outline;
}

std::vector<ListedNode> read_gmsh_nodes(const LineFile& file, const GmshOutline& outline) {
  std::vector<ListedNode> nodes =
      file.parse<ListedNode>(outline.nodes, [&](Record& record, std::vector<ListedNode>& list) {
        list.push_back(
            {read_node_id(record), outline.has_blocks ? Vector3{} : read_position(record)});
        if (outline.has_blocks) record.require_end("the node's id");
      });
  const std::vector<Vector3> positions = file.parse<Vector3>(
      outline.positions,
      [](Record& record, std::vector<Vector3>& list) { list.push_back(read_position(record)); });
  for (std::size_t i = 0; i < positions.size(); ++i) nodes[i].position = positions[i];
  return nodes;
}

void read_gmsh_element(const GmshOutline& outline, Record& record,
                       std::vector<ListedTriangle>& list) {
  record.integer("the element's id");
  if (outline.has_blocks) {
    const auto block =
        std::ranges::upper_bound(outline.elements, record.index(), {}, &LineFile::Range::end);
    return read_element(record, outline.corners[block - outline.elements.begin()], list);
  }
  const int corners = corners_of_type(record);
  if (corners == 0) return;
  for (std::int64_t tags = record.integer("the number of tags", 0, 1000); tags > 0; --tags)
    record.word();
  read_element(record, corners, list);
}

}  // namespace

ListedMesh read_gmsh(const LineFile& file) {
  const GmshOutline outline = file.ranks().agree([&] { return outline_of(file); });
  ListedMesh mesh{read_gmsh_nodes(file, outline),
                  file.parse<ListedTriangle>(
                      outline.elements, std::bind_front(read_gmsh_element, std::cref(outline)))};
  if (!outline.values) return mesh;
  mesh.values =
      file.parse<ListedValue>(*outline.values, [](Record& record, std::vector<ListedValue>& list) {
        list.push_back({read_node_id(record), record.real("the value")});
      });
  mesh.field = outline.field.empty() ? "$NodeData" : outline.field;
  if (outline.fields > 1) {
    mesh.warning = fmt::format("{} has {} scalar fields or steps, and only the first is used",
                               file.name(), outline.fields);
  }
  return mesh;
}

}  // namespace halostep
