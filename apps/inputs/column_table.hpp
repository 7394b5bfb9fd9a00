#pragma once
// A ColumnTable, read as a file with the same columns would be. Failures are input errors.

#include <halostep/apps/options/memory_input.hpp>
#include <halostep/io/points/point_table.hpp>
#include <halostep/io/tours/city_file.hpp>

namespace halostep {

/// Those of the wanted columns that the table has, on the host.
PointTable select_columns(const ColumnTable& from, std::span<const WantedColumn> wanted,
                          OtherColumns others);

/// The same where they lie, if all are on a device. Their values are not checked. `names` gets
/// the headings, and an empty column for each that was found.
std::optional<std::map<std::string, DeviceColumn>> select_device_columns(
    const ColumnTable& from, std::span<const WantedColumn> wanted, InputTable& names);

/// With `is_matrix`, the columns of numbers are distances, and a column of text may name the rows.
/// `label` is for messages.
CityFile cities_of(const ColumnTable& table, bool is_matrix, const std::string& name_column,
                   const std::string& label);

/// The column "tour", or the only one, which holds the cities' rows, counted from 0.
std::vector<int> tour_of(const ColumnTable& table);

}  // namespace halostep
