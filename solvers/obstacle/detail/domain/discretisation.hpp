#pragma once

#include <deque>

#include <halostep/solvers/obstacle/detail/domain/assembly.hpp>
#include <halostep/solvers/obstacle/detail/domain/domain.hpp>

namespace halostep::obstacle {

/// Turns a problem's coefficients, domain and conditions into a VaryingOperator and a load vector.
/// It keeps its samples of the data only if some of the data depends on time. Calls are collective.
class Discretisation {
 public:
  /// The arrays of doubles that it holds while it assembles, the load included.
  static int array_count(const Problem& problem);
  /// Whether it holds them for the whole run, and not only the load.
  static bool keeps_arrays(const Problem& problem);

  /// Finds the domain at `time`.
  Discretisation(const Problem& problem, DataLoader& loader, VaryingOperator& target, double time);

  /// Finds the domain at another time. Returns false if it cannot have changed.
  bool move_domain(double time);
  /// Sets the matrix and the load, as far as they have changed. Requires the domain and the
  /// iterate's values on the faces for that time.
  void assemble(double time, const Obstacles& obstacles);

  /// g, without the terms of earlier steps.
  [[nodiscard]] ArrayOrConstant load() const {
    return {target_->matrix().layout().view(load_.data())};
  }
  [[nodiscard]] bool has_outside() const { return has_outside_; }

 private:
  /// A flux condition on a side of the box, or on the wall.
  struct Condition {
    std::optional<int> side;
    Coefficient flux;
    Coefficient transfer;
  };

  /// What is needed only to assemble.
  struct Samples {
    Samples(const Problem& problem, DataLoader& loader, VaryingOperator& target, double time);

    Domain domain;
    std::deque<Coefficient> diffusion;  ///< the common one, and one for each axis that has its own
    std::array<Coefficient*, 3> axis_diffusion{};  ///< null on an axis that has a single node
    std::array<std::string, 3> diffusion_names;
    std::array<std::optional<Coefficient>, 3> convection;
    Coefficient reaction;
    Coefficient source;
    std::optional<Coefficient> wall_values;
    std::vector<Condition> conditions;
  };

  void find_domain(double time);
  [[nodiscard]] std::array<ArrayOrConstant, 3> diffusion_at(double time) const;
  Assembly sample(double time);
  AssemblyReport add_boundaries(const Assembly& assembly, double time, const Obstacles& obstacles);
  void exchange_links();
  /// Throws if a rank reports a fault. `surface` is the wall or the face that it belongs to.
  void check(const AssemblyReport& report, const std::string& surface, double time) const;

  DataLoader* loader_;
  VaryingOperator* target_;
  std::unique_ptr<Samples> samples_;
  Buffer<double> load_;
  double min_inverse_dt_;
  bool has_link_diffusion_;
  bool matrix_changes_;
  bool load_changes_;
  bool keeps_samples_;
  bool domain_changes_ = false;
  bool has_outside_ = false;
  std::optional<double> assembled_at_;
  AssemblyReport boundary_terms_;
};

}  // namespace halostep::obstacle
