#pragma once

#include <halostep/apps/inputs/grid_input.hpp>
#include <halostep/apps/inputs/table_input.hpp>
#include <halostep/apps/options/shared_options.hpp>
#include <halostep/apps/run/output_options.hpp>
#include <halostep/solvers/field/solver.hpp>

namespace halostep::field {

inline constexpr auto kernel_names = choice_list<Kernel>({{"gravity", Kernel::gravity},
                                                          {"electric", Kernel::electric},
                                                          {"magnetic", Kernel::magnetic},
                                                          {"chemical", Kernel::chemical}});
inline constexpr auto method_names = choice_list<Method>(
    {{"auto", Method::automatic}, {"direct", Method::direct}, {"fast", Method::fast}});

enum class Model : std::uint8_t { uniform, poisson_boltzmann };
inline constexpr auto model_names = choice_list<Model>(
    {{"uniform", Model::uniform}, {"poisson-boltzmann", Model::poisson_boltzmann}});

/// The options of `halostep field`; see apps/options/option.hpp.
struct FieldSettings : Settings {
  OptionGroup sources = group("Sources");
  TableOption input = sources.add("input", as::table("FILE"), "", "SOURCES, for a config file",
                                  positional("SOURCES"));
  Option<Kernel> kernel =
      sources.add("kernel", as::one_of(kernel_names, "NAME"), "",
                  "gravity, electric, magnetic or chemical (default: from the columns)");
  Option<double> softening = sources.add("softening", as::number("EPS"), "0",
                                         "a length; a distance d becomes sqrt(d^2 + EPS^2)");
  Option<double> permittivity = sources.add("permittivity", as::number("RELATIVE"), "",
                                            "for charges (default: 1, or 78.54 for a molecule)");
  Option<double> ionic_strength =
      sources.add("ionic-strength", as::number("MOLAR"), "",
                  "screens charges as Debye and Hueckel do, at 298.15 K");
  Option<std::string> decay =
      sources.add("decay", as::text("K|NAME=K,..."), "",
                  "k of the chemical strength*exp(-k*d), in 1/length, for all species or for each");
  Option<double> gravitational_constant =
      sources.add("gravitational-constant", as::number("G"), "",
                  "for masses in other units, such as 1 for N-body units (default: 6.6743e-11)");
  Option<Vector3> periodic = periodic_option(sources);

  OptionGroup molecules = group("Molecules");
  Option<Model> model = molecules.add(
      "model", as::one_of(model_names), "uniform",
      "one dielectric everywhere, or the linearised equation for a molecule with a surface");
  Option<double> solute_permittivity =
      molecules.add("solute-permittivity", as::number("RELATIVE"), "",
                    "inside the molecule, for poisson-boltzmann (default: 2)");
  Option<double> probe_radius =
      molecules.add("probe-radius", as::number("R"), "",
                    "of the solvent, or 0 for the van der Waals surface (default: 1.4 angstroms)");
  Option<double> ion_radius = molecules.add(
      "ion-radius", as::number("R"), "", "how far ions keep from the atoms (default: 2 angstroms)");

  OptionGroup targets = group("Targets");
  Option<Index3> grid = targets.add("grid", as::grid_shape("N|NXxNYxNZ"), "",
                                    "nodes on each axis, both ends included (default: 65, or for "
                                    "poisson-boltzmann a spacing that suits the molecule)");
  DomainOption domain = targets.add("domain", as::domain(), "",
                                    "the first and last node; X0,X1,Y0,Y1,Z0,Z1 for each axis "
                                    "(default: the sources' padded box, or the periodic one)");
  TableOption at = targets.add("at", as::table("POINTS.csv"), "",
                               "evaluate at these x, y, z instead of on a grid");
  Option<bool> forces = targets.flag(
      "forces", "evaluate at the sources instead, and give the force on each and the energy");
  Option<bool> keep_columns = targets.flag(
      "keep-columns", "copy the other columns of those points or sources into a CSV output");
  Option<double> spacing =
      targets.add("spacing", as::number("H"), "", "the distance between nodes, instead of --grid",
                  omitted_from_config);
  Option<double> padding = targets.add(
      "padding", as::number("D"), "",
      "the margin round the sources (default: a quarter of their extent, 10 angstroms for "
      "a molecule, or about 10 to 20 for poisson-boltzmann)",
      omitted_from_config);

  OptionGroup solver = group("Solver");
  Option<Method> method = solver.add("method", as::one_of(method_names), "auto",
                                     "every pair, or a tree of linear cost; auto takes the faster");
  Option<double> tolerance =
      solver.add("tolerance", as::number("TOL"), "",
                 "the fast method's relative L2 error, and poisson-boltzmann's relative residual "
                 "(default: 1e-6, or 1e-5 for that model or in single precision)");
  Option<Precision> precision =
      solver.add("precision", as::one_of(precision_names), "double",
                 "of the interactions; with poisson-boltzmann it is single unless it is given or "
                 "the tolerance is too tight");
  Option<Index3> process_grid = process_grid_option(solver);

  OutputOptions output{*this,
                       {.other_formats = "FILE.dx is a grid's potential for VMD and PyMOL, and "
                                         "FILE.csv the values of --at or --forces"}};
};

}  // namespace halostep::field
