#include <halostep/solvers/obstacle/detail/run_history.hpp>

namespace halostep::obstacle {
namespace {

/// Ranks whose counts of iterations differ exchange them so seldom that a rank receives about this
/// many per step, however large the job.
constexpr int counts_per_step = 16;

/// The extremes over some ranks.
struct Figures {
  std::int64_t fewest_iterations;
  std::int64_t most_iterations;
  double seconds;
  double wait_seconds;

  friend Figures operator+(const Figures& a, const Figures& b) {
    return {std::min(a.fewest_iterations, b.fewest_iterations),
            std::max(a.most_iterations, b.most_iterations), std::max(a.seconds, b.seconds),
            std::max(a.wait_seconds, b.wait_seconds)};
  }
};

/// The larger residual, where NaN counts as the largest.
double worse(double known, double residual) {
  return std::isnan(residual) || residual > known ? residual : known;
}

}  // namespace

RunHistory::RunHistory(Communicator comm) : comm_(std::move(comm)) {
  result.iterations_per_rank.resize(comm_.size());
}

void RunHistory::add_work(std::int64_t iterations, double seconds) {
  result.iterations = iterations_before_step_ + iterations;
  result.seconds += seconds;
}

void RunHistory::add_check(double residual) {
  thinner_.append(result.history, {result.iterations, result.seconds, residual});
}

void RunHistory::gather(const Iteration& iteration, const FineGrid& fine_grid, bool is_last) {
  const std::int64_t own = earlier_iterations_ + iteration.own_iterations();
  const Figures all = comm_.sum(
      Figures{own, own, result.seconds,
              earlier_wait_seconds_ + iteration.wait_seconds() + fine_grid.wait_seconds()});
  if (all.fewest_iterations == all.most_iterations) {
    std::ranges::fill(result.iterations_per_rank, own);
  } else if (is_last || std::ssize(result.steps) % divide_up(comm_.size(), counts_per_step) == 0) {
    result.iterations_per_rank = comm_.all_gather(own);
  }
  result.iterations = all.most_iterations;
  result.seconds = all.seconds;
  result.wait_seconds = all.wait_seconds;
  result.fell_back = result.fell_back || iteration.fell_back();
  result.used_aggregation = result.used_aggregation || iteration.used_aggregation();
}

void RunHistory::close_step(std::int64_t iterations, double residual, const Integrals& integrals) {
  result.steps.push_back(
      {result.time, iterations, residual, result.seconds - seconds_before_step_, integrals});
  iterations_before_step_ = result.iterations;
  seconds_before_step_ = result.seconds;
  result.residual = worse(result.residual, residual);
}

void RunHistory::reopen_step() {
  HALOSTEP_ASSERT(!result.steps.empty());
  iterations_before_step_ -= result.steps.back().iterations;
  seconds_before_step_ -= result.steps.back().seconds;
  result.steps.pop_back();
  result.status = Status::running;
  result.residual = 0;
  for (const StepRecord& step : result.steps)
    result.residual = worse(result.residual, step.residual);
}

void RunHistory::serialize(const StateArchive& archive) {
  archive.serialize("status", result.status);
  archive.serialize("time", result.time);
  archive.serialize("residual", result.residual);
  archive.serialize("fell_back", result.fell_back);
  archive.serialize("iterations", result.iterations);
  archive.serialize("iterations_per_rank", result.iterations_per_rank);
  archive.serialize("iterations_before_step", iterations_before_step_);
  archive.serialize("seconds", result.seconds);
  archive.serialize("seconds_before_step", seconds_before_step_);
  archive.serialize("wait_seconds", result.wait_seconds);
  archive.serialize("steps.time", result.steps, &StepRecord::time);
  archive.serialize("steps.iterations", result.steps, &StepRecord::iterations);
  archive.serialize("steps.residual", result.steps, &StepRecord::residual);
  archive.serialize("steps.seconds", result.steps, &StepRecord::seconds);
  archive.serialize("history.iteration", result.history, &HistoryRecord::iteration);
  archive.serialize("history.seconds", result.history, &HistoryRecord::seconds);
  archive.serialize("history.residual", result.history, &HistoryRecord::residual);
  thinner_.serialize(archive.under("history"));
  if (!archive.restores() || archive.has("used_aggregation")) {  // format 1 has none of these
    archive.serialize("used_aggregation", result.used_aggregation);
    const auto column = [&](const std::string& name, double Integrals::* member) {
      archive.serialize(name, std::span(result.steps),
                        [member](StepRecord& step) -> double& { return step.integrals.*member; });
    };
    column("steps.integral", &Integrals::u);
    column("steps.energy", &Integrals::energy);
    column("steps.contact_volume", &Integrals::contact_volume);
    column("steps.contact_force", &Integrals::contact_force);
  }
  if (!archive.restores()) return;

  // The run may be resumed on another number of ranks.
  if (std::ssize(result.iterations_per_rank) != comm_.size())
    result.iterations_per_rank.assign(comm_.size(), result.iterations);
  earlier_iterations_ = result.iterations_per_rank[comm_.rank()];
  earlier_wait_seconds_ = result.wait_seconds;
}

}  // namespace halostep::obstacle
