#pragma once

#include <halostep/apps/commands/field/report.hpp>
#include <halostep/apps/run/stepper.hpp>

namespace halostep::field {

/// The names and units of a kernel's outputs. A scalar without a name is not there.
struct Outputs {
  std::string scalar, scalar_units, vector, vector_units;
};

inline Outputs outputs_of(const Request& request) {
  if (request.molecule) return {"potential", "kT/e", "field", "kT/e/angstrom"};
  if (request.shared.kernel == Kernel::gravity) return {"potential", "J/kg", "field", "m/s^2"};
  if (request.shared.kernel == Kernel::electric) return {"potential", "V", "field", "V/m"};
  if (request.shared.kernel == Kernel::magnetic) return {"", "", "field", "T"};
  return {"concentration", "", "gradient", ""};
}

/// Solves for one species after another.
class FieldStepper final : public Stepper {
 public:
  FieldStepper(const Context& context, Request request)
      : comm_(context.comm), device_(context.device), request_(std::move(request)) {
    start_next();
  }

  void advance() override {
    if (solvers_.back().finished()) start_next();
    solvers_.back().advance();
  }
  [[nodiscard]] bool finished() const override {
    return solvers_.size() == request_.species.size() && solvers_.back().finished();
  }

  [[nodiscard]] Progress progress() const override {
    const Result& now = solvers_.back().result();
    return {(static_cast<double>(solvers_.size() - 1) + now.fraction_done) /
                static_cast<double>(request_.species.size()),
            name_of(now.method, method_names) + " sums"};
  }

  [[nodiscard]] Snapshot fields() const override {
    Snapshot snapshot{geometry()};
    const Outputs outputs = outputs_of(request_);
    for (std::size_t i = 0; i < request_.species.size(); ++i) {
      const std::string& species = request_.species[i].name;
      const std::string suffix = species.empty() ? "" : "_" + species;
      // Before the end only the layout is needed, so any solver will do.
      const Solver& solver = solvers_[std::min(i, solvers_.size() - 1)];
      if (!outputs.scalar.empty())
        snapshot.fields.push_back(
            {outputs.scalar + suffix, solver.scalar(), 1, outputs.scalar_units});
      snapshot.fields.push_back(
          {outputs.vector + suffix, solver.vector(), 3, outputs.vector_units});
    }
    return snapshot;
  }

  void add_records(Snapshot& snapshot) const override {
    if (request_.atoms) snapshot.tables = {*request_.atoms};
  }

  [[nodiscard]] Result result() const { return combined_result(solvers_); }

  [[nodiscard]] Summary summary() const override {
    return summary_of(request_, result(), fields().data().layout.shape);
  }

 private:
  [[nodiscard]] Geometry geometry() const {
    const Box owned = solvers_.front().owned();
    const std::string units = request_.molecule ? "angstrom" : "m";
    if (const auto* grid = std::get_if<Grid>(&request_.shared.targets))
      return GridGeometry{*grid, owned, units};
    const auto& points = std::get<std::vector<Vector3>>(request_.shared.targets);
    return PointGeometry{static_cast<int>(points.size()), owned, list_reader(points), units};
  }

  void start_next() {
    Request::Species& species = request_.species[solvers_.size()];
    request_.shared.positions = std::move(species.positions);
    request_.shared.strengths = std::move(species.strengths);
    request_.shared.decay = species.decay;
    solvers_.emplace_back(comm_.handle(), device_, request_.shared, request_.options);
  }

  Communicator comm_;
  Device device_;
  Request request_;
  std::vector<Solver> solvers_;
};

}  // namespace halostep::field
