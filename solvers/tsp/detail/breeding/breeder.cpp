#include <halostep/solvers/tsp/detail/breeding/breeder.hpp>

#include <numeric>

namespace halostep::tsp {
namespace {

/// d in generation.hpp: the spread of the costs of a node's candidates, averaged with the median of
/// that over all nodes. Unlike a distance, it does not change if a constant is added to all costs.
std::vector<float> local_spacings(const Costs& costs, Candidates candidates) {
  std::vector<float> spreads(costs.size);
  for (int node = 0; node < costs.size; ++node) {
    const HalfEdge* links = candidates.of(node);
    int last = candidates.count - 1;
    while (last > 0 && costs.is_missing(node, links[last].node())) --last;
    spreads[node] = static_cast<float>(links[last].cost() - links[0].cost());
  }
  std::vector<float> sorted = spreads;
  const auto median = sorted.begin() + costs.size / 2;
  std::ranges::nth_element(sorted, median);
  for (float& spread : spreads) spread = (spread + *median) / 2;
  return spreads;
}

std::vector<int> entropy_steps(int rows) {
  const auto f_ln_f = [](double f) { return f > 0 ? f * std::log(f) : 0; };
  std::vector<int> steps(2 * rows + 1);
  for (int f = 0; f < std::ssize(steps); ++f)
    steps[f] = static_cast<int>((f_ln_f(f + 1) - f_ln_f(f)) / Generation::entropy_unit);
  return steps;
}

}  // namespace

Breeder::Breeder(const Device& device, const Costs& costs, Candidates candidates,
                 std::span<const HalfEdge> join_links, int colonies)
    : device_(device),
      colonies_(colonies),
      join_links_(device, join_links),
      spacings_(device, local_spacings(costs, candidates)),
      entropy_steps_(device, entropy_steps(2 * colonies)),
      mates_(Buffer<Mate>::on_host(device, colonies)) {}

void Breeder::run(const Costs& costs, const TourStore::View& store, bool has_migrants,
                  double cooling, RandomStream random, ProposedMoves* proposals) {
  choose_mates(has_migrants, random);
  // The first temperature keeps the variety of the starting tours. It falls to zero before the end,
  // so that the tours have time to converge. These values were chosen on generated problems.
  constexpr double first_temperature = 0.15;
  constexpr double cold_from = 0.9;
  constexpr double last_block_percentage = 50;
  const double heat = std::max(1 - cooling / cold_from, 0.0);
  run_generation(
      device_, {costs,
                {join_links_.data(), static_cast<int>(std::ssize(join_links_.span()) / costs.size)},
                store,
                spacings_.data(),
                entropy_steps_.data(),
                colonies_,
                jobs_for(costs.size),
                static_cast<float>(first_temperature * heat * heat),
                static_cast<int>(last_block_percentage * cooling),
                mates_.data(),
                proposals});
}

/// The colonies form a ring in a new random order, and each takes the tour of the one before it, or
/// with even odds that one's migrant.
void Breeder::choose_mates(bool has_migrants, RandomStream& random) {
  std::vector<int> ring(colonies_);
  std::iota(ring.begin(), ring.end(), 0);
  for (int i = 1; i < colonies_; ++i) std::swap(ring[i], ring[random.below(i + 1)]);
  for (int before = ring.back(); const int colony : ring) {
    const bool takes_migrant = has_migrants && (colonies_ == 1 || random.below(2) == 0);
    mates_.data()[colony] = {before + (takes_migrant ? colonies_ : 0), random.bits()};
    before = colony;
  }
}

}  // namespace halostep::tsp
