#include <halostep/solvers/tsp/detail/islands/colony_state.hpp>

namespace halostep::tsp {
namespace {

/// What must be unchanged for a colony's saved lists to have the same meaning.
std::vector<double> method_key(const Plan& plan) {
  return {static_cast<double>(plan.method), static_cast<double>(plan.candidates)};
}

std::vector<double> distribution_key(const Communicator& comm, const Plan& plan) {
  return {static_cast<double>(comm.size()), static_cast<double>(plan.colonies)};
}

State saved_colony(const State& all, int colony) {
  State own;
  for (const auto& [name, array] : all.arrays) {
    const int row = colony % array.shape.z;
    std::vector<double>& values = own.records[name];
    values.resize(array.shape.x);
    array.read({{0, 0, row}, {array.shape.x, 1, row + 1}}, values);
  }
  return own;
}

}  // namespace

void save_colonies(const Communicator& comm, const Plan& plan, Colonies& colonies, State& to) {
  const auto mine = std::make_shared<std::vector<State>>(plan.colonies);
  for (int colony = 0; colony < plan.colonies; ++colony) {
    const StateArchive archive = StateArchive::saving((*mine)[colony]);
    Tour best = colonies.best(colony);
    archive.serialize("best", best.nodes);
    colonies.serialize(colony, archive);
  }
  const int first = comm.rank() * plan.colonies;
  for (const auto& [name, values] : mine->front().records) {
    const auto width = static_cast<int>(values.size());
    const auto read = [mine, first, part = name](const Box& rows, std::span<double> row_by_row) {
      auto next = row_by_row.begin();
      for (int row = rows.lower.z; row < rows.upper.z; ++row)
        next = std::ranges::copy((*mine)[row - first].records.at(part), next).out;
    };
    StateArchive::saving(to).save_array(name, {{width, 1, comm.size() * plan.colonies},
                                               {{0, 0, first}, {width, 1, first + plan.colonies}},
                                               read});
  }
  to.records["kind"] = method_key(plan);
  to.records["spread"] = distribution_key(comm, plan);
}

bool was_breeding(const State& saved) { return saved.arrays.contains("generations"); }

void restore_colonies(const Communicator& comm, const ColonySetup& setup, Colonies& colonies,
                      const Tour& best) {
  const Plan& plan = setup.plan;
  const Costs costs = setup.graph.costs();
  std::vector<double> method;
  std::vector<double> distribution;
  StateArchive::restoring(*setup.saved).serialize("kind", method);
  StateArchive::restoring(*setup.saved).serialize("spread", distribution);
  for (int colony = 0; colony < plan.colonies; ++colony) {
    const State own = saved_colony(*setup.saved, setup.first_colony + colony);
    const StateArchive archive = StateArchive::restoring(own);
    std::vector<int> nodes(costs.size);
    archive.serialize("best", std::span(nodes));
    colonies.set_tour(colony, Tour::through(std::move(nodes), costs));
    if (method == method_key(plan)) colonies.serialize(colony, archive);
  }
  if (comm.is_root() && distribution != distribution_key(comm, plan) &&
      best.cost < colonies.best_cost(0))
    colonies.set_tour(0, best);
}

}  // namespace halostep::tsp
