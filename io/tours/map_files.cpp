#include <halostep/io/tours/map_files.hpp>

#include <numeric>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <halostep/io/text/xml_text.hpp>

namespace halostep {
namespace {

/// In decimal degrees. The longitude is at least -180 and below 180.
struct Place {
  double latitude;
  double longitude;
};

Place place_of(const Cities& cities, int city) {
  const auto degrees = [&](double angle) {
    // TSPLIB's GEO has minutes after the point.
    return cities.metric == Metric::geo ? std::trunc(angle) + (angle - std::trunc(angle)) * 100 / 60
                                        : angle;
  };
  const double longitude = std::remainder(degrees(cities.points[city][1]), 360);
  return {degrees(cities.points[city][0]), longitude < 180 ? longitude : -180};
}

/// The stops of the whole route.
std::vector<int> route_of(std::span<const int> tour, bool is_open) {
  std::vector<int> route(tour.begin(), tour.end());
  if (!is_open) route.push_back(tour.front());
  return route;
}

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// A leg goes the short way round. Where that crosses the antimeridian the line is cut, as the RFC
/// asks, since a map would otherwise draw it across the whole world.
void write_line(TextWriter& writer, const Cities& cities, std::span<const int> route) {
  std::vector<Place> places;
  for (const int city : route) places.push_back(place_of(cities, city));
  const auto crosses = [](Place from, Place to) {
    return std::abs(to.longitude - from.longitude) > 180;
  };
  const bool is_cut = std::ranges::adjacent_find(places, crosses) != places.end();
  writer.append(is_cut ? R"({"type":"MultiLineString","coordinates":[[)"
                       : R"({"type":"LineString","coordinates":[)");
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Place to = places[i];
    if (i > 0 && crosses(places[i - 1], to)) {
      const Place from = places[i - 1];
      const double edge = std::copysign(180, from.longitude);
      const double share = (edge - from.longitude) / (to.longitude + 2 * edge - from.longitude);
      writer.append(fmt::format(",[{0},{2}]],[[{1},{2}]", edge, -edge,
                                std::lerp(from.latitude, to.latitude, share)));
    }
    writer.append(fmt::format("{}[{},{}]", i > 0 ? "," : "", to.longitude, to.latitude));
  }
  writer.append(is_cut ? "]]}" : "]}");
}

}  // namespace

bool is_on_the_globe(const Cities& cities) {
  return cities.metric == Metric::great_circle || cities.metric == Metric::geo ||
         cities.metric == Metric::geom;
}

bool is_map_file(const std::filesystem::path& path) {
  return has_extension(path, {".gpx", ".geojson"});
}

void write_gpx(TextWriter& writer, const CityFile& file, std::span<const int> tour, bool is_open) {
  writer.append(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<gpx version=\"1.1\" creator=\"halostep\" xmlns=\"http://www.topografix.com/GPX/1/1\">\n"
      "  <rte>\n");
  for (const int city : route_of(tour, is_open)) {
    const Place place = place_of(file.cities, city);
    const std::string name = file.name(city);
    // The schema allows no exponents. Nine decimals are a tenth of a millimetre.
    writer.append(fmt::format(
        "    <rtept lat=\"{:.9f}\" lon=\"{:.9f}\"><name>{}</name></rtept>\n", place.latitude,
        place.longitude, is_xml_text(name) ? xml_escaped(name) : std::to_string(file.id(city))));
  }
  writer.append("  </rte>\n</gpx>\n");
}

void write_geojson(TextWriter& writer, const CityFile& file, std::span<const int> tour,
                   std::span<const double> legs, bool is_open) {
  writer.append(R"({"type":"FeatureCollection","features":[)");
  std::string_view separator = "\n";
  // A line needs two positions.
  if (const std::vector<int> route = route_of(tour, is_open); route.size() > 1) {
    writer.append(fmt::format(R"({}{{"type":"Feature","properties":{{"length":{}}},"geometry":)",
                              std::exchange(separator, ",\n"),
                              std::accumulate(legs.begin(), legs.end(), 0.0)));
    write_line(writer, file.cities, route);
    writer.append("}");
  }
  double running = 0;
  for (std::size_t i = 0; i < tour.size(); ++i) {
    const Place place = place_of(file.cities, tour[i]);
    running += legs[i];
    writer.append(fmt::format(
        R"({}{{"type":"Feature","properties":{{"stop":{},"name":{},"leg_distance":{},)"
        R"("running_distance":{}}},"geometry":{{"type":"Point","coordinates":[{},{}]}}}})",
        std::exchange(separator, ",\n"), i + 1, json_string(file.name(tour[i])), legs[i], running,
        place.longitude, place.latitude));
  }
  writer.append("\n]}\n");
}

}  // namespace halostep
