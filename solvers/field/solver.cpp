#include <halostep/solvers/field/solver.hpp>

#include <utility>

#include <halostep/comm/detail/grid/decomposition.hpp>
#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/device/stopwatch.hpp>
#include <halostep/core/detail/grid/device_reader.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/field/detail/error_sample.hpp>
#include <halostep/solvers/field/detail/setup/cost_model.hpp>
#include <halostep/solvers/field/detail/setup/validation.hpp>

namespace halostep::field {
namespace {

/// If the fast method misses the tolerance, `automatic` falls back on the direct method only when
/// that is estimated to take less than this. The user did not ask for a quadratic cost.
constexpr double max_fallback_seconds = 60;
/// The sample only estimates the error, so it must be below the tolerance by this factor.
constexpr double sample_margin = 2;
/// A repeated evaluation aims lower than the last error suggests by this factor, so that one
/// repetition usually suffices.
constexpr double retry_margin = 4;
/// If a repetition lowers the error by less than this factor, rounding is taken to dominate it.
constexpr double min_retry_gain = 2;

/// Divides the targets among the ranks. With fewer targets than ranks, some ranks have none.
Decomposition partition_targets(const Problem& problem, const Options& options, int rank_count) {
  const Box all{{}, target_shape(problem)};
  if (std::holds_alternative<Grid>(problem.targets))
    return Decomposition::balanced(all.upper, all, rank_count, options.process_grid);
  require(!options.process_grid, "a list of points takes no process grid");
  return Decomposition::of_list(all.upper.x, rank_count);
}

std::string job_name(const Problem& problem) {
  const Index3 shape = target_shape(problem);
  return std::holds_alternative<Grid>(problem.targets)
             ? "a " + shape_text(shape) + " grid"
             : fmt::format("a list of {} points", shape.x);
}

Targets own_targets(int threads, const Problem& problem, const Scaling& scaling, const Box& owned) {
  if (const auto* grid = std::get_if<Grid>(&problem.targets)) return {scaling, *grid, owned};
  const std::span points = std::get<std::vector<Vector3>>(problem.targets);
  return {threads, scaling, points.subspan(owned.lower.x, owned.size()), owned};
}

}  // namespace

/// Plans an evaluation, carries it out in batches of about a second, and measures its error on a
/// sample. If the fast method misses the tolerance, it is repeated at a higher order.
class Solver::Run {
 public:
  Run(Communicator comm, Device device, const Problem& problem, const Options& options)
      : comm_(std::move(comm)),
        device_(std::move(device)),
        options_(options),
        costs_(device_, options.precision),
        job_(job_name(problem)),
        scaling_(comm_.collective_try([&] {
          validate(problem);
          result_.tolerance = checked_tolerance(options);
          return Scaling(problem);
        })),
        targets_(take_targets(problem)),
        direct_pairs_(static_cast<double>(problem.positions.size()) * max_owned_),
        overhead_(comm_.max(
            costs_.fast_overhead(static_cast<double>(problem.positions.size()), max_owned_))),
        sources_(comm_.collective_try(
            [&] { return Sources(device_.threads(), problem, scaling_, may_be_fast()); })),
        sample_(comm_, device_, problem, scaling_, sources_, targets_.owned()),
        named_direct_(options.method == Method::direct),
        direct_is_affordable_(comm_.max(direct_pairs_ / costs_.pairs_per_second) <
                              max_fallback_seconds),
        target_error_(result_.tolerance) {
    start_evaluation();
    result_.seconds = set_up_.seconds();
  }

  void advance() {
    if (result_.finished) return;
    const Stopwatch clock;
    result_.fraction_done = static_cast<double>(++batches_done_) / batches_;
    evaluation_->advance_to(result_.fraction_done);
    if (result_.fraction_done == 1) check_error();
    result_.seconds += clock.seconds();
    if (result_.finished) result_.seconds = comm_.max(result_.seconds);
  }

  [[nodiscard]] const Result& result() const { return result_; }
  [[nodiscard]] const Box& owned() const { return targets_.owned(); }

  [[nodiscard]] BoxReader<double> reader(Range outputs) const {
    const auto write = [this, outputs](const Box& box, std::span<double> to) {
      require(result_.finished, "the field is not finished yet");
      require(outputs.first < output_count(scaling_.kernel.form),
              "the magnetic kernel has no scalar");
      require_readable_box(box, owned(), outputs.count, to.size());
      evaluation_->write(targets_, outputs,
                         outputs.count == 1 ? scaling_.scalar_unit : scaling_.vector_unit, box, to);
    };
    return DeviceReader<double>{device_, write};
  }

 private:
  Targets take_targets(const Problem& problem) {
    const Decomposition blocks =
        comm_.collective_try([&] { return partition_targets(problem, options_, comm_.size()); });
    const Box owned = blocks.owned(comm_.rank());
    result_.process_grid = blocks.process_grid();
    max_owned_ = static_cast<double>(comm_.max(owned.size()));
    require_memory(
        comm_, device_,
        static_cast<double>(owned.size()) * output_count(scaling_.kernel.form) * sizeof(double),
        job_);
    return comm_.collective_try(
        [&] { return own_targets(device_.threads(), problem, scaling_, owned); });
  }

  [[nodiscard]] bool may_be_fast() const {
    return options_.method == Method::fast ||
           (options_.method == Method::automatic && overhead_ < direct_pairs_);
  }

  /// Every rank chooses the same method, since the choice rests on maxima over the ranks.
  Plan choose_plan() {
    const ProfileRange range("field: plan");
    if (may_be_fast()) {
      const InterpolationOrder order =
          InterpolationOrder::for_error(scaling_.kernel.form, target_error_);
      const ErrorBudget budget = sample_.budget(target_error_);
      Plan fast = comm_.collective_try([&] {
        return Plan::fast(device_.threads(), scaling_.kernel, targets_, sources_, order, budget);
      });
      // The trees and lists are built by this point, so only half of the overhead still counts.
      if (options_.method == Method::fast ||
          comm_.max(fast.pairs()) + overhead_ / 2 < direct_pairs_) {
        result_.method = Method::fast;
        result_.degree = order.points - 1;
        return fast;
      }
    }
    result_.method = Method::direct;
    result_.degree = 0;
    return comm_.collective_try([&] { return Plan::direct(targets_, sources_); });
  }

  void start_evaluation() {
    evaluation_.reset();
    Plan plan = choose_plan();
    double pairs = plan.pairs();
    batches_ = std::max(std::ceil(comm_.max(pairs / costs_.pairs_per_second)), 1.0);
    batches_done_ = 0;
    comm_.sum_in_place({&pairs, 1});
    result_.pairs += pairs;
    require_memory(comm_, device_, Evaluation::bytes(scaling_.kernel.form, plan), job_);
    comm_.collective_try([&] {
      evaluation_ = std::make_unique<Evaluation>(device_, scaling_.kernel, options_.precision,
                                                 sources_, std::move(plan));
    });
  }

  /// Finishes the run, or starts another evaluation if that can still meet the tolerance.
  void check_error() {
    const double error = result_.relative_error_estimate = sample_.error_of(*evaluation_, targets_);
    const double wanted = result_.tolerance / sample_margin;
    const bool still_falling = error < std::exchange(last_error_, error) / min_retry_gain;
    if (result_.method == Method::fast && error > wanted && still_falling) {
      target_error_ *= wanted / error / retry_margin;
      return start_evaluation();
    }
    const bool missed = error > result_.tolerance;
    if (missed && result_.method == Method::fast && options_.method == Method::automatic &&
        direct_is_affordable_) {
      options_.method = Method::direct;
      return start_evaluation();
    }
    result_.finished = true;
    // The direct method in double precision is the reference itself, and a user who names the
    // direct method is promised no tolerance.
    const bool exempt = result_.method == Method::direct &&
                        (named_direct_ || options_.precision == Precision::float64);
    result_.converged = exempt ? std::isfinite(error) : !missed;
  }

  Stopwatch set_up_;
  Result result_;
  Communicator comm_;
  Device device_;
  Options options_;
  CostModel costs_;
  std::string job_;
  Scaling scaling_;
  double max_owned_ = 0;  ///< the most targets that any rank owns
  Targets targets_;
  double direct_pairs_;  ///< the cost of the direct method on the busiest rank
  double overhead_;      ///< the fast method's cost there besides its pairs
  Sources sources_;
  ErrorSample sample_;
  bool named_direct_;
  bool direct_is_affordable_;
  double target_error_;  ///< the relative error that the next plan aims for
  double last_error_ = Bounds::far;
  std::unique_ptr<Evaluation> evaluation_;
  double batches_ = 1;
  std::int64_t batches_done_ = 0;
};

Solver::Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
               const Options& options)
    : run_(std::make_unique<Run>(Communicator(communicator), device, problem, options)) {}
Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::advance() { run_->advance(); }
const Result& Solver::result() const { return run_->result(); }
Box Solver::owned() const { return run_->owned(); }

BoxReader<double> Solver::scalar() const { return run_->reader({scalar_output, 1}); }
BoxReader<double> Solver::vector() const { return run_->reader({0, 3}); }

}  // namespace halostep::field
