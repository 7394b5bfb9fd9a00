#include <halostep/solvers/option/detail/payoff/peaks.hpp>

#include <optional>

namespace halostep::option {
namespace {

struct Peak {
  double fraction;  ///< of the link
  double payoff;
};

class PeakSearch {
 public:
  PeakSearch(const PayoffProgram& program, const Lattice& lattice, const Vector3& middle_prices,
             const PayoffGrid& grid)
      : program_(program.instructions),
        lattice_(&lattice),
        middle_prices_(middle_prices),
        payoffs_(grid.values().view()),
        labels_(grid.labels().view()) {}

  /// Adds a node if the formula changes its branch nearby, and the node has a payoff or a link.
  void visit(Index3 node, Peaks& peaks) const {
    if (!straddles(labels_, node, lattice_->axes)) return;
    const auto first = static_cast<int>(peaks.links.size());
    const int neighbours = std::array{3, 9, 27}[lattice_->axes - 1];
    for (int i = 0; i < neighbours; ++i) {
      const Index3 link{i % 3 - 1, neighbours > 3 ? i / 3 % 3 - 1 : 0,
                        neighbours > 9 ? i / 9 - 1 : 0};
      if (labels_[node + link] == labels_[node]) continue;
      if (const std::optional<Peak> peak = peak_on(node, link))
        peaks.links.push_back(
            {link, peak->fraction, peak->payoff, payoffs_[node], payoffs_[node - link]});
    }
    const auto end = static_cast<int>(peaks.links.size());
    if (end > first || payoffs_[node] > 0) peaks.nodes.push_back({node, first, end});
  }

 private:
  /// An interval of a link is cut into 15 parts, and the search goes on in those where the branch
  /// changes. This places a peak to 1e-6 of a cell in six rounds.
  static constexpr int samples = 16;
  static constexpr double shortest_part = 1e-6;
  /// Each interval is this much wider at both ends, so that rounding cannot lose a change there.
  static constexpr double margin = 1e-9;
  /// A staircase can have any number of branches, so the search of a link ends after this many.
  static constexpr int max_intervals = 32;

  struct Interval {
    double from;
    double length;
  };

  /// The change of branch at which the payoff lies highest above its chord, if any lies above.
  [[nodiscard]] std::optional<Peak> peak_on(Index3 node, Index3 link) const {
    std::optional<Peak> highest;
    double height = 0;
    PayoffBatch<samples> batch{};
    std::vector<Interval> waiting{{-margin, 1 + 2 * margin}};
    for (int done = 0; done < max_intervals && !waiting.empty(); ++done) {
      const auto [from, length] = waiting.back();
      waiting.pop_back();
      const double part = length / (samples - 1);
      sample(node, link, from, part, batch);
      for (int i = 0; i + 1 < samples; ++i) {
        if (batch.branches[i] == batch.branches[i + 1]) continue;
        const Peak peak{from + (i + 0.5) * part, std::max(batch.payoffs[i], batch.payoffs[i + 1])};
        const double chord = std::lerp(payoffs_[node], payoffs_[node + link], peak.fraction);
        if (part > shortest_part) {
          waiting.push_back({from + i * part - margin, part + 2 * margin});
        } else if (peak.payoff - chord > height) {
          height = peak.payoff - chord;
          highest = peak;
        }
      }
    }
    return highest;
  }

  void sample(Index3 node, Index3 link, double from, double part,
              PayoffBatch<samples>& batch) const {
    Vector3 start{};
    Vector3 stride{};
    for (int axis = 0; axis < 3; ++axis) {
      start[axis] = node[axis] - lattice_->middle()[axis] + from * link[axis];
      stride[axis] = part * link[axis];
    }
    const Vector3 first = lattice_->growth(start);
    const Vector3 ratios = lattice_->growth(stride);
    for (int asset = 0; asset < lattice_->axes; ++asset) {
      std::array<double, samples>& prices = batch.prices[asset];
      prices[0] = middle_prices_[asset] * first[asset];
      for (int i = 1; i < samples; ++i) prices[i] = prices[i - 1] * ratios[asset];
    }
    batch.evaluate<true>(program_);
  }

  std::span<const Instruction> program_;
  const Lattice* lattice_;
  Vector3 middle_prices_;
  View<const double> payoffs_;
  View<const std::uint32_t> labels_;
};

}  // namespace

Peaks find_peaks(int threads, const PayoffProgram& program, const Lattice& lattice,
                 const Vector3& middle_prices, const PayoffGrid& payoffs) {
  const Box inner = inner_nodes(payoffs.values().block().stored, lattice.axes);
  if (inner.empty()) return {};
  const PeakSearch search(program, lattice, middle_prices, payoffs);
  std::vector<Peaks> planes(inner.shape().z);
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (planes.size() > 1)
  for (int i = 0; i < inner.shape().z; ++i) {
    const Box plane = slice(inner, 2, i, inner.shape().z);
    for_each_node(plane, [&](Index3 node) { search.visit(node, planes[i]); });
  }
  Peaks all;
  for (const Peaks& plane : planes) {
    const auto earlier = static_cast<int>(all.links.size());
    for (const auto [node, first, end] : plane.nodes)
      all.nodes.push_back({node, earlier + first, earlier + end});
    all.links.insert(all.links.end(), plane.links.begin(), plane.links.end());
  }
  return all;
}

}  // namespace halostep::option
