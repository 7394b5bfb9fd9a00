#include <halostep/solvers/solvation/detail/point_values.hpp>

#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/solvation/detail/local_fit.hpp>
#include <halostep/solvers/solvation/detail/validation.hpp>

namespace halostep::solvation {
namespace {

bool is_within(const Grid& grid, const Vector3& point) {
  return Bounds{grid.first, grid.last}.squared_distance({point, point}) == 0;
}

/// A point beyond the grid stays where it is.
int owner_of(const HaloSetup& setup, const Grid& grid, const Vector3& point) {
  if (!is_within(grid, point)) return setup.comm.rank();
  const Index3 node = nearest_node(grid, point);
  Index3 block;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<int>& cuts = setup.blocks.cuts(axis);
    block[axis] = static_cast<int>(std::ranges::upper_bound(cuts, node[axis]) - cuts.begin()) - 1;
  }
  return setup.blocks.rank_at(block);
}

/// The potential is continuous, so a point whose own side has no nodes nearby takes the other's.
bool takes_solute_nodes(const PointSide& side) { return side.is_solute() == side.is_resolved; }

/// The last values of a sum, on the host.
std::vector<PointValues> last_of(const Device& device, const TargetValues& sum, std::size_t count) {
  const std::vector<double> potentials = to_host(device, sum.potentials.span().last(count));
  const std::vector<Vector3> fields = to_host(device, sum.fields.span().last(count));
  std::vector<PointValues> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = {potentials[i], fields[i]};
  return values;
}

}  // namespace

WantedPoints::WantedPoints(const HaloSetup& setup, const MediumView& medium,
                           const SurfaceView& surface, std::vector<Vector3> points)
    : comm_(setup.comm),
      device_(setup.device),
      plan_(comm_, std::ssize(points),
            [&](std::int64_t i) { return owner_of(setup, medium.grid, points[i]); }) {
  points = plan_.forward(std::move(points));
  comm_.collective_try([&] {
    for (const Vector3& point : points) {
      is_beyond_.push_back(!is_within(medium.grid, point));
      (is_beyond_.back() ? beyond_ : within_).push_back(point);
    }
    sides_ = sides_of(device_, medium, surface, within_);
  });
}

std::vector<Vector3> WantedPoints::in_solute() const {
  std::vector<Vector3> points;
  for (std::size_t i = 0; i < within_.size(); ++i) {
    if (takes_solute_nodes(sides_[i])) points.push_back(within_[i]);
  }
  return points;
}

std::vector<PointValues> WantedPoints::values(const Potential& potential,
                                              const TargetValues& coulomb,
                                              const TargetValues& screened) const {
  return plan_.backward(comm_.collective_try([&] {
    std::vector<PointValues> fitted(within_.size());
    for (std::size_t i = 0; i < fitted.size(); ++i)
      fitted[i].is_solute = takes_solute_nodes(sides_[i]);
    fitted = potential.fit(within_, fitted);
    const std::vector<PointValues> direct =
        last_of(device_, coulomb, std::ranges::count_if(sides_, takes_solute_nodes));
    for (std::size_t i = 0, next = 0; i < fitted.size(); ++i) {
      const PointValues term = fitted[i].is_solute ? direct[next++] : PointValues{};
      fitted[i] = {fitted[i].potential + term.potential, fitted[i].field + term.field,
                   sides_[i].is_solute()};
    }

    const std::vector<PointValues> far = last_of(device_, screened, beyond_.size());
    auto next_far = far.begin();
    auto next_fitted = fitted.cbegin();
    std::vector<PointValues> all;
    all.reserve(is_beyond_.size());
    for (const bool is_beyond : is_beyond_) all.push_back(is_beyond ? *next_far++ : *next_fitted++);
    return all;
  }));
}

OwnCharges::OwnCharges(const Device& device, const Problem& problem, const MediumView& medium,
                       const SurfaceView& surface) {
  std::vector<std::int64_t> indices;
  for (std::int64_t index = 0; index < std::ssize(problem.atoms); ++index) {
    const Atom& atom = problem.atoms[index];
    if (atom.charge == 0 || !medium.owned.contains(nearest_node(medium.grid, atom.position)))
      continue;
    indices.push_back(index);
    positions_.push_back(atom.position);
    charges_.push_back(atom.charge);
  }
  const std::vector<PointSide> sides = sides_of(device, medium, surface, positions_);
  for (std::size_t i = 0; i < sides.size(); ++i) {
    shallowest_ = std::min(shallowest_, {sides[i].depth, indices[i]});
    if (sides[i].is_solute() && sides[i].is_resolved) continue;
    refuse_atom(problem, indices[i],
                sides[i].is_solute()
                    ? "has no node of the grid within the molecule near it; use a finer spacing"
                    : "has a charge but no radius, and lies in the solvent, where its solvation "
                      "energy is infinite; give it a radius");
  }
}

double OwnCharges::energy(const Potential& potential) const {
  const std::vector<PointValues> reaction =
      potential.fit(positions_, std::vector(positions_.size(), PointValues{.is_solute = true}));
  double sum = 0;
  for (std::size_t i = 0; i < charges_.size(); ++i) sum += charges_[i] * reaction[i].potential;
  return sum / 2;
}

}  // namespace halostep::solvation
