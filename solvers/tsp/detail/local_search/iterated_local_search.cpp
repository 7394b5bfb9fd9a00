// Iterated local search (Lourenço, Martin and Stützle 2010; on a GPU, Delévacq 2013, chapter 5),
// and the focused ant colony (Skinderowicz 2022), which differs from it only in the kick. An
// iteration is:
//
// 1. The device runs a round of searches on each colony's current tour (round.hpp).
// 2. The host sorts each colony's accepted trials by gain, and applies those that fit together
//    (edge_exchange.hpp). Most trials fail and the others rarely overlap, so nearly all do fit.
// 3. The host updates each colony's best tour.
//
// With edge assembly crossover, the rounds first take the starting tours to local optima. After
// that, step 1 is a generation (generation.hpp), whose children are applied like trials. A round
// follows every few generations, and any that has changed little, to add new edges.
//
// On a sparse network, each round with kicks begins with a search on the host (patching.hpp).

#include <numeric>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/solvers/tsp/detail/bound/lower_bound.hpp>
#include <halostep/solvers/tsp/detail/breeding/breeder.hpp>
#include <halostep/solvers/tsp/detail/colonies.hpp>
#include <halostep/solvers/tsp/detail/islands/crossover.hpp>
#include <halostep/solvers/tsp/detail/local_search/colony_tours.hpp>
#include <halostep/solvers/tsp/detail/local_search/device_graph.hpp>
#include <halostep/solvers/tsp/detail/local_search/round.hpp>
#include <halostep/solvers/tsp/detail/local_search/starting_tour.hpp>
#include <halostep/solvers/tsp/detail/roads/patching.hpp>

namespace halostep::tsp {
namespace {

class IteratedLocalSearch final : public Colonies {
 public:
  /// `lists` has the candidates of the local search, and for edge assembly those of its joins.
  IteratedLocalSearch(const ColonySetup& setup, std::vector<std::vector<HalfEdge>> lists)
      : device_(setup.device),
        plan_(setup.plan),
        costs_(setup.graph.costs()),
        links_(std::move(lists.front())),
        graph_(device_, costs_, links_, plan_.local_search),
        first_colony_(setup.first_colony),
        rounds_(static_cast<std::uint32_t>(setup.iterations)),
        counts_(plan_.colonies),
        tours_(costs_, plan_.colonies,
               {device_, graph_.costs, graph_.moves.candidates,
                plan_.colonies * (breeds() && setup.has_other_ranks ? 2 : 1), breeds()}),
        settings_(Buffer<SearchSettings>::on_host(device_, plan_.colonies)),
        proposals_(Buffer<ProposedMoves>::on_host(
            device_, std::size_t{1} * plan_.colonies *
                         std::max({plan_.ants, plan_.descents, breeding_jobs()}))) {
    if (breeds())
      breeder_ =
          std::make_unique<Breeder>(device_, costs_, candidates(), lists.back(), plan_.colonies);
    if (plan_.method == Method::focused) {
      std::vector<int> nodes(links_.size());
      std::ranges::transform(links_, nodes.begin(), &HalfEdge::node);
      // A focused ant has to leave the tour within a short walk, so the lower limit is far above
      // that of the ant system, and does not fall with the number of nodes.
      constexpr double min_pheromone = 0.1;
      trails_.emplace(device_, costs_, plan_, nodes, min_pheromone);
    }
    if (setup.saved != nullptr) return;
    each_colony([&](int colony) {
      // Tours that are all alike could not breed.
      const bool is_given = !setup.initial.nodes.empty() && (!breeds() || colony == 0);
      tours_.reset(colony, is_given ? setup.initial : new_tour(colony));
    });
  }

  std::int64_t iterate(std::int64_t /*max_iterations*/, double progress) override {
    if (costs_.lacks_roads()) seek_roads();
    if (breeds() && !prepares_to_breed() && !is_round_due_) {
      breed(progress);
    } else {
      if (costs_.is_sparse && !descends(0)) patch_tours();
      search(progress);
    }
    return 1;
  }

  [[nodiscard]] Cost best_cost(int colony) const override { return tours_.best(colony).cost; }
  [[nodiscard]] Tour best(int colony) const override { return tours_.best(colony); }
  void set_tour(int colony, const Tour& tour) override { tours_.reset(colony, tour); }

  void merge_migrants(std::span<const Tour* const> migrants) override {
    each_colony([&](int colony) {
      tours_.reset(colony, partition_crossover(costs_, tours_.best(colony), *migrants[colony]));
    });
  }
  [[nodiscard]] std::vector<int> population() const override { return tours_.population(); }
  void receive_population(std::span<const int> tours) override { tours_.set_migrants(tours); }

  [[nodiscard]] std::int64_t tours_built() const override {
    std::int64_t total = 0;
    for (const Counts& counts : counts_) total += counts.other_tours + counts.trials;
    return total;
  }

  void serialize(int colony, const StateArchive& archive) override {
    tours_.serialize(colony, archive);
    archive.serialize("trials", counts_[colony].trials);
    archive.serialize("last_gain", counts_[colony].last_gain);
    archive.serialize("last_merge", counts_[colony].last_merge);
    if (trails_) trails_->serialize(device_, colony, archive);
    if (!breeds() || (archive.restores() && !archive.has("generations"))) return;
    archive.serialize("generations", generations_);
    archive.serialize("is_round_due", is_round_due_);
  }

 private:
  /// A starting tour gets this many trials per node without a kick. They start at random nodes, so
  /// most nodes have been tried, and the tour is near a local optimum, before the kicks begin.
  static constexpr int descents_per_node = 2;
  /// Acceptance::restart gives a tour up after this many trials per node without a gain, by when
  /// nearly every node has been kicked several times.
  static constexpr int restart_trials_per_node = 5;

  /// A colony's work so far.
  struct Counts {
    std::int64_t trials = 0;       ///< since the start, or the last restart
    std::int64_t last_gain = 0;    ///< `trials` when the current tour last became shorter
    std::int64_t last_merge = 0;   ///< `trials` when it was last merged into the best
    std::int64_t other_tours = 0;  ///< its children, and its trials before the last restart
  };
  enum class Purpose : std::uint8_t { starting, mating, seeking, patching };

  /// A colony's random numbers on the host in this iteration. Its searches use the low members.
  [[nodiscard]] RandomStream stream_of(int colony, Purpose purpose) const {
    return RandomStream({plan_.seed, static_cast<std::uint32_t>(first_colony_ + colony),
                         ~static_cast<std::uint32_t>(purpose), rounds_});
  }

  template <class Function>
  void each_colony(const Function& function) {
#pragma omp parallel for num_threads(device_.threads()) schedule(dynamic) if (plan_.colonies > 1)
    for (int colony = 0; colony < plan_.colonies; ++colony) function(colony);
  }

  [[nodiscard]] Candidates candidates() const { return {links_.data(), plan_.candidates}; }
  [[nodiscard]] bool breeds() const { return plan_.crossover == Crossover::edge_assembly; }
  [[nodiscard]] int breeding_jobs() const { return breeds() ? Breeder::jobs_for(costs_.size) : 0; }
  [[nodiscard]] bool descends(int colony) const {
    return counts_[colony].trials < descents_per_node * costs_.size;
  }
  /// The first colony is as far as the others, but for chance.
  [[nodiscard]] bool prepares_to_breed() const {
    return breeds() && generations_ == 0 && descends(0);
  }

  [[nodiscard]] Tour new_tour(int colony) const {
    // Noise of this share of an edge's length reorders edges of similar lengths only. Tours that
    // are to breed need more variety, above all in their long edges.
    const double noise = breeds() ? 0.5 : 0.3;
    // The first start of a lone first colony has nothing to differ from.
    const bool is_alone = first_colony_ + plan_.colonies + rounds_ == 1;
    return starting_tour(costs_, candidates(), is_alone ? 0 : noise, plan_.first_patch_moves,
                         stream_of(colony, Purpose::starting),
                         plan_.colonies > 1 ? 1 : device_.threads());
  }

  /// An iteration that is a round.
  void search(double progress) {
    const ProfileRange range("tsp: search round");
    const bool prepares = prepares_to_breed();
    for (int colony = 0; colony < plan_.colonies; ++colony)
      settings_.data()[colony] = {breeds() ? !prepares : !descends(colony), temperature(progress),
                                  borrowing(progress)};
    MoveSet moves = graph_.moves;
    // Chains of moves would take ten times as long, and leave the tours more alike.
    if (prepares) moves.depth = 1;
    const int searches = prepares ? plan_.descents : plan_.ants;
    run_round(device_, {graph_.costs,
                        moves,
                        trails_ ? trails_->view() : PheromoneView{},
                        plan_.colonies,
                        searches,
                        prepares ? Round::work_per_search : plan_.search_work,
                        {plan_.seed, static_cast<std::uint32_t>(first_colony_), 0, rounds_},
                        settings_.data(),
                        proposals_.data(),
                        tours_.update_device()});
    apply_proposals(searches, &Counts::trials);
    is_round_due_ = false;
  }

  /// An iteration that is a generation.
  void breed(double progress) {
    const ProfileRange range("tsp: generation");
    // Below about a fiftieth of the changes of an early generation, a round gains more.
    constexpr double min_changes_per_node = 2e-5;
    const double cooling =
        std::clamp(static_cast<double>(generations_++) / plan_.max_generations, progress, 1.0);
    breeder_->run(graph_.costs, tours_.update_device(), tours_.has_migrants(), cooling,
                  stream_of(0, Purpose::mating), proposals_.data());
    const auto changes =
        static_cast<double>(apply_proposals(breeding_jobs(), &Counts::other_tours));
    is_round_due_ = generations_ % plan_.generations_per_round == 0 ||
                    changes < min_changes_per_node * plan_.colonies * costs_.size;
  }

  /// Waits for the device, and ends the iteration. Returns the number of changes to all tours.
  std::int64_t apply_proposals(int jobs, std::int64_t Counts::* tried) {
    device_.synchronize();
    const ProfileRange range("tsp: apply moves");
    ++rounds_;
    std::vector<std::int64_t> changes(plan_.colonies);
    each_colony([&](int colony) {
      Counts& counts = counts_[colony];
      const std::span mine = proposals_.span().subspan(std::size_t{1} * colony * jobs, jobs);
      for (const ProposedMoves& proposals : mine) counts.*tried += proposals.trials;
      const Cost before = tours_.current(colony).cost;
      changes[colony] = tours_.apply(colony, mine);
      if (tours_.current(colony).cost < before) counts.last_gain = counts.trials;
      // A current tour that is longer than the best can still be shorter in places.
      if (tours_.current(colony).cost > best_cost(colony) &&
          counts.trials > counts.last_merge + costs_.size) {
        tours_.merge_into_best(colony);
        counts.last_merge = counts.trials;
      }
      if (plan_.acceptance == Acceptance::restart &&
          counts.trials > counts.last_gain + restart_trials_per_node * costs_.size) {
        tours_.set_current(colony, new_tour(colony));
        counts = {.other_tours = counts.other_tours + counts.trials};
      }
    });
    return std::reduce(changes.begin(), changes.end());
  }

  /// T in round.hpp. Annealing cools linearly to zero, so that the search ends by only descending.
  [[nodiscard]] float temperature(double progress) const {
    constexpr float accept_everything = 1e6;
    constexpr double initial_temperature = 0.5;  // half of the local spacing of the nodes
    if (plan_.acceptance == Acceptance::random_walk) return accept_everything;
    if (plan_.acceptance != Acceptance::anneal) return 0;
    return static_cast<float>(initial_temperature * (1 - progress));
  }

  /// The percentage of kicks that borrow edges. It grows from zero, so that the colonies first find
  /// different tours and later have something to offer each other.
  [[nodiscard]] int borrowing(double progress) const {
    constexpr int final_percentage = 50;
    return plan_.colonies > 1 && plan_.migration != Migration::none
               ? static_cast<int>(final_percentage * progress)
               : 0;
  }

  void patch_tours() {
    each_colony([&](int colony) {
      Tour patched =
          patched_tour(costs_, candidates(), tours_.current(colony), FirstAssignment::nearest,
                       plan_.patch_moves, stream_of(colony, Purpose::patching));
      if (patched.cost < tours_.current(colony).cost)
        tours_.set_current(colony, std::move(patched));
    });
  }

  /// While no colony has a tour that keeps to the roads, they take turns at a long patching. That
  /// costs far more than an iteration and may be hopeless, so after the first few it is done
  /// seldom.
  void seek_roads() {
    constexpr std::uint32_t eager_rounds = 8;
    constexpr std::uint32_t later_period = 16;
    constexpr int moves_per_node = 25;
    constexpr int max_moves = 100'000;  // a second or two
    if (rounds_ >= eager_rounds && rounds_ % later_period != 0) return;
    for (int colony = 0; colony < plan_.colonies; ++colony) {
      if (best_cost(colony) < costs_.least_missing) return;
    }
    const auto colony = static_cast<int>((rounds_ + rounds_ / later_period) % plan_.colonies);
    Tour patched = patched_tour(costs_, candidates(), tours_.best(colony), FirstAssignment::nearest,
                                std::min(moves_per_node * costs_.size, max_moves),
                                stream_of(colony, Purpose::seeking));
    if (patched.cost < best_cost(colony)) tours_.set_current(colony, std::move(patched));
  }

  Device device_;
  Plan plan_;
  Costs costs_;
  std::vector<HalfEdge> links_;
  DeviceGraph graph_;
  int first_colony_;
  std::uint32_t rounds_;  ///< the iterations so far
  std::int64_t generations_ = 0;
  bool is_round_due_ = false;  ///< in place of the next generation
  std::vector<Counts> counts_;
  ColonyTours tours_;
  std::optional<PheromoneStore> trails_;
  std::unique_ptr<Breeder> breeder_;
  Buffer<SearchSettings> settings_;
  Buffer<ProposedMoves> proposals_;
};

}  // namespace

std::unique_ptr<Colonies> make_iterated_local_search(const ColonySetup& setup, LowerBound& bound) {
  // The cheapest join of two subtours is nearly always by one of the first candidates.
  constexpr int join_candidates = 5;
  std::vector<int> counts{setup.plan.candidates};
  if (setup.plan.crossover == Crossover::edge_assembly)
    counts.push_back(std::min(join_candidates, setup.plan.candidates));
  return std::make_unique<IteratedLocalSearch>(setup, bound.candidates(counts));
}

}  // namespace halostep::tsp
