#pragma once

#include <optional>

#include <halostep/comm/detail/halo/halo_exchange.hpp>
#include <halostep/solvers/option/detail/payoff/payoff_grid.hpp>
#include <halostep/solvers/option/detail/stepping/step.hpp>

namespace halostep::option {

/// The peaks of the payoff on the device. Finding them is slow, so the last are kept for the other
/// valuations on the same lattice.
struct KnownPeaks {
  double spacing = 0;
  Vector3 middle_prices{};
  Buffer<PeakNode> nodes;
  Buffer<PeakLink> links;
};

/// What all the valuations of a contract share. It must outlive them.
struct Setup {
  BlackScholesTransform model;
  PayoffProgram payoff;
  Device device;
  /// The ranks that share each grid. Without them, this process holds it all and makes no MPI call.
  std::optional<Communicator> comm;
  HaloRoute route;
  mutable KnownPeaks peaks{};
};

/// The values and the payoff today at the nodes of a box around the spot.
struct Neighbourhood {
  Box box;
  std::vector<double> values;
  std::vector<double> payoffs;
  std::vector<double> labels;  ///< of the payoff's branches
};

/// An option's value on one lattice, as it is stepped back in time. All that changes it is
/// collective.
class ValueGrid {
 public:
  /// The value is 0, as it is after maturity.
  ValueGrid(const Setup& setup, const Lattice& lattice, double time);

  /// This rank's part of a lattice, and the memory that a grid takes for it.
  static Block block_of(const Setup& setup, const Lattice& lattice);
  static double bytes(const Setup& setup, const Lattice& lattice);

  /// Takes the value from a wider lattice that has reached the same time.
  void zoom_from(ValueGrid& wider);
  /// Lets the holder choose between the value and the payoff, and averages the outcome if asked to.
  void exercise(bool averages);
  /// Moves a single asset's value from just after a cash dividend to just before it.
  void undo_dividend(double amount);
  /// Takes equal steps back to an earlier time. Several need a market that does not change.
  void step_back(double time, int steps, const Shift& shift);
  /// Makes `values` and `payoffs` those of the time that has been reached.
  void settle();

  [[nodiscard]] const Lattice& lattice() const { return lattice_; }
  [[nodiscard]] double time() const { return time_; }
  /// The prices of the assets at the lattice's middle node.
  [[nodiscard]] Vector3 middle_prices() const;
  /// Between the steps of an American option, these are its premium over the payoff.
  [[nodiscard]] View<const double> values() const { return values_.view(); }
  [[nodiscard]] View<const double> payoffs() const { return payoffs_.values().view(); }
  /// Between those steps, the cost of waiting, and the rule of the last step that it belongs to.
  [[nodiscard]] View<const double> costs() const { return costs_.view(); }
  [[nodiscard]] const SmoothPasting& pasting() const { return pasting_; }
  /// After `settle`, the nodes within this many cells of the middle, on every rank. Collective.
  [[nodiscard]] Neighbourhood around_middle(int cells) const;

 private:
  [[nodiscard]] Step step_with(const Stencil& stencil, View<double> from, View<double> to) const;
  [[nodiscard]] Stencil stencil_for(double from, double to, const Shift& shift) const;
  /// How many steps the halo allows, after exchanging it if that is none.
  int usable_layers();
  void sample_payoff();
  void find_peaks();
  void repeat(const Stencil& stencil, int steps);
  /// An American option's step to `time`, with its cost of waiting.
  void step_with_new_cost(const Stencil& stencil, double time, int steps);

  const Setup* setup_;
  Lattice lattice_;
  Block block_;
  double time_;
  bool is_cum_dividend_ = false;
  bool holds_premium_ = false;
  /// The variance, in cells squared, that averaging has added and that the next step leaves out.
  double smoothing_ = 0;
  SmoothPasting pasting_{step_variance};

  DistributedArray<double> values_;
  DistributedArray<double> spare_;
  DistributedArray<double> costs_;
  PayoffGrid payoffs_;
  std::optional<HaloExchange> halo_;
  int valid_layers_;  ///< of the halo of `values_`
};

}  // namespace halostep::option
