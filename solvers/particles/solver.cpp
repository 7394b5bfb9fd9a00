#include <halostep/solvers/particles/solver.hpp>

#include <halostep/comm/detail/memory_check.hpp>
#include <halostep/core/detail/boxes.hpp>
#include <halostep/core/detail/require.hpp>
#include <halostep/core/detail/stopwatch.hpp>
#include <halostep/core/detail/vectors.hpp>
#include <halostep/solvers/particles/detail/swarm.hpp>
#include <halostep/solvers/particles/detail/validation.hpp>

namespace halostep::particles {
namespace {

constexpr int most_paths = 100;
constexpr std::int64_t most_path_intervals = 2000;
constexpr std::int64_t most_measurements = 500;
/// A measurement costs nearly as much as a step.
constexpr std::int64_t fewest_steps_a_measurement = 10;

Decomposition share_particles(const Communicator& ranks, const Device& device,
                              const Problem& problem) {
  ranks.agree([&] { validate(problem); });
  Decomposition blocks =
      Decomposition::of_list(static_cast<int>(problem.positions.size()), ranks.size());
  constexpr double bytes_each = 5 * sizeof(Body) + 2 * sizeof(Vector3);
  require_memory(ranks, device, bytes_each * MutualForces::block_capacity(blocks),
                 fmt::format("a list of {} particles", problem.positions.size()));
  return blocks;
}

/// The largest change of a quantity, relative to the largest size that it has been made of.
class Drift {
 public:
  double note(double change, double size) {
    change_ = std::isnan(change) ? change : std::max(change_, change);
    size_ = std::max(size_, size);
    return change_ == 0 ? 0 : change_ / size_;
  }

 private:
  double change_ = 0;
  double size_ = 0;
};

}  // namespace

class Solver::Run {
 public:
  Run(const Communicator& ranks, const Device& device, const Problem& problem,
      const Options& options)
      : ranks_(ranks),
        device_(device),
        blocks_(share_particles(ranks, device, problem)),
        steps_(problem.steps),
        dt_(problem.dt),
        start_time_(problem.start_time),
        measure_every_(std::max(fewest_steps_a_measurement, (steps_ - 1) / most_measurements + 1)),
        record_every_((steps_ - 1) / most_path_intervals + 1),
        path_stride_(divide_up(blocks_.shape().x, most_paths)),
        path_count_(divide_up(blocks_.shape().x, path_stride_)),
        swarm_(ranks.agree([&] {
          return Swarm(device, problem, blocks_.owned(ranks.rank()),
                       MutualForces::block_capacity(blocks_));
        })),
        forces_(ranks, device, problem, options, blocks_),
        paths_(ranks.agree(
            [&] { return Buffer<Vector3>(device, (steps_ / record_every_ + 2) * path_count_); })) {
    result_.time = start_time_;
    observe();
  }

  /// Drift, kick, drift: symplectic without a magnetic field, and exact in the radius of a
  /// gyration.
  void advance() {
    if (result_.finished) return;
    const Stopwatch clock;
    swarm_.drift(dt_ / 2);
    swarm_.kick(dt_, forces_.sum(Quantity::acceleration, swarm_.bodies()));
    swarm_.drift(dt_ / 2);
    result_.time = start_time_ + static_cast<double>(++result_.steps) * dt_;
    device_.synchronize();
    observe();
    result_.seconds += clock.seconds();
    if (result_.finished) result_.seconds = ranks_.max(result_.seconds);
  }

  [[nodiscard]] const Result& result() const { return result_; }
  [[nodiscard]] const Swarm& swarm() const { return swarm_; }

 private:
  void observe() {
    if (result_.steps % measure_every_ == 0 || result_.steps == steps_) measure();
    result_.finished = result_.diverged || result_.steps == steps_;
    if (result_.steps % record_every_ == 0 || result_.finished) {
      swarm_.record(path_stride_, paths_.data() + result_.paths.times.size() * path_count_);
      result_.paths.times.push_back(result_.time);
    }
    if (result_.finished) gather_paths();
  }

  void measure() {
    Moments all = swarm_.moments(forces_.sum(Quantity::potential, swarm_.bodies()));
    ranks_.sum_in_place({reinterpret_cast<double*>(&all), sizeof all / sizeof(double)});
    const Totals now{result_.time, all.kinetic, all.mutual + all.external, all.momentum};
    result_.history.push_back(now);
    const Totals& first = result_.history.front();
    const double gained = (now.kinetic_energy - first.kinetic_energy) +
                          (now.potential_energy - first.potential_energy);
    result_.energy_drift =
        energy_.note(std::abs(gained), all.kinetic + std::abs(all.mutual) + std::abs(all.external));
    result_.momentum_drift = momentum_.note(length(now.momentum - first.momentum), all.motion);
    result_.diverged = !std::isfinite(gained);
  }

  void gather_paths() {
    Paths& paths = result_.paths;
    for (int i = 0; i < path_count_; ++i) paths.particles.push_back(std::int64_t{i} * path_stride_);
    paths.positions.resize(paths.times.size() * path_count_);
    transfer(device_, paths_.data(), paths.positions.data(),
             paths.positions.size() * sizeof(Vector3));
    ranks_.sum_in_place({paths.positions.front().data(), 3 * paths.positions.size()});
  }

  Communicator ranks_;
  Device device_;
  Decomposition blocks_;
  std::int64_t steps_;
  double dt_;
  double start_time_;
  std::int64_t measure_every_;
  std::int64_t record_every_;
  int path_stride_;
  int path_count_;
  Swarm swarm_;
  MutualForces forces_;
  Buffer<Vector3> paths_;  ///< zero for the particles of other ranks
  Drift energy_;
  Drift momentum_;
  Result result_;
};

Solver::Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
               const Options& options)
    : run_(std::make_unique<Run>(Communicator(communicator), device, problem, options)) {}
Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::advance() { run_->advance(); }
const Result& Solver::result() const { return run_->result(); }
Box Solver::owned() const { return run_->swarm().owned(); }

BoxReader<double> Solver::positions() const {
  return [swarm = &run_->swarm()](const Box& box, std::span<double> to) {
    require_readable_box(box, swarm->owned(), 3, to.size());
    swarm->read_positions(box, to);
  };
}

BoxReader<double> Solver::velocities() const {
  return [swarm = &run_->swarm()](const Box& box, std::span<double> to) {
    require_readable_box(box, swarm->owned(), 3, to.size());
    swarm->read_velocities(box, to);
  };
}

}  // namespace halostep::particles
