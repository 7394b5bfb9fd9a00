#pragma once

#include <halostep/apps/commands/particles/input.hpp>
#include <halostep/apps/commands/particles/report.hpp>
#include <halostep/apps/run/output.hpp>
#include <halostep/apps/run/stepper.hpp>
#include <halostep/core/detail/math/bounds.hpp>

namespace halostep::particles {

class ParticlesStepper final : public Stepper {
 public:
  ParticlesStepper(const Context& context, Request request, const Output& output, const State& from)
      : problem_(std::move(request.problem)),
        options_(request.options),
        device_input_(std::move(request.device_input)),
        stop_interval_(context.stop_interval(output.interval())),
        solver_(context.comm.handle(), context.device, problem_, options_, from) {}

  void advance() override {
    solver_.advance_up_to(stop_interval_ > 0 ? stop_interval_ - result().steps % stop_interval_
                                             : problem_.steps);
  }
  State pause() override { return solver_.pause(); }
  [[nodiscard]] bool finished() const override { return solver_.finished(); }
  [[nodiscard]] std::int64_t steps_done() const override { return result().steps; }

  [[nodiscard]] Progress progress() const override {
    return {static_cast<double>(result().steps) / static_cast<double>(problem_.steps),
            fmt::format("step {}/{}, energy drift {:.1e}", result().steps, problem_.steps,
                        result().energy_drift)};
  }

  [[nodiscard]] Snapshot fields() const override {
    const int count = static_cast<int>(problem_.size());
    return {
        .geometry = PointGeometry{count, solver_.owned(), solver_.positions(), "m"},
        .fields = {{"velocity", solver_.velocities(), 3, "m/s"},
                   {"mass", device_input_ ? device_input_->masses() : list_reader(problem_.masses),
                    1, "kg"},
                   {"charge",
                    device_input_ ? device_input_->charges() : list_reader(problem_.charges), 1,
                    "C"}},
        .time = result().time};
  }

  void add_records(Snapshot& snapshot) const override { add_history(snapshot, result()); }

  [[nodiscard]] Summary summary() const override {
    return summary_of(problem_, options_, result(), [this] { return is_charged(); });
  }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    return motion_warnings(problem_, result(), [this] { return is_charged(); });
  }

 private:
  [[nodiscard]] bool is_charged() const {
    return device_input_ ? device_input_->is_charged() : largest_magnitude(problem_.charges) > 0;
  }
  [[nodiscard]] const Result& result() const { return solver_.result(); }

  Problem problem_;
  Options options_;
  std::shared_ptr<const DeviceInput> device_input_;
  std::int64_t stop_interval_;
  Solver solver_;
};

}  // namespace halostep::particles
