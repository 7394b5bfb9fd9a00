#pragma once

#include <memory>
#include <string>
#include <vector>

#include <mpi.h>

#include <halostep/core/device.hpp>
#include <halostep/core/grid_function.hpp>
#include <halostep/solvers/corners/problem.hpp>

namespace halostep::corners {

/// What was found in one image.
struct Findings {
  int width = 0;
  int height = 0;
  std::vector<Corner> corners{};  ///< strongest first; of equal ones, the later pixel first
  std::string error{};            ///< why it could not be searched, if it could not
};

/// How a run has gone. Once it has finished, all but `images` is the same on every rank.
struct Result {
  bool finished = false;
  double fraction_done = 0;
  /// In the problem's order, on the first rank. The size of a lone image is known from the start,
  /// on every rank.
  std::vector<Findings> images;
  std::int64_t corners = 0;
  std::int64_t failures = 0;
  double seconds = 0;  ///< with the reading of the images
};

/// Finds the corners of images on the ranks of a communicator:
///
///   Solver solver(MPI_COMM_WORLD, choose_device(MPI_COMM_WORLD), problem);
///   while (!solver.finished()) solver.advance();
///
/// Images are dealt out. A lone one, or one too large for that, is split into strips, which changes
/// no bit of its result. All ranks construct and advance, though not equally often. Bad options, or
/// a bad lone image, throw a CollectiveError.
class Solver {
 public:
  Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
         const Options& options = {});
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  void advance();
  [[nodiscard]] bool finished() const { return result().finished; }
  [[nodiscard]] const Result& result() const;

  /// This rank's strip of a lone image, as part of a grid of shape (width, height, 1). It is empty
  /// for a batch.
  [[nodiscard]] Box owned() const;
  /// Readers work from the end of the run, while the solver lives.
  [[nodiscard]] BoxReader<float> response() const;
  /// The image, with white as 1.
  [[nodiscard]] BoxReader<float> intensity() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace halostep::corners
