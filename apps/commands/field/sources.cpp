#include <halostep/apps/commands/field/sources.hpp>

#include <set>

#include <halostep/apps/inputs/point_units.hpp>
#include <halostep/core/detail/math/electrolyte.hpp>
#include <halostep/core/detail/text/require.hpp>

namespace halostep::field {
namespace {

using Kind = WantedColumn::Kind;

constexpr std::size_t max_species = 1000;
constexpr double permittivity_of_water = 78.54;  // relative, at 298.15 K

std::vector<WantedColumn> columns_of(Kernel kernel, Kind kind) {
  if (kernel == Kernel::gravity) return {{"mass", kind, "kg", {}, "m"}};
  if (kernel == Kernel::electric) return {{"charge", kind, "C", {}, "q"}};
  const std::string moment = "A m^2|A m2|A m²|A*m^2|A·m²|Am^2|Am2|Am²|J/T";
  if (kernel == Kernel::magnetic)
    return {{"mx", kind, moment}, {"my", kind, moment}, {"mz", kind, moment}};
  return {{"strength", kind}, {"species", Kind::optional_text}};
}

/// --decay is one number, or NAME=K for each species.
double chemical_decay(const FieldSettings& settings, std::string_view species) {
  require(settings.decay.given(), "the chemical kernel is strength*exp(-k*d); give k with --decay");
  const Setting& decay = settings.decay.setting();
  if (decay.text().find('=') == std::string::npos) return decay.number();
  for (const std::string_view item : decay.items()) {
    const std::size_t equals = item.rfind('=');
    if (equals == std::string_view::npos)
      decay.fail_as("a number, or a list such as oxygen=2,glucose=0.5");
    if (lower_case(trim(item.substr(0, equals))) == lower_case(species))
      return decay.part(item.substr(equals + 1)).number();
  }
  decay.fail(species.empty()
                 ? "the sources have no species, so give one number"
                 : fmt::format("there is none for the species \"{}\"", excerpt(species)));
}

std::string dataset_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return c <= ' ' || c == '/' || c == ':'; }, '_');
  return name;
}

std::vector<Request::Species> chemical_species(const FieldSettings& settings,
                                               const InputTable& table,
                                               const std::vector<Vector3>& positions) {
  const std::vector<double>& strengths = table.columns.at("strength");
  if (!table.has("species")) return {{"", positions, strengths, chemical_decay(settings, "")}};
  require(table.labels.texts().size() <= max_species, "there are {} species; the limit is {}",
          table.labels.texts().size(), max_species);
  std::vector<Request::Species> all;
  std::set<std::string> names;
  for (const std::string& label : table.labels.texts()) {
    all.push_back({dataset_name(label), {}, {}, chemical_decay(settings, label)});
    require(names.insert(lower_case(all.back().name)).second,
            "the species \"{}\" differs from another only in letter case or punctuation; spell "
            "them alike, or rename one",
            excerpt(label));
  }
  const std::vector<double>& labels = table.columns.at("species");
  for (std::size_t row = 0; row < positions.size(); ++row) {
    Request::Species& species = all[static_cast<std::size_t>(labels[row])];
    species.positions.push_back(positions[row]);
    species.strengths.push_back(strengths[row]);
  }
  return all;
}

}  // namespace

std::optional<Kernel> named_kernel(const FieldSettings& settings, bool molecule) {
  if (!settings.kernel.given()) return molecule ? std::optional(Kernel::electric) : std::nullopt;
  const auto kernel = settings.kernel.value();
  if (molecule && kernel != Kernel::electric)
    settings.kernel.fail("a molecule has only charges, so its kernel is electric");
  return kernel;
}

std::vector<WantedColumn> wanted_columns(std::optional<Kernel> named) {
  if (named) return columns_of(*named, Kind::required);
  std::vector<WantedColumn> all;
  for (const auto& [word, kernel] : kernel_names) {
    for (WantedColumn& column : columns_of(kernel, Kind::optional)) {
      if (column.kind == Kind::optional) column.set = word;
      all.push_back(std::move(column));
    }
  }
  return all;
}

std::vector<WantedColumn> atom_columns() {
  return {{"charge", Kind::required, "e", {}, "q"}, {"radius", Kind::optional, angstroms}};
}

Kernel kernel_of(const InputTable& table, const std::string& file) {
  std::vector<Kernel> fitting;
  std::vector<std::string_view> words;
  for (const auto& [word, kernel] : kernel_names) {
    const auto present = [&](const WantedColumn& column) {
      return column.kind != Kind::required || table.has(column.name);
    };
    if (!std::ranges::all_of(columns_of(kernel, Kind::required), present)) continue;
    fitting.push_back(kernel);
    words.push_back(word);
  }
  require(!fitting.empty(),
          "{} needs a column mass, charge or strength, or all of mx, my and mz; it has: {}", file,
          table.heading_list());
  require(fitting.size() == 1,
          "{} has the columns of several kernels ({}); choose one with --kernel", file,
          fmt::join(words, ", "));
  return fitting.front();
}

void set_sources(Request& request, FieldSettings& settings, PointTable& table,
                 std::vector<Vector3> positions) {
  Problem& problem = request.shared;
  if (problem.kernel == Kernel::chemical) {
    request.species = chemical_species(settings, table, positions);
    return;
  }

  Request::Species& all =
      request.species.emplace_back(Request::Species{"", std::move(positions), {}, 0});
  if (problem.kernel == Kernel::magnetic) {
    for (const Vector3& moment : table.take_vectors("m"))
      all.strengths.insert(all.strengths.end(), moment.begin(), moment.end());
    return;
  }
  all.strengths = table.take(problem.kernel == Kernel::gravity ? "mass" : "charge");
  if (problem.kernel == Kernel::gravity) {
    if (!settings.gravitational_constant.given()) return;
    const double constant = settings.gravitational_constant.value();
    if (constant <= 0) settings.gravitational_constant.fail_as("a positive number");
    problem.constant = constant;
    request.has_own_units = request.has_own_units || !is_si_gravitation(constant);
    return;
  }

  if (request.molecule) {
    problem.permittivity = permittivity_of_water;
    problem.constant = electrolyte::coulomb;
  }
  if (settings.permittivity.given()) problem.permittivity = settings.permittivity.value();
  require_positive(problem.permittivity, "the permittivity");
  settings.permittivity.resolve(fmt::format("{}", problem.permittivity));
  if (settings.ionic_strength.given()) {
    require_not_negative(settings.ionic_strength.value(), "the ionic strength");
    all.decay = electrolyte::screening(settings.ionic_strength.value(), problem.permittivity) *
                (request.molecule ? electrolyte::angstrom : 1);
  }
}

}  // namespace halostep::field
