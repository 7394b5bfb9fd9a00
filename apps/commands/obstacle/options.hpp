#pragma once

#include <halostep/apps/commands/obstacle/faces.hpp>
#include <halostep/apps/inputs/grid_input.hpp>
#include <halostep/apps/run/checkpoints.hpp>
#include <halostep/solvers/obstacle/result.hpp>

namespace halostep::obstacle {

inline constexpr auto method_names = choice_list<Method>({{"auto", Method::automatic},
                                                          {"jacobi", Method::jacobi},
                                                          {"red-black", Method::red_black},
                                                          {"multigrid", Method::multigrid},
                                                          {"petsc", Method::petsc}});
inline constexpr auto exchange_names =
    choice_list<Exchange>({{"sync", Exchange::synchronous}, {"async", Exchange::asynchronous}});

enum class TimeScheme : std::uint8_t { euler, bdf2 };
inline constexpr auto time_scheme_names =
    choice_list<TimeScheme>({{"euler", TimeScheme::euler}, {"bdf2", TimeScheme::bdf2}});

/// Declares --NAME-x, --NAME-y and --NAME-z beside the option `whole`.
std::array<DataOption, 3> component_options(OptionGroup& group, const AnyOption& whole,
                                            std::string_view symbol);
/// Nothing for "auto".
std::optional<double> parse_relaxation(const Setting& setting);

/// The options of `halostep obstacle`; see apps/options/option.hpp.
struct ObstacleSettings : Settings {
  OptionGroup problem = group("Problem");
  Option<Index3> grid = problem.add("grid", as::grid_shape("N|NXxNY[xNZ]"), "",
                                    "nodes on each axis, both ends included; 513x1 is a line "
                                    "(default: the shape of a dataset given, or 65)");
  DomainOption domain = problem.add("domain", as::domain(), "0,1",
                                    "the first and last node; X0,X1,Y0,Y1,Z0,Z1 for each axis; or "
                                    "file, for the coordinates of the first dataset");
  DataOption obstacle =
      problem.add("obstacle", as::grid_data("DATA"), "0", "phi, or -inf for none");
  DataOption upper_obstacle =
      problem.add("upper-obstacle", as::grid_data("DATA"), "inf", "psi, which u stays below");
  DataOption source = problem.add("source", as::grid_data("DATA"), "0", "f");
  DataOption boundary =
      problem.add("boundary", as::grid_data("DATA"), "0", "u on the faces of the box and the wall");
  Option<Faces> zero_flux =
      problem.add("zero-flux", as::custom("FACES", parse_faces, faces_text), "",
                  "faces with du/dn = 0 instead, from x0,x1,y0,y1,z0,z1,wall");
  Option<FaceData> flux = problem.add(
      "flux", as::or_in_memory(ValueKind::face_array, as::custom("FACE=DATA", parse_face_data)), "",
      "g of k du/dn + a*u = g on that face instead, with n pointing outwards; it can be repeated",
      repeatable, added_after_format);
  Option<FaceData> transfer = problem.add(
      "transfer", as::or_in_memory(ValueKind::face_array, as::custom("FACE=DATA", parse_face_data)),
      "",
      "a of that condition, in length/time; it can be "
      "repeated. Either is 0 if only the other is given",
      repeatable, added_after_format);
  Option<Axes> periodic =
      problem.add("periodic", as::custom("AXES", parse_axes, axes_text), "",
                  "axes whose last node repeats the first, from x,y,z", added_after_format);
  DataOption initial =
      problem.add("initial", as::grid_data("DATA"), "0",
                  "u at the start, or the first guess; a dataset may have a coarser grid");
  DataOption exact = problem.add("exact", as::grid_data("DATA"), "",
                                 "a solution to report the error against", may_change_on_resume);
  DataOption level_set =
      problem.add("level-set", as::grid_data("DATA"), "",
                  "the domain is where this is negative, and its surface is the face called wall; "
                  "a dataset of 0 and 1 is a mask, with 1 inside",
                  added_after_format);
  DataOption diffusion =
      problem.add("diffusion", as::grid_data("DATA"), "1",
                  "k, in length^2/time; where it is 0, a node is outside the domain");
  std::array<DataOption, 3> axis_diffusion = component_options(problem, diffusion, "k");
  Option<std::string> convection =
      problem.add("convection", as::text("BX,BY[,BZ]"), "0,0,0",
                  "b, in length/time, as numbers or formulas; a plane needs only two");
  std::array<DataOption, 3> axis_convection = component_options(problem, convection, "b");
  DataOption reaction = problem.add("reaction", as::grid_data("DATA"), "0", "c, in 1/time");
  Option<std::int64_t> steps =
      problem.add("steps", as::integer("N"), "",
                  "implicit time steps; without them, the steady problem", may_change_on_resume);
  Option<double> dt = problem.add("dt", as::number("K"), "", "the length of a step");
  Option<TimeScheme> time_scheme =
      problem.add("time-scheme", as::one_of(time_scheme_names), "euler",
                  "of first or of second order", added_after_format);
  Option<double> start_time =
      problem.add("start-time", as::number("T"), "0", "the time of the initial value");

  OptionGroup solver = group("Solver");
  Option<Method> method = solver.add(
      "method", as::one_of(method_names, "auto|multigrid|red-black|jacobi|petsc"), "auto",
      "auto is multigrid, or red-black if an exchange is named", may_change_on_resume);
  Option<Exchange> exchange =
      solver.add("exchange", as::one_of(exchange_names), "",
                 "whether ranks wait for their halos (default: sync)", may_change_on_resume);
  Option<std::optional<double>> relaxation = solver.add(
      "relaxation", as::custom("OMEGA|auto", parse_relaxation), "",
      "below 2; auto saves synchronous red-black most of its sweeps (default: 1, and auto "
      "for multigrid)",
      may_change_on_resume);
  Option<double> tolerance = solver.add("tolerance", as::number("TOL"), "1e-8",
                                        "for the relative residual", may_change_on_resume);
  Option<double> error_tolerance = solver.add(
      "error-tolerance", as::number("E"), "",
      "also iterate until the estimated error of u is at most this", may_change_on_resume);
  Option<std::int64_t> max_iterations = solver.add(
      "max-iterations", as::integer("N"), "",
      "sweeps, cycles or Newton steps in a step (default: no limit)", may_change_on_resume);
  Option<std::string> petsc_options = solver.add(
      "petsc-options", as::text("TEXT"), "",
      "for the method petsc, such as \"-snes_vi_monitor -ksp_rtol 1e-3\"", may_change_on_resume);
  Option<Index3> process_grid = process_grid_option(solver);

  OutputOptions output{*this, {.has_series = true}};
  CheckpointOptions checkpoint{*this};

  ObstacleSettings() { order_in_identity(initial, zero_flux); }
};

}  // namespace halostep::obstacle
