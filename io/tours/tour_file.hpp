#pragma once

#include <span>

#include <halostep/io/tours/city_file.hpp>

namespace halostep {

/// A tour of the file's cities, counted from 0, from a TSPLIB tour, a CSV tour or an HDF5 result.
/// Throws unless it has each city once.
std::vector<int> read_tour(const std::filesystem::path& path, const CityFile& file,
                           const CsvDialect& dialect = {});

/// Writes the input's rows in visiting order if the path ends in .csv, a map file if it names one,
/// and otherwise a TSPLIB tour. `legs[i]` is the distance from `tour[i]` to the next city.
void write_tour(const std::filesystem::path& path, const CityFile& file, std::span<const int> tour,
                std::span<const double> legs, bool is_open);

}  // namespace halostep
