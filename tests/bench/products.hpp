#pragma once

#include <halostep/core/detail/stopwatch.hpp>

#include "bench/harness.hpp"
#include "solvers/spgemm/matrices.hpp"

namespace halostep::bench {

using MakeMatrix = SparseRows (*)();

/// 81,000 rows.
inline SparseRows blocks() { return test::block_matrix(30); }
inline SparseRows graph() { return test::power_law_graph(15, 16); }

struct TimedProduct {
  spgemm::Result result;
  double rows_seconds;  ///< without the storing of B and the dealing
};

inline TimedProduct timed_product(const Communicator& ranks, const Device& device,
                                  spgemm::Problem problem, const spgemm::Sink& sink = {},
                                  const spgemm::Options& options = {}) {
  ranks.barrier();
  spgemm::Solver solver(ranks.handle(), device, std::move(problem), sink, options);
  const Stopwatch clock;
  while (!solver.finished()) solver.advance();
  return {solver.result(), clock.seconds()};
}

}  // namespace halostep::bench
