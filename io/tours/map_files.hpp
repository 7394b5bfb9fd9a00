#pragma once
// A tour on the globe, in the formats that navigation devices and map programs read.

#include <span>

#include <halostep/io/file/text_file.hpp>
#include <halostep/io/tours/city_file.hpp>

namespace halostep {

/// Whether the cities are given by their latitudes and longitudes.
bool is_on_the_globe(const Cities& cities);
/// Whether the path ends in .gpx or .geojson. Those formats need cities on the globe.
bool is_map_file(const std::filesystem::path& path);

/// A route of GPX 1.1. A closed tour repeats its first stop at the end.
void write_gpx(TextWriter& writer, const CityFile& file, std::span<const int> tour, bool is_open);
/// A feature collection of GeoJSON (RFC 7946): the line of the route, and then a point for each
/// stop. `legs[i]` is the distance from `tour[i]` to the next city.
void write_geojson(TextWriter& writer, const CityFile& file, std::span<const int> tour,
                   std::span<const double> legs, bool is_open);

}  // namespace halostep
