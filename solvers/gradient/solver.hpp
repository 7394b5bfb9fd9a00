#pragma once

#include <memory>

#include <mpi.h>

#include <halostep/comm/chunk_store.hpp>
#include <halostep/solvers/gradient/problem.hpp>

namespace halostep::gradient {

/// How a run has gone so far. It is the same on every rank.
struct Result {
  bool finished = false;
  std::int64_t frames_done = 0;
  std::int64_t nodes = 0;
  std::int64_t triangles = 0;
  std::int64_t degenerate = 0;    ///< triangles whose area is 0, to the rounding of their corners
  std::int64_t undefined = 0;     ///< other slopes that are not finite, over all frames
  double steepest = 0;            ///< the length of the longest finite slope
  std::int64_t mesh_bytes = 0;    ///< in the store, with one frame's values
  std::int64_t device_bytes = 0;  ///< the most that a rank has taken
  ChunkTraffic traffic{};         ///< of all ranks, with the longest stall
  double seconds = 0;             ///< with the ordering, and the reading of the values
};

/// Finds the gradient of a nodal field on each triangle, on the ranks of a communicator:
///
///   Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), mesh);
///   while (!solver.finished()) {
///     solver.advance();
///     use(solver.slopes());
///   }
///
/// It keeps a copy of the mesh in Hilbert order. No bit depends on the ranks or the cache.
/// Constructing and advancing are collective. A bad problem throws a CollectiveError.
class Solver {
 public:
  Solver(MPI_Comm communicator, const Device& device, const Mesh& mesh, Problem problem = {},
         const Options& options = {});
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  /// Does one frame.
  void advance();
  [[nodiscard]] bool finished() const { return result().finished; }
  [[nodiscard]] const Result& result() const;

  // Of the last frame, in the order of this rank's part of the mesh:

  [[nodiscard]] std::span<const double> values() const;
  [[nodiscard]] std::span<const Slope> slopes() const;
  /// 1 for a triangle of no area, whose slope is NaN.
  [[nodiscard]] std::span<const std::uint8_t> degenerate() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::gradient
