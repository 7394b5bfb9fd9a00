#include <halostep/solvers/obstacle/detail/multigrid/axis.hpp>

#include <numeric>

namespace halostep::obstacle::multigrid {

Axis::Axis(const Problem& problem, int axis)
    : nodes_(problem.grid.shape[axis]),
      given_{unknowns_of(problem).lower[axis] > 0, unknowns_of(problem).upper[axis] < size()},
      spacing_(problem.grid.spacing(axis)),
      diffusion_(problem.diffusion),
      speed_(problem.convection[axis]) {
  std::iota(nodes_.begin(), nodes_.end(), 0);
}

int Axis::cell(int index) const {
  return index < 0 || index + 1 >= size() ? 0 : nodes_[index + 1] - nodes_[index];
}

double Axis::mean_spacing() const { return spacing_ * nodes_.back() / std::max(size() - 1, 1); }

double Axis::cell_peclet() const { return std::abs(speed_) * mean_spacing() / diffusion_; }

Coupling Axis::coupling(int index) const {
  if (size() == 1) return {0, 0};
  return couple(diffusion_, speed_, spacing_ * cell(std::max(index - 1, 0)),
                spacing_ * cell(std::min(index, size() - 2)));
}

double Axis::least_eigenvalue() const {
  const int ends = (given_[0] ? 1 : 0) + (given_[1] ? 1 : 0);
  return ends == 0 ? 0 : 2 * diffusion_ * std::pow(ends / (spacing_ * nodes_.back()), 2);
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
  Children result{{index_before(centre, size()), centre, index_after(centre, size())}, {}};
  double total = 0;
  for (int i = 0; i < 3; ++i) {
    const int index = centre + i - 1;
    if (index < 0 || index >= size()) continue;
    const auto [left, right, share] = parents(coarse, index);
    const double hat = (left == coarse_index ? 1 - share : 0) + (right == coarse_index ? share : 0);
    result.weights[i] = hat * std::max(cell(index - 1) + cell(index), 1);
    total += result.weights[i];
  }
  for (double& weight : result.weights) weight /= total;
  return result;
}

}  // namespace halostep::obstacle::multigrid
