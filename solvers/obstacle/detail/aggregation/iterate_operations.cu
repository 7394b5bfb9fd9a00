#include <functional>

#include <halostep/solvers/obstacle/detail/aggregation/iterate_operations.hpp>
#include <halostep/solvers/obstacle/detail/operator/stencil_loops.hpp>

namespace halostep::obstacle::aggregation {
namespace {

/// The bits of `was_held`.
constexpr std::uint8_t held_in_last_step = 1;
constexpr std::uint8_t put_back_in_this_step = 2;

struct Iterate {
  double* u;
  NodeBounds obstacles;
  double scale;

  [[nodiscard]] HALOSTEP_HOST_DEVICE double projected(double value, std::int64_t at) const {
    return project(value, obstacles.lower[at], obstacles.upper[at]);
  }
};

Iterate iterate_of(const IterateOperations& operations) {
  double* u = operations.fine_grid->current().view().data;
  return {u, {operations.fine_grid->obstacles(), u}, operations.scale};
}

/// The bytes are read only if some are set, since they would make the vectors of a CPU very long.
template <bool ReadsBytes>
struct Linearise {
  /// A row with a larger leak would overflow in single precision. One sweep solves it.
  static constexpr double max_leak = 1e25;

  Iterate iterate;
  LinkView matrix;
  const double* rhs;
  const std::uint8_t* kinds;
  const std::uint8_t* was_held;
  /// For the start. This share of the diagonal as a leak lets a pressed region fall towards its
  /// obstacle, where its matrix would otherwise be singular.
  double pressed_leak;
  double contact_sign;  ///< 1 to hold the contact, and 0 not to
  float* leak;
  float* residual;

  HALOSTEP_HOST_DEVICE void operator()(Index3 /*node*/, const Offsets& at) const {
    const std::int64_t i = at.centre;
    const LinkRow<double> a = matrix[i];
    const double value = iterate.u[i];
    const double defect = rhs[i] - a.times(value, at.around(iterate.u));
    const double extra =
        ReadsBytes && (kinds[i] & node_kind::pressed) != 0 ? pressed_leak * matrix.divisor(a) : 0;
    const double stored_leak = (a.leak + extra) * (1 / matrix.unit);
    // Each of these is positive if it holds the node.
    const double landing = ReadsBytes && (kinds[i] & node_kind::landing) != 0 ? 1 : 0;
    const double on_lower = value <= iterate.obstacles.lower[i] ? std::max(landing, -defect) : 0;
    const double on_upper = value >= iterate.obstacles.upper[i] ? std::max(landing, defect) : 0;
    const double by_contact = contact_sign * std::max(on_lower, on_upper);
    const double put_back = ReadsBytes && (was_held[i] & put_back_in_this_step) != 0 ? 1 : 0;
    const double alone = a.diagonal() + extra > 0 ? 0 : 1;
    const bool is_held =
        std::max(std::max(stored_leak - max_leak, put_back + alone), by_contact) > 0;
    leak[i] = is_held ? +fixed_leak<float> : static_cast<float>(stored_leak);
    residual[i] =
        static_cast<float>(is_held ? 0 : defect * (1 / matrix.unit) * (1 / iterate.scale));
  }
};

struct MeasureCorrection {
  Iterate iterate;
  const float* leak;
  const float* x;
  const std::uint8_t* was_held;

  HALOSTEP_HOST_DEVICE Totals<2, 3> operator()(Index3 /*node*/, const Offsets& at) const {
    const double step = iterate.scale * x[at.centre];
    const double value = iterate.u[at.centre];
    const double allowed = project(step, iterate.obstacles.lower[at.centre] - value,
                                   iterate.obstacles.upper[at.centre] - value);
    const double moved = leak[at.centre] == fixed_leak<float> ? 0 : allowed;
    const int change =
        (leak[at.centre] == fixed_leak<float> ? 1 : 0) ^ (was_held[at.centre] & held_in_last_step);
    // The sum shows a NaN, which the maxima would drop.
    return {{static_cast<double>(change), std::fabs(step), std::fabs(step), std::fabs(moved),
             std::fabs(step - moved)}};
  }
};

struct PutBack {
  Iterate iterate;
  const float* leak;
  const float* x;
  std::uint8_t* was_held;

  HALOSTEP_HOST_DEVICE Totals<1, 0> operator()(Index3 /*node*/, const Offsets& at) const {
    const std::int64_t i = at.centre;
    if (was_held[i] == 0 || leak[i] == fixed_leak<float>) return {};
    const double target = iterate.u[i] + iterate.scale * x[i];
    const double allowed = iterate.projected(target, i);
    if (allowed == target) return {};
    iterate.u[i] = allowed;
    was_held[i] |= put_back_in_this_step;
    return {{1}};
  }
};

struct ApplyCorrection {
  Iterate iterate;
  const float* leak;
  const float* x;
  std::uint8_t* was_held;

  HALOSTEP_HOST_DEVICE void operator()(Index3 /*node*/, const Offsets& at) const {
    const std::int64_t i = at.centre;
    const bool is_held = leak[i] == fixed_leak<float>;
    const double moved = iterate.projected(iterate.u[i] + iterate.scale * x[i], i);
    iterate.u[i] = is_held ? iterate.u[i] : moved;
    was_held[i] = is_held ? +held_in_last_step : 0;
  }
};

struct ClearUnknown {
  const double* leak;
  double* u;

  HALOSTEP_HOST_DEVICE void operator()(Index3 /*node*/, const Offsets& at) const {
    u[at.centre] = leak[at.centre] == fixed_leak<double> ? u[at.centre] : 0;
  }
};

struct SolvePinnedOnGrid {
  Iterate iterate;
  Layout layout;
  GridGraph graph;
  const float* residual;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const auto at = static_cast<int>(layout.offset(node));
    if (graph.group[at] >= 0 || graph.leak[at] == fixed_leak<float>) return;
    float leak = graph.leak[at];
    graph.for_each_link(at, [&](int other, float weight) {
      leak += graph.leak[other] == fixed_leak<float> ? weight : 0;
    });
    iterate.u[at] = iterate.projected(leak > 0 ? iterate.scale * residual[at] / leak : 0, at);
  }
};

struct TakeGroupsValueOnGrid {
  Iterate iterate;
  Layout layout;
  const int* group;
  const float *u, *lower, *upper;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    const std::int64_t at = layout.offset(node);
    const int own = group[at];
    if (own < 0) return;
    double value = iterate.scale * u[own];
    if (u[own] <= lower[own]) value = iterate.obstacles.lower[at];
    if (u[own] >= upper[own]) value = iterate.obstacles.upper[at];
    iterate.u[at] = iterate.projected(std::isfinite(value) ? value : 0, at);
  }
};

}  // namespace

void IterateOperations::linearise(bool hold_contact, bool has_put_back) const {
  // A single node in contact holds a region of N nodes with about 1/N of their diagonals.
  const double pressed_leak =
      (hold_contact ? 0 : 0.01) / static_cast<double>(fine_grid->block().shape.product());
  const std::uint8_t* kinds = system.kinds != nullptr ? system.kinds : was_held;
  static_assert(((held_in_last_step | put_back_in_this_step) &
                 (node_kind::pressed | node_kind::landing)) == 0);
  const auto run = [&](auto reads_bytes) {
    for_each_stencil(fine_grid->device(), fine_grid->layout(), fine_grid->owned_and_beside(),
                     Linearise<decltype(reads_bytes)::value>{
                         iterate_of(*this), system.matrix->view(), system.rhs, kinds, was_held,
                         pressed_leak, hold_contact ? 1.0 : 0, level->leak(), level->residual()});
  };
  if (has_put_back || system.closed_regions != nullptr) {
    run(std::true_type{});
  } else {
    run(std::false_type{});
  }
}

CorrectionSize IterateOperations::measure(const float* x) const {
  const auto [changes, sum, plain, projected, overshoot] =
      fine_grid->comm()
          .sum(reduce_stencils(fine_grid->device(), fine_grid->layout(),
                               fine_grid->owned_unknowns(),
                               MeasureCorrection{iterate_of(*this), level->leak(), x, was_held}))
          .values;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (std::isnan(sum)) return {infinity, infinity, 0};
  return {plain, projected, overshoot, changes};
}

bool IterateOperations::put_back(const float* x) const {
  const auto count =
      reduce_stencils(fine_grid->device(), fine_grid->layout(), fine_grid->owned_unknowns(),
                      PutBack{iterate_of(*this), level->leak(), x, was_held});
  return fine_grid->comm().sum(count).values[0] > 0;
}

void IterateOperations::apply(const float* x) const {
  for_each_stencil(fine_grid->device(), fine_grid->layout(), fine_grid->owned_unknowns(),
                   ApplyCorrection{iterate_of(*this), level->leak(), x, was_held});
}

void IterateOperations::clear_unknowns() const {
  for_each_stencil(fine_grid->device(), fine_grid->layout(), fine_grid->block().stored,
                   ClearUnknown{system.matrix->view().leak, fine_grid->current().view().data});
}

void IterateOperations::solve_pinned() const {
  for_each(fine_grid->device(), fine_grid->owned_unknowns(),
           SolvePinnedOnGrid{iterate_of(*this), fine_grid->layout(), level->transfer().graph,
                             level->residual()});
}

void IterateOperations::take_groups_values(const LevelProblem& coarse) const {
  for_each(
      fine_grid->device(), fine_grid->owned_unknowns(),
      TakeGroupsValueOnGrid{iterate_of(*this), fine_grid->layout(), level->transfer().graph.group,
                            coarse.u, coarse.lower, coarse.upper});
}

}  // namespace halostep::obstacle::aggregation
