#pragma once

#include <optional>

#include <halostep/io/file/table_path.hpp>
#include <halostep/io/hdf5/hdf5.hpp>

namespace halostep {

/// The particles of one type in one file of a snapshot.
struct GadgetBlock {
  int type;
  int file;  ///< an index into GadgetLayout::files
  std::int64_t rows;
  double mass;  ///< from the mass table, or 0
  bool has_velocities;
  bool has_ids;
  bool has_signed_ids;

  [[nodiscard]] std::string group() const { return "/PartType" + std::to_string(type); }
};

/// Where the particles of a snapshot are.
struct GadgetLayout {
  std::vector<std::filesystem::path> files;
  /// In the order of the types, and for each in that of the files.
  std::vector<GadgetBlock> blocks;
  std::optional<double> gravitational_constant;
  std::vector<std::string> warnings;

  /// Reads the headers of all the files, of which `path` may name any. Its group may choose one
  /// type. Throws an input error if the files are incomplete or of a comoving run.
  static GadgetLayout of(const TablePath& path);
};

/// N for the name PartTypeN, with or without slashes round it.
std::optional<int> particle_type(std::string_view group);

/// The path of the first of these datasets that a group has, or "".
std::string first_dataset(hid_t file, const std::string& group,
                          std::initializer_list<const char*> names);

}  // namespace halostep
