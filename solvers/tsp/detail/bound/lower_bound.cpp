#include <halostep/solvers/tsp/detail/bound/lower_bound.hpp>

#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/device/urgent_stream.hpp>

namespace halostep::tsp {
namespace {

/// The ant system chooses its candidates itself.
int pool_degree(const Plan& plan) { return plan.method == Method::mmas ? 1 : plan.candidates; }

}  // namespace

LowerBound::LowerBound(const Device& device, Graph& graph, const Plan& plan,
                       const std::function<bool()>& is_interrupted, const State* saved)
    : LowerBound(device, graph, plan,
                 likely_edges(graph.costs(), pool_degree(plan), device.threads()), is_interrupted,
                 saved) {}

LowerBound::LowerBound(const Device& device, Graph& graph, const Plan& plan,
                       std::vector<Edge> likely, const std::function<bool()>& is_interrupted,
                       const State* saved)
    : device_(device),
      plan_(plan.bound),
      is_timed_(!plan.iterations),
      held_karp_(plan_.on_gpu ? UrgentStream::beside(device) : Device::cpu(1), graph.costs(),
                 std::move(likely), pool_degree(plan), device.threads()) {
  const auto has = [&](const char* name) {
    return saved != nullptr && StateArchive::restoring(*saved).has(name);
  };
  if (has("bound.stages")) {
    serialize(StateArchive::restoring(*saved));
  } else {
    for (int stage = 0; stage < plan_.rough.stages && !is_interrupted(); ++stage)
      run_stage(plan_.rough, stage, device.threads(), is_interrupted);
    candidate_edges_ = held_karp_.added_edges();
  }
  cost_ = held_karp_.bound();
  // A resumed search keeps its penalties, since the ascent depends on the time that was allowed.
  std::vector<Cost> penalties = held_karp_.penalties();
  if (has("penalties"))
    StateArchive::restoring(*saved).serialize("penalties", std::span(penalties));
  if (plan.method != Method::mmas) graph.set_penalties(penalties);
  seconds_ = set_up_clock_.seconds();
}

std::vector<std::vector<HalfEdge>> LowerBound::candidates(std::span<const int> counts) {
  return held_karp_.candidates(counts, candidate_edges_, device_.threads());
}

double LowerBound::run_stage(const Plan::Ascent& ascent, int stage, int threads,
                             const std::function<bool()>& is_interrupted) {
  // The step shrinks geometrically from the scale of the spacing, so that an ascent of any length
  // ends with fine steps. A longer one can afford finer ones.
  constexpr double first_size = 0.6;
  const double last_size = 2.0 / (ascent.stages * ascent.steps + 100);
  const auto size_at = [&](double stages) {
    return first_size * std::pow(last_size / first_size, stages / ascent.stages);
  };
  const Stopwatch clock;
  held_karp_.run_stage(ascent.steps, size_at(stage), size_at(stage + 1), threads, is_interrupted);
  return clock.seconds();
}

void LowerBound::advance(double progress) {
  const auto never = [] { return false; };
  // A stage's result is taken when the next is due. That does not depend on a clock, so a search
  // that is limited by its iterations repeats.
  while (progress >= stages_ * plan_.progress_per_stage) {
    if (is_timed_ && pending_.valid() &&
        pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return;
    wait();
    if (stages_ >= plan_.fine.stages) return;
    const int stage = stages_++;
    if (device_.is_gpu()) {
      pending_ = std::async(std::launch::async, [this, stage, never, index = gpu::selected()] {
        gpu::select(index);
        constexpr int part_of_threads = 4;  // the search needs the others
        return run_stage(plan_.fine, stage, std::max(device_.threads() / part_of_threads, 1),
                         never);
      });
    } else {
      seconds_ += run_stage(plan_.fine, stage, device_.threads(), never);
      cost_ = held_karp_.bound();
    }
    if (is_timed_) return;
  }
}

void LowerBound::wait() {
  if (!pending_.valid()) return;
  seconds_ += pending_.get();
  cost_ = held_karp_.bound();
}

State LowerBound::saved() {
  HALOSTEP_ASSERT(!pending_.valid());
  State state;
  serialize(StateArchive::saving(state));
  return state;
}

void LowerBound::serialize(const StateArchive& archive) {
  const StateArchive own = archive.under("bound");
  own.serialize("stages", stages_);
  own.serialize("candidate_edges", candidate_edges_);
  held_karp_.serialize(own);
}

}  // namespace halostep::tsp
