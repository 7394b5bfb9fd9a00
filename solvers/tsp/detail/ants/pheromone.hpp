#pragma once
// The pheromone of the MAX-MIN ant system (Stützle and Hoos 2000). It is stored only for candidate
// edges, so memory grows as n and not n^2, and as a fraction of its upper limit, so a new best tour
// needs no rescaling. With rho the persistence, an iteration changes the level of each edge by
//
//   tau <- rho tau + (1 - rho) amount     if the depositing tour has the edge, and else rho tau
//   tau <- tau + smoothing (1 - tau)
//   tau <- clamp(tau, lower_limit, 1)
//
// An ant chooses by the weight w = tau^alpha eta^beta, where eta is inversely proportional to the
// length of the edge.

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/detail/math/random.hpp>
#include <halostep/core/detail/parallel/warp.hpp>
#include <halostep/solvers/tsp/detail/graph/costs.hpp>
#include <halostep/solvers/tsp/detail/plan/plan.hpp>

namespace halostep {
class StateArchive;
}

namespace halostep::tsp {

/// The longest candidate list of an ant: two candidates for each lane of a warp.
inline constexpr int max_ant_candidates = 64;
/// Keeps a weight from underflowing to zero, which would make its candidate look visited.
inline constexpr float min_weight = 1e-30F;

/// What an ant needs to know of a candidate, aligned so that it takes one load.
struct alignas(8) WeightedCandidate {
  int node;
  float weight;  ///< w
};

/// One colony's pheromone update.
struct Deposit {
  const int* tour;
  float amount;     ///< usually the cost of the best tour so far over that of this tour
  float smoothing;  ///< 0 for none
};

/// The pheromone of all colonies, in the memory of one device. The arrays are indexed by colony,
/// node and candidate.
struct PheromoneView {
  WeightedCandidate* candidates;
  float* pheromone;        ///< tau
  const float* heuristic;  ///< eta^beta, stored once for all colonies
  int size;                ///< nodes
  int count;               ///< candidates per node
  float alpha;
  float persistence;
  float lower_limit;

  /// The index of a node's first candidate.
  [[nodiscard]] HALOSTEP_HOST_DEVICE std::int64_t row(int colony, int node) const {
    return (std::int64_t{colony} * size + node) * count;
  }

  /// Updates candidate `column` of the node at a position of the depositing tour. Going by position
  /// gives the node's neighbours in the tour without an inverse of the tour.
  HALOSTEP_HOST_DEVICE void update(int colony, const Deposit& deposit, int position,
                                   int column) const {
    HALOSTEP_ASSERT(position >= 0 && position < size && column >= 0 && column < count);
    const int node = deposit.tour[position];
    const std::int64_t at = row(colony, node) + column;
    const int other = candidates[at].node;
    const bool taken = other == deposit.tour[position == 0 ? size - 1 : position - 1] ||
                       other == deposit.tour[position == size - 1 ? 0 : position + 1];
    float level = persistence * pheromone[at] + (taken ? (1 - persistence) * deposit.amount : 0);
    level = std::min(std::max(level + deposit.smoothing * (1 - level), lower_limit), 1.0F);
    pheromone[at] = level;
    const float weight =
        (alpha == 1 ? level : std::pow(level, alpha)) * heuristic[row(0, node) + column];
    candidates[at].weight = std::max(weight, float{min_weight});
  }
};

/// Owns the pheromone, which starts at the upper limit.
class PheromoneStore {
 public:
  /// `nodes` has the candidates of each node in turn.
  PheromoneStore(const Device& device, const Costs& costs, const Plan& plan,
                 std::span<const int> nodes, double lower_limit);

  [[nodiscard]] const PheromoneView& view() const { return view_; }
  void serialize(const Device& device, int colony, const StateArchive& archive) const;

 private:
  Buffer<WeightedCandidate> candidates_;
  Buffer<float> pheromone_;
  Buffer<float> heuristic_;
  PheromoneView view_;
};

}  // namespace halostep::tsp
