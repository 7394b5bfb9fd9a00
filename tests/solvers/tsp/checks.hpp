#pragma once

#include <gtest/gtest.h>

#include "solvers/tsp/problems.hpp"
#include "solvers/tsp/reference.hpp"

namespace halostep::test {

/// The result visits each city once, meets the problem's constraints, and has the length it claims,
/// which its bound does not exceed.
inline void expect_valid(const tsp::Problem& problem, const tsp::Result& result) {
  const std::vector<int>& tour = result.tour;
  const int count = problem.cities.size();
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  ASSERT_TRUE(std::ranges::is_permutation(tour, all));
  const double length = reference_length(problem, tour);
  EXPECT_NEAR(result.length, length, 1e-11 * length);
  EXPECT_LE(result.lower_bound, result.length);
  EXPECT_EQ(tour.front(), problem.start.value_or(tour.front()));
  EXPECT_EQ(tour.back(), problem.end.value_or(tour.back()));
  std::vector<int> next(count, -1);
  for (int i = 0; i < (problem.open ? count - 1 : count); ++i)
    next[tour[i]] = tour[(i + 1) % count];
  for (const auto [a, b] : problem.cities.fixed_edges)
    EXPECT_TRUE(next[a] == b || (next[b] == a && !is_one_way(problem.cities)));
  if (!problem.initial_tour.empty()) {
    EXPECT_LE(result.length, reference_length(problem, problem.initial_tour) * (1 + 1e-11));
  }
}

/// Searches to the end, and checks that the result is valid.
inline tsp::Result checked_search(MPI_Comm comm, const Device& device, const tsp::Problem& problem,
                                  const tsp::Options& options) {
  tsp::Result result = search(comm, device, problem, options);
  expect_valid(problem, result);
  return result;
}

}  // namespace halostep::test
