#pragma once

#include <halostep/apps/commands/obstacle/input.hpp>
#include <halostep/apps/commands/obstacle/report.hpp>
#include <halostep/apps/run/stepper.hpp>

namespace halostep::obstacle {

class ObstacleStepper final : public Stepper {
 public:
  ObstacleStepper(const Context& context, Request request, const State& from)
      : request_(std::move(request)),
        solver_(context.comm.handle(), context.device, request_.problem, request_.options, from) {}

  [[nodiscard]] const Result& result() const { return solver_.result(); }

  void advance() override { solver_.advance(); }
  State pause() override { return solver_.pause(); }
  [[nodiscard]] bool finished() const override { return solver_.finished(); }
  [[nodiscard]] std::int64_t steps_done() const override {
    const bool last_failed = finished() && result().status != Status::converged;
    return std::ssize(result().steps) - (last_failed ? 1 : 0);
  }

  [[nodiscard]] Snapshot fields() const override {
    Snapshot snapshot{GridGeometry{request_.problem.grid, solver_.owned()},
                      {{"u", solver_.solution()},
                       {"obstacle", solver_.obstacle()},
                       {"contact", solver_.contact()},
                       {"multiplier", solver_.multiplier()}},
                      request_.problem.steps ? std::optional(result().time) : std::nullopt};
    if (request_.has_upper_obstacle)
      snapshot.fields.push_back({"upper_obstacle", solver_.upper_obstacle()});
    if (solver_.has_outside()) snapshot.fields.push_back({"inside", solver_.inside()});
    return snapshot;
  }
  [[nodiscard]] Progress progress() const override {
    return progress_of(request_.problem, request_.options, result());
  }
  void add_records(Snapshot& snapshot) const override { snapshot.tables = tables_of(result()); }
  [[nodiscard]] Summary summary() const override { return summary_of(request_, result()); }

 private:
  Request request_;
  Solver solver_;
};

}  // namespace halostep::obstacle
