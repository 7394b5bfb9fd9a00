#include <halostep/apps/inputs/dataset_path.hpp>

#include <fmt/format.h>

#include <halostep/core/detail/text/text.hpp>
#include <halostep/io/file/text_file.hpp>

namespace halostep {
namespace {

/// A number such as 1.5 also has an extension, but not one of letters.
bool names_other_file(const Setting& setting) {
  const std::filesystem::path path = setting.path(setting.text());
  const std::string extension = lower_case(path.extension().string());
  const bool is_word =
      extension.size() > 2 &&
      extension.find_first_not_of(".abcdefghijklmnopqrstuvwxyz") == std::string::npos;
  std::error_code unknown;
  return has_extension(path, {".csv", ".tsv", ".txt", ".dat", ".npz", ".xlsx", ".png", ".tif"}) ||
         (is_word && exists(path, unknown));
}

}  // namespace

// A formula cannot contain ":/", ".h", ".nc", ".mat" or ".npy", so any of these marks a file.
std::optional<DatasetPath> dataset_path(const Setting& setting) {
  const std::string& text = setting.text();
  std::size_t colon = text.rfind(":/");
  std::error_code unknown;
  if (has_extension(text, {".npy"}) &&
      (colon == std::string::npos || exists(setting.path(text), unknown)))
    return DatasetPath{setting.path(text), ""};
  const std::string lower = lower_case(text);
  const std::size_t extension =
      std::min({lower.rfind(".h"), lower.rfind(".nc"), lower.rfind(".mat"), lower.rfind(".npy")});
  if (colon == std::string::npos && extension != std::string::npos) {
    colon = text.find(':', extension);
    if (colon == std::string::npos || colon + 1 == text.size())
      setting.fail("name a dataset in the file, as in " + excerpt(text.substr(0, colon)) + ":/u");
  }
  if (colon != std::string::npos)
    return DatasetPath{setting.path(text.substr(0, colon)), text.substr(colon + 1)};
  if (names_other_file(setting)) {
    setting.fail(fmt::format(
        "{} cannot be read here; a data file is FILE.h5:/name, which may be netCDF-4 or MATLAB "
        "7.3, or FILE.npy, which numpy.save writes",
        excerpt(text)));
  }
  return std::nullopt;
}

std::string absolute_text(const DatasetPath& path) {
  std::string text = absolute(path.file).string();
  if (!path.name.empty()) text += (path.name.starts_with('/') ? ":" : ":/") + path.name;
  return text;
}

void note_dataset(AnyOption& option, const DatasetPath& path) {
  option.note_input(path.file);
  option.resolve(absolute_text(path));
}

}  // namespace halostep
