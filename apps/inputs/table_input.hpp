#pragma once
// Options that give a table, as a file or as a ColumnTable in memory.

#include <halostep/apps/options/settings.hpp>
#include <halostep/io/points/point_file.hpp>
#include <halostep/io/tours/city_file.hpp>

namespace halostep {

using TableOption = Option<std::filesystem::path>;

/// Like `input_file`, but of FILE.h5:/group it notes FILE.h5 as the input.
std::filesystem::path table_file(TableOption& option);

// These two follow --separator and --decimal, and add their warnings to the settings.

/// The columns x, y and z, in `length_unit`, and those of `others` that the table has. Each rank
/// gets its share of the rows. Collective.
PointTable read_point_table(const Communicator& comm, Settings& settings, TableOption& option,
                            const std::string& length_unit, std::span<const WantedColumn> others,
                            OtherColumns unused = OtherColumns::ignore);

/// The cities of a tour. With `is_matrix`, the table holds their distances. Only the first rank
/// gets them. Collective.
CityFile read_city_table(const Communicator& comm, Settings& settings, TableOption& option,
                         bool is_matrix, const std::string& name_column);

}  // namespace halostep
