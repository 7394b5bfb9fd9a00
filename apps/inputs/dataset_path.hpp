#pragma once

#include <optional>

#include <halostep/apps/options/option.hpp>

namespace halostep {

/// FILE.h5:/dataset, or FILE.npy with an empty name.
struct DatasetPath {
  std::filesystem::path file;
  std::string name;
};

/// Nothing if the setting is a formula.
std::optional<DatasetPath> dataset_path(const Setting& setting);

/// The text that names the dataset from any working directory.
std::string absolute_text(const DatasetPath& path);

/// Notes the file as an input, and resolves the option.
void note_dataset(AnyOption& option, const DatasetPath& path);

}  // namespace halostep
