// The Surface gives the Medium of the grid. The field solver then sums the charges where the
// equations need them, and the obstacle solver's multigrid solves those equations.

#include <halostep/solvers/solvation/solver.hpp>

#include <utility>

#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/device/stopwatch.hpp>
#include <halostep/core/detail/grid/device_reader.hpp>
#include <halostep/core/detail/math/electrolyte.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/obstacle/solver.hpp>
#include <halostep/solvers/solvation/detail/equations.hpp>
#include <halostep/solvers/solvation/detail/face_values.hpp>
#include <halostep/solvers/solvation/detail/point_values.hpp>
#include <halostep/solvers/solvation/detail/validation.hpp>

namespace halostep::solvation {
namespace {

/// A little under the peak of a run, to refuse a grid before any work is done on it. The two
/// solvers check their own needs again.
constexpr double bytes_per_node = 100;

/// The same split as the obstacle solver's. The halos are exchanged only once.
HaloSetup split_grid(const Communicator& comm, const Device& device, const Problem& problem,
                     const Options& options) {
  const Grid& grid = problem.grid;
  const Decomposition blocks = comm.collective_try([&] {
    validate(problem);
    return Decomposition::balanced(grid.shape, grid.nodes().grown(-1), comm.size(),
                                   options.process_grid);
  });
  const Block block(blocks, comm.rank(), Medium::halo);
  require_memory(comm, device, bytes_per_node * static_cast<double>(block.stored.size()),
                 "a " + shape_text(grid.shape) + " grid");
  return {comm, device, blocks, Medium::halo, sizeof(double), HaloRoute::pinned};
}

/// Measures positions from the grid's corner, so that rounding does not depend on where the
/// molecule is. A coordinate that differs from a node's only by rounding becomes the node's, so
/// that the sums can tell that an atom lies on a node.
Problem moved_to_origin(Problem problem) {
  constexpr double rounding = 1e-7;  // of a cell
  Grid& grid = problem.grid;
  const Vector3 corner = std::exchange(grid.first, {});
  grid.last = grid.last - corner;
  const auto move = [&](Vector3& point) {
    point = point - corner;
    for (int axis = 0; axis < 3; ++axis) {
      const double cells = point[axis] / grid.spacing(axis);
      const double index = std::rint(cells);
      if (std::abs(cells - index) < rounding && index >= 0 && index < grid.shape[axis])
        point[axis] = grid.coordinate(axis, static_cast<int>(index));
    }
  };
  for (Atom& atom : problem.atoms) move(atom.position);
  std::ranges::for_each(problem.points, move);
  return problem;
}

std::vector<Vector3> joined(std::vector<Vector3> first, const std::vector<Vector3>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// All that is found with the surface, which is not needed afterwards.
struct Geometry {
  Medium medium;
  OwnCharges charges;
  WantedPoints points;

  Geometry(const HaloSetup& setup, Problem& problem)
      : Geometry(setup, problem, setup.comm.collective_try([&] {
          const Box owned = setup.blocks.owned(setup.comm.rank());
          return Surface(setup.device, problem, Medium::region_of(problem.grid, owned));
        })) {}

 private:
  Geometry(const HaloSetup& setup, Problem& problem, const Surface& surface)
      : medium(setup, problem, surface.view()),
        charges(setup.comm.collective_try(
            [&] { return OwnCharges(setup.device, problem, medium.view(), surface.view()); })),
        points(setup, medium.view(), surface.view(), std::move(problem.points)) {}
};

}  // namespace

class Solver::Run {
 public:
  Run(const Communicator& comm, const Device& device, const Problem& problem,
      const Options& options, const Stopwatch& set_up)
      : sum_options_(comm.collective_try([&] { return checked_sum_options(options); })),
        tolerance_(options.tolerance),
        setup_(split_grid(comm, device, problem, options)),
        problem_(moved_to_origin(problem)),
        geometry_(setup_, problem_),
        shallowest_(comm.min(geometry_.charges.shallowest())) {
    // A depth that reaches the margin may differ from it by rounding.
    if (shallowest_.depth < 0.99 * Surface::margin_for(problem_.grid))
      result_.shallow_atom = shallowest_.atom;
    result_.precision = sum_options_.precision;
    result_.process_grid = setup_.blocks.process_grid();
    result_.points_beyond_grid = comm.sum(std::ssize(geometry_.points.beyond_grid()));
    result_.seconds = set_up.seconds();
  }

  void advance() {
    if (result_.finished) return;
    const Stopwatch clock;
    if (stage_ == Stage::coulomb_sum) {
      sum_coulomb();
    } else if (stage_ == Stage::screened_sum) {
      sum_screened();
    } else {
      iterate();
    }
    result_.seconds += clock.seconds();
    if (result_.finished) result_.seconds = comm().max(result_.seconds);
  }

  [[nodiscard]] const Result& result() const { return result_; }
  [[nodiscard]] const Box& owned() const { return medium().view().owned; }
  [[nodiscard]] std::span<const PointValues> point_values() const { return point_values_; }

  template <class T>
  [[nodiscard]] BoxReader<T> reader(void (Potential::*write)(const Box&, T*) const,
                                    int components) const {
    return DeviceReader<T>{device(), [=, this](const Box& box, std::span<T> to) {
                             require(result_.finished, "the potential is not finished yet");
                             require_readable_box(box, owned(), components, to.size());
                             ((*potential_).*write)(box, to.data());
                           }};
  }

 private:
  enum class Stage : std::uint8_t { coulomb_sum, screened_sum, multigrid };

  [[nodiscard]] const Communicator& comm() const { return setup_.comm; }
  [[nodiscard]] const Device& device() const { return setup_.device; }
  [[nodiscard]] const Medium& medium() const { return geometry_.medium; }

  void sum_coulomb() {
    if (!sum_) {
      // No target on a link may come near a charge, however coarse the grid is.
      const double max_offset = shallowest_.depth / 2;
      sum_ = std::make_unique<ChargeSum>(
          ChargeSum::coulomb(comm(), device(), problem_, sum_options_, comm().collective_try([&] {
            return joined(medium().positions(max_offset), geometry_.points.in_solute());
          })));
    }
    if (advance_sum(coulomb_)) stage_ = Stage::screened_sum;
  }

  void sum_screened() {
    if (!sum_) {
      sum_ = std::make_unique<ChargeSum>(ChargeSum::screened(
          comm(), device(), problem_, sum_options_,
          joined(face_positions(problem_.grid, owned()), geometry_.points.beyond_grid()),
          shallowest_.depth));
    }
    if (advance_sum(screened_)) stage_ = Stage::multigrid;
  }

  /// Returns true, and keeps the values, once the sum has finished.
  bool advance_sum(TargetValues& values) {
    sum_->advance();
    if (!sum_->result().finished) return false;
    values = sum_->values();
    sums_converged_ = sums_converged_ && sum_->result().converged;
    result_.sum_error = std::max(result_.sum_error, sum_->result().relative_error_estimate);
    sum_.reset();
    return true;
  }

  /// The obstacle solver would go on to estimate its error, which takes several cycles and is far
  /// below that of the grid. So it gets no tolerance, and is left once its residual is small. With
  /// no contact set to find, its start from the coarse levels would cost four cycles and save one.
  void iterate() {
    if (!multigrid_) {
      obstacle::Problem equations = equations_of(device(), problem_, medium(), coulomb_);
      equations.boundary =
          face_reader(device(), problem_.grid, owned(), screened_.potentials.data());
      multigrid_ = std::make_unique<obstacle::Solver>(
          comm().handle(), device(), equations,
          obstacle::Options{
              .tolerance = 0, .process_grid = result_.process_grid, .keep_initial = true});
      return;
    }
    multigrid_->advance();
    const obstacle::Result& so_far = multigrid_->result();
    result_.iterations = so_far.iterations;
    result_.residual = so_far.history.back().residual;
    if (result_.residual <= tolerance_ || multigrid_->finished()) finish();
  }

  void finish() {
    potential_ = std::make_unique<Potential>(setup_, medium(), coulomb_, multigrid_->solution());
    multigrid_.reset();
    result_.solvation_energy =
        electrolyte::kilojoules_per_mole *
        comm().sum(comm().collective_try([&] { return geometry_.charges.energy(*potential_); }));
    result_.ion_surface_potential = potential_->on_ion_surface();
    point_values_ = geometry_.points.values(*potential_, coulomb_, screened_);
    result_.converged = sums_converged_ && result_.residual <= tolerance_;
    result_.finished = true;
  }

  field::Options sum_options_;
  double tolerance_;
  HaloSetup setup_;
  Problem problem_;  ///< moved to the origin, and without its points
  Geometry geometry_;
  ChargeDepth shallowest_;  ///< of all ranks
  Stage stage_ = Stage::coulomb_sum;
  std::unique_ptr<ChargeSum> sum_;  ///< the one under way
  bool sums_converged_ = true;
  TargetValues coulomb_;
  TargetValues screened_;
  std::unique_ptr<obstacle::Solver> multigrid_;
  std::unique_ptr<Potential> potential_;
  std::vector<PointValues> point_values_;
  Result result_;
};

Solver::Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
               const Options& options) {
  const Stopwatch set_up;
  run_ = std::make_unique<Run>(Communicator(communicator), device, problem, options, set_up);
}
Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::advance() { run_->advance(); }
const Result& Solver::result() const { return run_->result(); }
Box Solver::owned() const { return run_->owned(); }

BoxReader<double> Solver::potential() const { return run_->reader(&Potential::write_potential, 1); }
BoxReader<double> Solver::field() const { return run_->reader(&Potential::write_field, 3); }
BoxReader<std::int8_t> Solver::solute() const { return run_->reader(&Potential::write_solute, 1); }
std::span<const PointValues> Solver::point_values() const { return run_->point_values(); }

}  // namespace halostep::solvation
