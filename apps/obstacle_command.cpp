#include <fmt/core.h>

#include <halostep/apps/grid_options.hpp>
#include <halostep/apps/obstacle_report.hpp>
#include <halostep/apps/run_loop.hpp>
#include <halostep/apps/shared_options.hpp>
#include <halostep/solvers/obstacle/solver.hpp>

namespace halostep {
namespace obstacle {
namespace {

constexpr Index3 default_shape{65, 65, 65};

constexpr const char* description = R"(
  du/dt + b.grad(u) - eta*laplace(u) + c*u >= f   and   u >= phi,   one of the two an equality.

DATA is a number, a formula in x, y, z, t and r, or FILE.h5:/dataset of shape (nz, ny, nx).
Use any consistent units, with lengths as in --domain and times as in --dt.

Example:
  mpirun -n 2 halostep obstacle --grid 65 --domain -1,1 --obstacle "0.5 - r^2" -o membrane.h5
)";

OptionGroup problem_options() {
  return {
      "Problem",
      {{"grid", "N|NXxNYxNZ", "",
        "nodes on each axis, both ends included (default: the shape of a dataset given, or 65)"},
       {"domain", "A,B", "0,1", "the first and last node; X0,X1,Y0,Y1,Z0,Z1 for each axis"},
       {"obstacle", "DATA", "0", "phi, or -inf for none"},
       {"source", "DATA", "0", "f"},
       {"boundary", "DATA", "0", "u on the faces of the box"},
       {"initial", "DATA", "0", "u at the start, or the first guess"},
       {"exact", "DATA", "", "a solution to report the error against"},
       {"diffusion", "ETA", "1", "in length^2/time"},
       {"convection", "BX,BY,BZ", "0,0,0", "b, in length/time"},
       {"reaction", "C", "0", "in 1/time"},
       {"steps", "N", "", "implicit Euler steps; without them, the steady problem"},
       {"dt", "K", "", "the length of a step"},
       {"start-time", "T", "0", "the time of the initial value"}}};
}

OptionGroup solver_options() {
  return {"Solver",
          {{"method", "auto|jacobi|red-black", "auto", "the ordering of the sweeps"},
           {"exchange", "sync|async", "", "whether ranks wait for their halos (default: sync)"},
           {"relaxation", "OMEGA|auto", "1",
            "below 2; auto over-relaxes synchronous red-black, which saves most sweeps"},
           {"tolerance", "TOL", "1e-8", "for the relative residual"},
           {"max-iterations", "N", "", "sweeps in a step (default: no limit)"},
           {"process-grid", "PXxPYxPZ", "", "ranks on each axis (default: chosen for you)"},
           halo_route_option()}};
}

std::optional<TimeSteps> read_steps(const Settings& settings) {
  if (!settings.given("steps") && !settings.given("dt")) return std::nullopt;
  if (!settings.given("dt")) settings["steps"].fail("give the length of a step too, with --dt");
  if (!settings.given("steps")) settings["dt"].fail("give the number of steps too, with --steps");
  return TimeSteps{settings["steps"].integer(), settings["dt"].number()};
}

Problem read_problem(Settings& settings) {
  const std::array<std::string, 5> data_names{"obstacle", "source", "boundary", "initial", "exact"};
  const Grid grid = read_grid(settings, data_names, default_shape);
  const auto data = [&](const std::string& name) {
    return read_grid_function(settings, name, grid.shape);
  };
  return {.grid = grid,
          .diffusion = settings["diffusion"].number(),
          .convection = settings["convection"].vector("BX,BY,BZ"),
          .reaction = settings["reaction"].number(),
          .obstacle = data("obstacle"),
          .source = data("source"),
          .boundary = data("boundary"),
          .initial = data("initial"),
          .exact = settings.given("exact") ? std::optional(data("exact")) : std::nullopt,
          .start_time = settings["start-time"].number(),
          .steps = read_steps(settings)};
}

Options read_options(const Settings& settings) {
  Options options;
  options.method = settings["method"].choice<Method>(method_words);
  if (settings.given("exchange"))
    options.exchange = settings["exchange"].choice<Exchange>(exchange_words);
  const Setting& relaxation = settings["relaxation"];
  options.relaxation = relaxation.is("auto") ? std::nullopt : std::optional(relaxation.number());
  options.tolerance = settings["tolerance"].number();
  if (settings.given("max-iterations"))
    options.max_iterations = settings["max-iterations"].integer();
  if (settings.given("process-grid")) options.process_grid = settings["process-grid"].shape(false);
  options.halo_route = settings["halo-route"].choice<HaloRoute>(route_words);
  return options;
}

class ObstacleStepper final : public Stepper {
 public:
  ObstacleStepper(const Context& context, Problem problem, const Options& options)
      : problem_(std::move(problem)),
        options_(options),
        solver_(context.ranks.handle(), context.device, problem_, options) {}

  [[nodiscard]] const Result& result() const { return solver_.result(); }

  void advance() override { solver_.advance(); }
  [[nodiscard]] bool finished() const override { return solver_.finished(); }
  [[nodiscard]] std::int64_t steps_done() const override {
    const bool last_failed = finished() && result().status != Status::converged;
    return std::ssize(result().steps) - (last_failed ? 1 : 0);
  }

  [[nodiscard]] Snapshot fields() const override {
    return {problem_.grid,
            solver_.owned(),
            {{"u", solver_.solution()},
             {"obstacle", solver_.obstacle()},
             {"contact", solver_.contact()}},
            problem_.steps ? std::optional(result().time) : std::nullopt};
  }
  [[nodiscard]] Progress progress() const override {
    return progress_of(problem_, options_, result());
  }
  void add_records(Snapshot& snapshot) const override { snapshot.tables = tables_of(result()); }
  [[nodiscard]] Summary summary() const override {
    return summary_of(problem_, options_, result());
  }

 private:
  Problem problem_;
  Options options_;
  Solver solver_;
};

std::string resolved_config(Settings& settings, const Result& result) {
  settings.resolve("method", word_for(result.method, method_words));
  settings.resolve("exchange", word_for(result.exchange, exchange_words));
  settings.resolve("relaxation", fmt::format("{}", result.relaxation));
  return settings.config_text(problem_options().options) +
         settings.config_text(solver_options().options);
}

ExitCode run(Context& context) {
  const Problem problem = context.ranks.agree([&] { return read_problem(context.settings); });
  const Options options = context.ranks.agree([&] { return read_options(context.settings); });
  Output output(context, problem.steps ? problem.steps->count : 0);
  ObstacleStepper stepper(context, problem, options);
  return run_to_end(context, stepper, output, resolved_config(context.settings, stepper.result()));
}

}  // namespace
}  // namespace obstacle

Command obstacle_command() {
  return {"obstacle",
          "Solve a 3D obstacle problem, steady or in time",
          obstacle::description,
          {obstacle::problem_options(), obstacle::solver_options(),
           Output::options(Output::Kind::steps)},
          obstacle::run};
}

}  // namespace halostep
