#pragma once

#include <halostep/apps/commands/option/input.hpp>
#include <halostep/apps/commands/option/report.hpp>
#include <halostep/apps/run/stepper.hpp>

namespace halostep::option {

class OptionStepper final : public Stepper {
 public:
  OptionStepper(const Context& context, Request request)
      : request_(std::move(request)),
        solver_(context.comm.handle(), context.device, request_.problem, request_.options) {}

  void advance() override { solver_.advance(); }
  [[nodiscard]] bool finished() const override { return solver_.finished(); }
  [[nodiscard]] Progress progress() const override {
    return {solver_.result().fraction_done, "stepping back from maturity"};
  }

  [[nodiscard]] Snapshot fields() const override {
    Snapshot snapshot{GridGeometry{solver_.result().grid, solver_.owned()},
                      {{"value", solver_.value()},
                       {"payoff", solver_.payoff()},
                       {"exercise", solver_.exercise()}}};
    for (int i = 0; i < std::ssize(request_.problem.assets); ++i)
      snapshot.fields.push_back({fmt::format("asset_{}", i + 1), solver_.asset_price(i)});
    return snapshot;
  }
  void add_records(Snapshot& snapshot) const override {
    add_boundary_and_gamma(solver_.result(), snapshot);
  }

  [[nodiscard]] Summary summary() const override { return summary_of(request_, solver_.result()); }

 private:
  Request request_;
  Solver solver_;
};

}  // namespace halostep::option
