// The constants here were fitted to runs of uniform, neutral, clustered and flat clouds on an H200
// and on x86 cores. The time is flat near each optimum, so they need not be exact.

#include <halostep/nbody/fmm/tuning.hpp>

#include <algorithm>

#include <halostep/nbody/fmm/far_field.hpp>

namespace halostep::nbody {
namespace {

/// From this relative error up, the rounding of expansions in single precision does not show.
constexpr double min_error_of_single_expansions = 1e-5;
/// Below this, the rounding of the images' large terms shows even beside pairs in single precision.
constexpr double min_error_of_single_images = 5e-6;

/// The multiplications of a translation: the products of its terms, and about six more for each
/// derivative.
double operations_in(int order, bool is_harmonic) {
  const auto terms = [&](int degree) {
    return is_harmonic ? 2 * degree + 1 : (degree + 1) * (degree + 2) / 2;
  };
  double operations = 6.0 * term_count(order);
  for (int n = 0; n <= order; ++n) {
    for (int m = 0; m <= order - n; ++m) operations += terms(n) * terms(m);
  }
  return operations;
}

/// How many of those take as long as one pair.
double operations_per_pair(bool is_gpu, const Tuning& tuning) {
  if (!is_gpu) return 7;
  return tuning.precision == Precision::float32 || tuning.order == min_order ? 12 : 3.4;
}

void choose_expansions(Tuning& tuning, bool is_gpu, const ScaledKernel& kernel, double error) {
  const bool obeys_laplace = kernel.form == KernelForm::coulomb ||
                             (kernel.form == KernelForm::dipole && kernel.squared_softening == 0);
  const int full = max_full_order(is_gpu, tuning.precision);
  const bool is_unrolled = is_gpu && tuning.precision == Precision::float32;
  const int highest = !is_unrolled ? max_order : obeys_laplace ? max_single_gpu_order : full;
  // Two more orders for each digit keep the opening angle near 0.6.
  const double wanted = std::round(-2 * std::log10(error) - 1);
  tuning.order = static_cast<int>(std::clamp<double>(wanted, min_order, highest));
  tuning.is_harmonic = obeys_laplace && tuning.order > full;
  tuning.full_order = is_unrolled ? std::min(tuning.order, full) : tuning.order;
  // Neglecting the softening then limits the opening angle about as much as the order does.
  constexpr double softening_margin = 24;
  if (tuning.is_harmonic)
    tuning.min_leaf_radius = std::sqrt(kernel.squared_softening / error) / softening_margin;
}

/// The near and the far field balance when a leaf's size goes as the root of a translation's cost.
/// Where targets are denser than sources, their leaves hold more, so that the radii are closer.
void choose_leaves(Tuning& tuning, double targets_per_source) {
  constexpr double least = 44;
  constexpr double max_ratio = 16;
  const double leaf = std::max(2.9 * std::sqrt(tuning.translation_cost), least);
  const double ratio = std::clamp(targets_per_source, 1 / max_ratio, max_ratio);
  tuning.source_leaf_size = static_cast<int>(leaf * std::pow(ratio, -0.33));
  tuning.target_leaf_size = static_cast<int>(leaf * std::pow(ratio, 0.58));
}

}  // namespace

Tuning Tuning::choose(const Communicator& comm, const Device& device, const ScaledKernel& kernel,
                      Precision pair_precision, double relative_error, double sources,
                      double targets) {
  const bool is_gpu = comm.max(device.is_gpu());
  // Terms that decay may leave the range of single precision.
  const bool may_be_single = relative_error >= min_error_of_single_expansions && kernel.decay == 0;
  Tuning tuning{.precision = may_be_single ? Precision::float32 : pair_precision};
  if (kernel.is_periodic() && relative_error < min_error_of_single_images)
    tuning.precision = Precision::float64;
  choose_expansions(tuning, is_gpu, kernel, relative_error);
  tuning.translation_cost = static_cast<int>(operations_in(tuning.order, tuning.is_harmonic) /
                                             operations_per_pair(is_gpu, tuning));
  choose_leaves(tuning, targets / std::max(sources, 1.0));

  constexpr int gpu_batch_size = 1 << 17;  // whose lists take about 700 MB
  constexpr int batch_size_per_thread = 512;
  tuning.batch_size = device.is_gpu() ? gpu_batch_size : batch_size_per_thread * device.threads();
  // A GPU waits for the host at each level of the trees, and a periodic box has thousands of
  // images.
  const double seconds = (is_gpu ? 2e-3 : 1e-4) + (kernel.is_periodic() ? 1e-2 : 0);
  tuning.fixed_cost = comm.max(seconds * pairs_per_second(device, pair_precision));
  return tuning;
}

Tuning Tuning::with_all_terms() const {
  Tuning tuning = *this;
  tuning.order = full_order;
  tuning.is_harmonic = false;
  return tuning;
}

double Tuning::cost(double sources, double targets) const {
  constexpr double per_source = 800;  // for the tree and the upward pass
  constexpr double per_target = 300;  // for the downward pass
  const double interactions = 540 * std::pow(translation_cost, 0.55) * std::sqrt(sources * targets);
  return fixed_cost + per_source * sources + per_target * targets + interactions;
}

Acceptance Tuning::acceptance(const ScaledKernel& kernel, const ErrorBudget& budget) const {
  const double threshold = precision == Precision::float32 ? kernel.coincidence_threshold<float>()
                                                           : kernel.coincidence_threshold<double>();
  return {.form = kernel.form,
          .order = order,
          .squared_softening = kernel.squared_softening,
          .decay = kernel.decay,
          .neglected_softening = is_harmonic ? kernel.squared_softening : 0,
          .min_squared_distance = 2 * threshold,
          .scalar_allowance = budget.scalar,
          .vector_allowance = budget.vector};
}

double pairs_per_second(const Device& device, Precision precision) {
  constexpr double on_gpu = 2e12;
  constexpr double on_thread = 3e9;
  constexpr double double_precision_rate = 0.4;
  return (device.is_gpu() ? on_gpu : on_thread * device.threads()) *
         (precision == Precision::float32 ? 1 : double_precision_rate);
}

}  // namespace halostep::nbody
