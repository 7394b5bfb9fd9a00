#include <halostep/io/tours/tour_file.hpp>

#include <map>
#include <numeric>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/io/csv/csv_file.hpp>
#include <halostep/io/csv/spreadsheet_text.hpp>
#include <halostep/io/file/table_text.hpp>
#include <halostep/io/points/array_table.hpp>
#include <halostep/io/tours/city_table.hpp>
#include <halostep/io/tours/map_files.hpp>
#include <halostep/io/tours/tsplib_text.hpp>

namespace halostep {
namespace {

/// Builds a tour from a list of keys, such as ids or names. Cities that share a key are visited in
/// the order of their numbers.
template <class Key>
class TourBuilder {
 public:
  template <class KeyOf>
  TourBuilder(int cities, const KeyOf& key_of) {
    for (int city = 0; city < cities; ++city) unvisited_.emplace(key_of(city), city);
  }

  /// Appends an unvisited city with this key, or returns false if there is none.
  bool visit(const Key& key) {
    const auto found = unvisited_.lower_bound(key);
    if (found == unvisited_.end() || found->first != key) return false;
    tour_.push_back(unvisited_.extract(found).mapped());
    return true;
  }

  [[nodiscard]] std::vector<int> tour(const std::string& file_name) const {
    require(unvisited_.empty(), "{} lists {} cities, but there are {}", file_name, tour_.size(),
            tour_.size() + unvisited_.size());
    return tour_;
  }

 private:
  std::multimap<Key, int> unvisited_;
  std::vector<int> tour_;
};

std::vector<int> tsplib_tour(std::string_view all, const std::string& file_name,
                             const CityFile& file) {
  TsplibText text(all, file_name);
  while (!text.has_number()) {
    if (!text.next_entry()) text.fail("the file ends without a TOUR_SECTION");
  }
  TourBuilder<std::int64_t> builder(file.cities.size(), [&](int city) { return file.id(city); });
  while (text.has_number()) {
    const std::int64_t id = text.whole_number(text.word());
    if (builder.visit(id)) continue;
    if (id == -1) break;
    text.fail("city {} is listed twice, or does not exist", id);
  }
  return builder.tour(file_name);
}

template <class Key, class KeyOf>
std::vector<int> tour_of_keys(const std::vector<Key>& keys, const std::string& file_name,
                              int cities, const KeyOf& key_of) {
  TourBuilder<Key> builder(cities, key_of);
  for (std::size_t row = 0; row < keys.size(); ++row)
    require(builder.visit(keys[row]), "{}: stop {} is listed twice, or is none of the cities",
            file_name, row + 1);
  return builder.tour(file_name);
}

std::vector<int> csv_tour(std::string_view text, const std::string& file_name, const CityFile& file,
                          const CsvDialect& dialect) {
  const Cities& cities = file.cities;
  // A name matches with or without the apostrophe that keeps it from being a formula.
  const auto name_of = [&](int city) { return spreadsheet_text(file.name(city)); };
  if (cities.metric != Metric::matrix) {
    // Names tell cities at one point apart.
    const CityFile listed = parse_csv_stops(text, file_name, dialect, file.name_column);
    const bool by_name = !listed.names.empty() && (!file.names.empty() || file.rows.empty());
    std::vector<std::pair<Vector3, std::string>> stops(listed.cities.points.size());
    for (std::size_t i = 0; i < stops.size(); ++i)
      stops[i] = {listed.cities.points[i], by_name ? spreadsheet_text(listed.names[i]) : ""};
    return tour_of_keys(stops, file_name, cities.size(), [&](int city) {
      return std::pair(cities.points[city], by_name ? name_of(city) : "");
    });
  }
  // A leg over a missing road has no finite distance, so the column is read as text.
  const InputTable table =
      parse_csv(text, file_name,
                std::array{WantedColumn{"name", WantedColumn::Kind::optional_text},
                           WantedColumn{"leg_distance", WantedColumn::Kind::optional_text}},
                dialect);
  require(table.has("name"), "{} has no column \"name\"", file_name);
  std::vector<std::string> names = table.texts("name");
  for (std::string& name : names) name = spreadsheet_text(name);
  return tour_of_keys(names, file_name, cities.size(), name_of);
}

std::vector<int> array_tour(const TablePath& path, int cities) {
  ArrayTable table(path, "tour");
  table.select({"tour"});
  require(std::cmp_equal(table.rows(), cities), "{} lists {} cities, but there are {}", path.text(),
          table.rows(), cities);
  return tour_of_keys(table.read().columns.at("tour"), path.text(), cities,
                      [](int city) { return city; });
}

void write_tsplib(TextWriter& writer, const CityFile& file, std::span<const int> tour,
                  double length) {
  writer.append(
      fmt::format("NAME : tour\nCOMMENT : Length = {}\nTYPE : TOUR\nDIMENSION : {}\nTOUR_SECTION\n",
                  length, tour.size()));
  for (const int city : tour) writer.append(fmt::format("{}\n", file.id(city)));
  writer.append("-1\nEOF\n");
}

void write_rows(TextWriter& writer, const CityFile& file, std::span<const int> tour,
                std::span<const double> legs) {
  const std::vector<Vector3>& points = file.cities.points;
  const bool has_z =
      std::ranges::any_of(points, [](const Vector3& point) { return point[2] != 0; });
  const int axes = points.empty() ? 0 : has_z ? 3 : 2;
  const auto cell = [&](double value) {
    std::string text = fmt::format("{}", value);
    if (file.decimal_commas) std::ranges::replace(text, '.', ',');
    return file.separator + csv_cell(text, file.separator);
  };
  const auto row_of = [&](int city) {
    if (!file.rows.empty()) return file.rows[city];
    std::string row = spreadsheet_cell(file.name(city), file.separator);
    for (int axis = 0; axis < axes; ++axis) row += cell(points[city][axis]);
    return row;
  };
  const std::vector<WantedColumn>& coordinates =
      coordinate_columns(file.cities.metric == Metric::great_circle);
  writer.append(file.rows.empty() ? "name" : file.heading);
  for (int axis = 0; axis < axes && file.rows.empty(); ++axis)
    writer.append(file.separator + coordinates[axis].name);
  for (const std::string_view heading : distance_headings)
    writer.append(file.separator + std::string(heading));
  double running = 0;
  for (std::size_t i = 0; i < tour.size(); ++i) {
    running += legs[i];
    writer.append("\n" + row_of(tour[i]) + cell(legs[i]) + cell(running));
  }
  writer.append("\n");
}

}  // namespace

std::vector<int> read_tour(const std::filesystem::path& path, const CityFile& file,
                           const CsvDialect& dialect) {
  const ProfileRange range("io: read tour");
  if (const TablePath place = split_table_path(path); is_array_table(place))
    return array_tour(place, file.cities.size());
  const std::string text = read_table_text(path);
  return has_extension(path, {".csv"}) ? csv_tour(text, path.string(), file, dialect)
                                       : tsplib_tour(text, path.string(), file);
}

void write_tour(const std::filesystem::path& path, const CityFile& file, std::span<const int> tour,
                std::span<const double> legs, bool is_open) {
  HALOSTEP_ASSERT(legs.size() == tour.size());
  const ProfileRange range("io: write tour");
  TextWriter writer(path);
  if (has_extension(path, {".csv"})) {
    write_rows(writer, file, tour, legs);
  } else if (has_extension(path, {".gpx"})) {
    write_gpx(writer, file, tour, is_open);
  } else if (has_extension(path, {".geojson"})) {
    write_geojson(writer, file, tour, legs, is_open);
  } else {
    write_tsplib(writer, file, tour, std::accumulate(legs.begin(), legs.end(), 0.0));
  }
  writer.commit();
}

}  // namespace halostep
