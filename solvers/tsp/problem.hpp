#pragma once

#include <functional>
#include <optional>

#include <halostep/core/cities.hpp>

namespace halostep::tsp {

struct Problem {
  Cities cities;
  bool open = false;  ///< a path, which does not return to its first city
  std::optional<int> start{};
  std::optional<int> end{};  ///< of a path
  /// Each city once. The result is no longer than this.
  std::vector<int> initial_tour{};
};

enum class Method : std::uint8_t { automatic, mmas, focused, ils };
enum class LocalSearch : std::uint8_t { none, two_opt, three_opt, lin_kernighan };
enum class Acceptance : std::uint8_t { better, random_walk, restart, anneal };
enum class Migration : std::uint8_t { none, ring, best };

/// What is left open is chosen for the problem and the device.
struct Options {
  Method method = Method::automatic;
  std::optional<int> colonies{};  ///< on each rank
  Migration migration = Migration::ring;
  /// Ranks wait for each other at every exchange, so that a run repeats exactly.
  bool lock_step = false;
  std::uint64_t seed = 1;

  std::optional<int> candidates{};  ///< the neighbours of a city that a move or an ant considers
  std::optional<LocalSearch> local_search{};
  Acceptance acceptance = Acceptance::anneal;  ///< for `ils` and `focused`

  std::optional<int> ants{};  ///< of a colony: the ants, or the searches of `ils`
  double alpha = 1;
  double beta = 2;
  std::optional<double> persistence{};

  // The search ends at the first of these. Without a time or iterations, it chooses its iterations.
  std::optional<double> seconds{};  ///< from the solver's construction, over all attempts
  std::optional<std::int64_t> iterations{};
  std::optional<double> target{};  ///< a length
  /// Asked often, also during the set-up. Once it is true on one rank, all finish soon.
  std::function<bool()> is_interrupted = [] { return false; };
};

}  // namespace halostep::tsp
