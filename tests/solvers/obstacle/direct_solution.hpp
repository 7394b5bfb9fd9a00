#pragma once
// The exact solution of a small steady problem as docs/obstacle.md states it. It shares no code
// with the solver: an active-set method, with banded elimination in extended precision.

#include <map>
#include <numeric>

#include "solvers/obstacle/reference.hpp"

namespace halostep::test {

class DirectSolution {
 public:
  using Real = long double;
  enum class State : std::uint8_t { given, free, on_lower, on_upper };
  /// The equation is reaction u_i + sum over j of links[j] (u_i - u_j) = source.
  struct Row {
    Real source, lower, upper, value;
    State state;
    std::map<int, Real> links;
    Real reaction = 0;
  };

  /// One row for each node of the box, in the order of storage. Each is `given` or `free`.
  DirectSolution(const Box& box, std::vector<Row> rows) : u_(box), rows_(std::move(rows)) {
    find_contact();
  }

  explicit DirectSolution(const obstacle::Problem& problem) : u_(Reference(problem).u()) {
    const Reference reference(problem);
    const auto index = [&](Index3 node) { return static_cast<int>(&u_[node] - u_.values.data()); };
    each_node(u_.box, [&](Index3 node) {
      rows_.push_back({reference.source()[node],
                       reference.lower()[node],
                       reference.upper()[node],
                       u_[node],
                       State::given,
                       {},
                       problem.reaction});
      if (!reference.unknowns().contains(node)) return;
      rows_.back().state = State::free;
      for (const auto& [other, coupling] : reference.links(node))
        rows_.back().links[index(other)] += coupling;
    });
    find_contact();
  }

  [[nodiscard]] double operator[](int row) const { return static_cast<double>(rows_[row].value); }
  [[nodiscard]] double error_of(const Field<>& u) const {
    Real error = 0;
    for (std::size_t i = 0; i < rows_.size(); ++i)
      error = std::max(error, std::abs(u.values[i] - rows_[i].value));
    return static_cast<double>(error);
  }
  [[nodiscard]] double size() const { return error_of(Field<>(u_.box, 0.0)); }

 private:
  /// Policy iteration, nested for two obstacles.
  void find_contact() {
    for (int i = 0; i < std::ssize(rows_); ++i) {
      Row& row = rows_[i];
      if (row.state == State::free && std::isfinite(row.lower)) row.state = State::on_lower;
      for (const auto& [other, link] : row.links) band_ = std::max(band_, std::abs(other - i));
    }
    do {  // NOLINT(cppcoreguidelines-avoid-do-while)
      solve();
      while (update(State::on_lower)) solve();
    } while (update(State::on_upper));
  }

  /// Moves nodes onto one obstacle or off it, and says whether any has moved.
  bool update(State contact) {
    constexpr Real rounding = 1e-18;
    const Real side = contact == State::on_lower ? 1 : -1;
    bool has_moved = false;
    for (Row& row : rows_) {
      Real force = row.source - row.reaction * row.value;
      for (const auto& [other, link] : row.links) force -= link * (row.value - rows_[other].value);
      const Real gap = side * (row.value - (side > 0 ? row.lower : row.upper));
      const bool lands = row.state == State::free && gap < -rounding;
      if (!lands && (row.state != contact || side * force <= 0)) continue;
      row.state = lands ? contact : State::free;
      has_moved = true;
    }
    return has_moved;
  }

  /// Each row keeps its sum in place of its diagonal, so that no digits cancel (Grassmann, Taksar
  /// and Heyman 1985).
  void solve() {
    const int count = static_cast<int>(rows_.size());
    std::vector<Real> links(rows_.size() * (2 * band_ + 1));
    const auto link = [&](int i, int j) -> Real& { return links[i * 2 * band_ + j + band_]; };
    std::vector<Real> sums(count, 1);
    std::vector<Real> pivots(count);
    for (int i = 0; i < count; ++i) {
      Row& row = rows_[i];
      if (row.state == State::on_lower) row.value = row.lower;
      if (row.state == State::on_upper) row.value = row.upper;
      if (row.state != State::free) continue;
      row.value = row.source;
      sums[i] = row.reaction;
      for (const auto& [other, coupling] : row.links) link(i, other) = coupling;
    }
    for (int k = 0; k < count; ++k) {
      const int end = std::min(count, k + band_ + 1);
      pivots[k] = std::accumulate(&link(k, k) + 1, &link(k, k) + (end - k), sums[k]);
      for (int i = k + 1; i < end; ++i) {
        const Real factor = link(i, k) / pivots[k];
        if (factor == 0) continue;
        for (int j = k + 1; j < end; ++j) link(i, j) += factor * link(k, j);
        sums[i] += factor * sums[k];
        rows_[i].value += factor * rows_[k].value;
      }
    }
    for (int k = count - 1; k >= 0; --k) {
      for (int j = k + 1; j < std::min(count, k + band_ + 1); ++j)
        rows_[k].value += link(k, j) * rows_[j].value;
      rows_[k].value /= pivots[k];
    }
  }

  Field<> u_;
  std::vector<Row> rows_;
  int band_ = 0;
};

}  // namespace halostep::test
