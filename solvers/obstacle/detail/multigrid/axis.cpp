#include <halostep/solvers/obstacle/detail/multigrid/axis.hpp>

#include <numbers>
#include <numeric>

namespace halostep::obstacle::multigrid {

Axis::Axis(const Problem& problem, int axis)
    : nodes_(problem.grid.shape[axis]),
      given_{unknowns_of(problem).lower[axis] > 0, unknowns_of(problem).upper[axis] < size()},
      spacing_(problem.grid.spacing(axis)),
      diffusion_(problem.diffusion),
      speed_(problem.convection[axis]) {
  std::iota(nodes_.begin(), nodes_.end(), 0);
  const Coupling inner = couple(diffusion_, speed_, spacing_);
  couplings_.assign(size(), inner);
  couplings_.front() = {0, inner.before + inner.after};
  couplings_.back() = {size() > 1 ? inner.before + inner.after : 0, 0};
}

int Axis::cell(int index) const {
  return index < 0 || index + 1 >= size() ? 0 : nodes_[index + 1] - nodes_[index];
}

double Axis::mean_spacing() const { return spacing_ * nodes_.back() / std::max(size() - 1, 1); }

double Axis::cell_peclet() const { return std::abs(speed_) * mean_spacing() / diffusion_; }

double Axis::least_eigenvalue() const {
  const int ends = (given_[0] ? 1 : 0) + (given_[1] ? 1 : 0);
  if (ends == 0) return 0;
  return diffusion_ *
         std::pow(2 * std::sin(ends * std::numbers::pi / 4 / (size() - 1)) / mean_spacing(), 2);
}

Coupling Axis::multipliers(const Axis& coarse, int index) const {
  const auto eliminating = [&](int other, double tie) {
    if (other < 0 || other == size() || std::ranges::binary_search(coarse.nodes_, nodes_[other]))
      return 0.0;
    return tie > 0 ? tie / (couplings_[other].before + couplings_[other].after) : 0;
  };
  return {eliminating(index - 1, couplings_[index].before),
          eliminating(index + 1, couplings_[index].after)};
}

Axis Axis::coarsened() const {
  // Of an odd number of cells, the longest that can stays whole. Were it always the last, that
  // could become so short that a sweep would not smooth beside it.
  int single = -1;
  for (int index = 0; size() % 2 == 0 && index < size(); index += 2) {
    if (cell(index) >= cell(single)) single = index;
  }
  Axis coarse = *this;
  coarse.nodes_.clear();
  for (int index = 0; index < size(); index += index == single ? 1 : 2)
    coarse.nodes_.push_back(nodes_[index]);
  // Between two zero-flux faces, what is left is the mean.
  if (size() == 2) coarse.nodes_.pop_back();

  coarse.couplings_.resize(coarse.size());
  for (int i = 0; i < coarse.size(); ++i) {
    const auto [nodes, weights] = children(coarse, i);
    const Coupling own = couplings_[nodes[1]];
    coarse.couplings_[i] = {
        weights[0] > 0 ? weights[0] * couplings_[nodes[0]].before : weights[1] * own.before,
        weights[2] > 0 ? weights[2] * couplings_[nodes[2]].after : weights[1] * own.after};
  }
  return coarse;
}

int Axis::first_from(const Axis& fine, int index) const {
  if (index == fine.size()) return size();
  return static_cast<int>(std::ranges::lower_bound(nodes_, fine.nodes_[index]) - nodes_.begin());
}

Parents Axis::parents(const Axis& coarse, int index) const {
  const int right = std::min(coarse.first_from(*this, index), coarse.size() - 1);
  if (coarse.nodes_[right] <= nodes_[index]) return {right, right, 0};
  return {right - 1, right, 1.0 * cell(index - 1) / coarse.cell(right - 1)};
}

Children Axis::children(const Axis& coarse, int coarse_index) const {
  const int centre = first_from(coarse, coarse_index);
  const auto [before, after] = multipliers(coarse, centre);
  const double total = before + 1 + after;
  return {{index_before(centre, size()), centre, index_after(centre, size())},
          {before / total, 1 / total, after / total}};
}

}  // namespace halostep::obstacle::multigrid
