#pragma once

#include <filesystem>
#include <span>

#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/core/points.hpp>
#include <halostep/io/csv/csv_dialect.hpp>
#include <halostep/io/csv/input_table.hpp>

namespace halostep {

/// Whether a file is a PQR molecule, whose units are angstroms and elementary charges.
bool is_molecule(const std::filesystem::path& path);

/// The columns x, y and z, in `length_unit`, followed by `others`.
std::vector<WantedColumn> point_columns(const std::string& length_unit,
                                        std::span<const WantedColumn> others);

/// Reads points from a CSV or PQR file, or from FILE.h5 or FILE.h5:/group, on the first rank, and
/// gives them to all. The table has the columns x, y and z, in `length_unit`, and those of `others`
/// that the file has. Collective.
InputTable read_points(const Communicator& comm, const std::filesystem::path& path,
                       const std::string& length_unit, std::span<const WantedColumn> others,
                       const CsvDialect& dialect = {});

/// The columns PREFIXx, PREFIXy and PREFIXz. One that is missing counts as zero.
std::vector<Vector3> vectors_in(const InputTable& table, const std::string& prefix);

}  // namespace halostep
