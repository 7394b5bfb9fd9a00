#pragma once

#include <halostep/apps/commands/field/outputs.hpp>
#include <halostep/apps/commands/field/solvation/report.hpp>
#include <halostep/apps/run/stepper.hpp>

namespace halostep::field {

class SolvationStepper final : public Stepper {
 public:
  SolvationStepper(const Context& context, Request request, solvation::Problem problem)
      : request_(std::move(request)),
        problem_(std::move(problem)),
        solver_(context.comm.handle(), context.device, problem_, request_.solvation_options) {
    const auto count = static_cast<int>(problem_.points.size());
    const auto first = static_cast<int>(context.comm.sum_before(count));
    own_points_ = {{first, 0, 0}, {first + count, 1, 1}};
    problem_.points = std::vector<Vector3>();
  }

  void advance() override { solver_.advance(); }
  [[nodiscard]] bool finished() const override { return solver_.finished(); }
  [[nodiscard]] const solvation::Result& result() const { return solver_.result(); }

  /// Multigrid takes most of the time, and gains digits at a steady rate.
  [[nodiscard]] Progress progress() const override {
    const double digits =
        std::log(result().residual) / std::log(request_.solvation_options.tolerance);
    return {std::clamp(digits, 0.0, 1.0),
            result().iterations > 0 ? counted(result().iterations, "cycle") : "sums"};
  }

  [[nodiscard]] Snapshot fields() const override {
    const Outputs outputs = outputs_of(request_);
    Snapshot snapshot{GridGeometry{problem_.grid, solver_.owned(), outputs.length_units},
                      {{outputs.scalar, solver_.potential(), 1, outputs.scalar_units},
                       {outputs.vector, solver_.field(), 3, outputs.vector_units},
                       {"solute", solver_.solute()}}};
    const auto* points = std::get_if<std::vector<Vector3>>(&request_.shared.targets);
    if (points == nullptr) return snapshot;
    snapshot.geometry = PointGeometry{static_cast<int>(request_.points), own_points_,
                                      list_reader(*points, own_points_.lower.x),
                                      outputs.length_units, &request_.kept};
    using Values = solvation::PointValues;
    snapshot.fields[0].read =
        point_reader<double>([](const Values& at) { return std::array{at.potential}; });
    snapshot.fields[1].read = point_reader<double>([](const Values& at) { return at.field; });
    snapshot.fields[2].read = point_reader<std::int8_t>(
        [](const Values& at) { return std::array{static_cast<std::int8_t>(at.is_solute)}; });
    if (request_.ids) snapshot.fields.push_back(request_.ids->field(own_points_.lower.x));
    return snapshot;
  }

  void add_records(Snapshot& snapshot) const override {
    if (request_.atoms) snapshot.tables = {*request_.atoms};
  }
  [[nodiscard]] Summary summary() const override {
    return solvation_summary(request_, problem_, result());
  }
  [[nodiscard]] std::vector<std::string> warnings() const override {
    return solvation_warnings(problem_, result());
  }

 private:
  /// `components_of(values)` gives those of one point.
  template <class T, class Components>
  [[nodiscard]] BoxReader<T> point_reader(Components components_of) const {
    return [this, components_of](const Box& box, std::span<T> to) {
      auto next = to.begin();
      for (const solvation::PointValues& values :
           solver_.point_values().subspan(box.lower.x - own_points_.lower.x, box.size()))
        next = std::ranges::copy(components_of(values), next).out;
    };
  }

  Request request_;
  solvation::Problem problem_;  ///< without its points
  solvation::Solver solver_;
  Box own_points_;
};

}  // namespace halostep::field
