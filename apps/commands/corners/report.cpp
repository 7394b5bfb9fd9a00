#include <halostep/apps/commands/corners/report.hpp>

#include <fmt/format.h>

#include <halostep/apps/commands/corners/options.hpp>
#include <halostep/io/csv/csv_rows.hpp>
#include <halostep/io/file/text_file.hpp>

namespace halostep::corners {
namespace {

using Counts = std::vector<std::int64_t>;

Table corner_table(std::span<const Findings> findings) {
  Counts places;
  std::vector<double> strengths;
  Counts images;
  for (std::int64_t image = 0; image < std::ssize(findings); ++image) {
    for (const Corner& corner : findings[image].corners) {
      places.insert(places.end(), {corner.x, corner.y});
      strengths.push_back(corner.response);
      images.push_back(image);
    }
  }
  Table table{"/", {numbering("corner", images.size())}};
  table.columns.push_back({"corners", std::move(places), "", 2});
  table.columns.push_back({"corner_response", std::move(strengths)});
  table.columns.push_back({"corner_image", std::move(images)});
  return table;
}

Table image_table(const ImageList& images, std::span<const Findings> findings) {
  Table table{"images", {numbering("index", findings.size())}};
  const auto add = [&]<class Value>(const char* name, const Value& value_of) {
    std::vector<std::invoke_result_t<Value, std::int64_t>> values(findings.size());
    for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = value_of(i);
    table.columns.push_back({name, std::move(values)});
  };
  add("file", [&](std::int64_t i) {
    const std::filesystem::path file = images.place(i).file;
    return file.empty() ? std::string() : absolute(file).string();
  });
  add("dataset", [&](std::int64_t i) { return images.place(i).dataset; });
  add("frame", [&](std::int64_t i) { return images.place(i).frame; });
  add("width", [&](std::int64_t i) { return std::int64_t{findings[i].width}; });
  add("height", [&](std::int64_t i) { return std::int64_t{findings[i].height}; });
  add("count", [&](std::int64_t i) { return std::int64_t{std::ssize(findings[i].corners)}; });
  add("error", [&](std::int64_t i) { return findings[i].error; });
  return table;
}

/// A spreadsheet would take some names for formulas, and "./" makes them paths to the same file.
std::string name_cell(const ImagePlace& place) {
  std::string name = place.file.string() + (place.dataset.empty() ? "" : ":" + place.dataset);
  if (name.find_first_of("=+-@\t\r") == 0) name.insert(0, "./");
  return csv_cell(name, ',');
}

}  // namespace

Summary summary_of(const ImageList& images, Window window, const Result& result) {
  const std::string window_name = name_of(window, window_names);
  std::int64_t pixels = 0;
  std::vector<std::string> errors;
  for (const Findings& findings : result.images) {
    pixels += std::int64_t{findings.width} * findings.height;
    if (!findings.error.empty()) errors.push_back(findings.error);
  }
  return {.headline = fmt::format(
              "{} in {}{}", counted(result.corners, "corner"),
              counted(images.size() - result.failures, "image"),
              result.failures > 0 ? fmt::format("; {} more failed", result.failures) : ""),
          .rows = {{"solve",
                    fmt::format("{:.3g} s to read and search {:.3g} megapixels, with the {} window",
                                result.seconds, static_cast<double>(pixels) / 1e6, window_name)}},
          .values = {{"seconds", result.seconds},
                     {"images", images.size()},
                     {"failed", result.failures},
                     {"pixels", pixels},
                     {"corners", result.corners},
                     {"window", window_name}},
          .input_errors = std::move(errors),
          .has_bad_input = result.failures > 0};
}

std::vector<Table> tables_of(const ImageList& images, std::span<const Findings> findings) {
  std::vector<Table> tables;
  tables.push_back(corner_table(findings));
  tables.push_back(image_table(images, findings));
  return tables;
}

void write_corners(const std::filesystem::path& path, const ImageList& images,
                   std::span<const Findings> findings) {
  TextWriter writer(path);
  writer.append("x,y,response,image,frame\n");
  for (std::int64_t image = 0; image < std::ssize(findings); ++image) {
    const ImagePlace place = images.place(image);
    const std::string name = name_cell(place);
    for (const auto& [x, y, response] : findings[image].corners)
      writer.append(fmt::format("{},{},{},{},{}\n", x, y, response, name, place.frame));
  }
  writer.commit();
}

}  // namespace halostep::corners
