#include <halostep/apps/commands/field/option_checks.hpp>

#include <halostep/io/file/text_file.hpp>

namespace halostep::field {
namespace {

void refuse_together(const AnyOption& option, std::initializer_list<AnyOption> others) {
  for (const AnyOption& other : others) {
    if (option.given() && other.given())
      other.fail(fmt::format("this cannot be combined with --{}", option.name()));
  }
}

void check_model(const FieldSettings& settings) {
  if (settings.model.value() == Model::uniform) {
    for (const AnyOption& option :
         {settings.solute_permittivity, settings.probe_radius, settings.ion_radius}) {
      if (option.given()) option.fail("this needs --model poisson-boltzmann");
    }
    return;
  }
  constexpr const char* cause = "this cannot be combined with --model poisson-boltzmann";
  if (settings.periodic.given()) settings.periodic.fail(cause);
  if (settings.forces.value()) settings.forces.fail(cause);
  if (settings.softening.value() != 0) settings.softening.fail(cause);
}

}  // namespace

void check_combinations(const FieldSettings& settings) {
  const std::initializer_list<AnyOption> of_grid{settings.grid, settings.domain, settings.spacing,
                                                 settings.padding, settings.process_grid};
  check_model(settings);
  if (settings.model.value() == Model::uniform) refuse_together(settings.at, of_grid);
  refuse_together(settings.spacing, {settings.grid});
  refuse_together(settings.domain, {settings.padding});
  refuse_together(settings.periodic, {settings.padding});
  if (settings.forces.value()) {
    refuse_together(settings.forces, {settings.at});
    refuse_together(settings.forces, of_grid);
  }
  if (settings.periodic.given() && settings.ionic_strength.if_given().value_or(0) != 0)
    settings.ionic_strength.fail("screened charges cannot be combined with --periodic");
  if (!settings.keep_columns.value()) return;
  if (!settings.at.given() && !settings.forces.value())
    settings.keep_columns.fail("the nodes of a grid have no columns to keep; add --at or --forces");
  const Option<std::filesystem::path>& output = settings.output.file;
  if (!output.given() || !has_extension(output.value(), {".csv"}))
    settings.keep_columns.fail("this is for CSV output; add --output FILE.csv");
}

void check_kernel_options(const FieldSettings& settings, Kernel kernel) {
  const auto only_for = [&](Kernel own, const AnyOption& option) {
    if (kernel != own && option.given())
      option.fail("this is for the " + name_of(own, kernel_names) + " kernel only");
  };
  only_for(Kernel::chemical, settings.decay);
  only_for(Kernel::electric, settings.permittivity);
  only_for(Kernel::electric, settings.ionic_strength);
  only_for(Kernel::gravity, settings.gravitational_constant);
  if (kernel == Kernel::gravity || kernel == Kernel::electric) return;
  constexpr const char* cause = "this is for the gravity and electric kernels only";
  if (settings.periodic.given()) settings.periodic.fail(cause);
  if (settings.forces.value()) settings.forces.fail(cause);
}

}  // namespace halostep::field
