#include <halostep/solvers/option/solver.hpp>

#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/detail/parallel/for_each.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/option/detail/pricing.hpp>

namespace halostep::option {

class Solver::Run {
 public:
  Run(const Communicator& comm, const Device& device, const Problem& problem,
      const Options& options)
      : pricing(&comm, device, problem, options) {}

  /// Reads today's values or payoffs, none of which is below 0.
  [[nodiscard]] BoxReader<double> reader(View<const double> (ValueGrid::*array)() const) const {
    return [this, array](const Box& box, std::span<double> to) {
      require_readable_box(box, pricing.owned(), 1, to.size());
      const Device& device = pricing.setup().device;
      download(device, box, to,
               [&](View<double> packed) { copy(device, (pricing.grid().*array)(), packed, box); });
      for (double& value : to) value = std::max(value, 0.0);
    };
  }

  Pricing pricing;
};

Solver::Solver(MPI_Comm communicator, const Device& device, const Problem& problem,
               const Options& options)
    : run_(std::make_unique<Run>(Communicator(communicator), device, problem, options)) {}
Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::advance() { run_->pricing.advance(); }
const Result& Solver::result() const { return run_->pricing.result(); }
Box Solver::owned() const { return run_->pricing.owned(); }

BoxReader<double> Solver::asset_price(int asset) const {
  const Pricing& pricing = run_->pricing;
  const std::vector<Asset>& assets = pricing.setup().model.problem().assets;
  require(asset >= 0 && asset < std::ssize(assets), "there is no asset {}, counted from 0", asset);
  return [&pricing, asset, spot = assets[asset].spot](const Box& box, std::span<double> to) {
    require_readable_box(box, pricing.owned(), 1, to.size());
    const View<double> prices = packed_view(to.data(), box);
    for_each(Device::cpu(pricing.setup().device.threads()), box,
             [&](Index3 node) { prices[node] = spot * pricing.lattice().growth_to(node)[asset]; });
  };
}

BoxReader<double> Solver::value() const { return run_->reader(&ValueGrid::values); }
BoxReader<double> Solver::payoff() const { return run_->reader(&ValueGrid::payoffs); }

BoxReader<std::int8_t> Solver::exercise() const {
  const bool is_european = run_->pricing.setup().model.problem().exercise == Exercise::european;
  return [is_european, hold = value(), take = payoff()](const Box& box, std::span<std::int8_t> to) {
    std::vector<double> values(to.size());
    std::vector<double> payoffs(to.size());
    hold(box, values);
    take(box, payoffs);
    for (std::size_t i = 0; i < to.size(); ++i)
      to[i] = !is_european && payoffs[i] > 0 && values[i] <= payoffs[i] ? 1 : 0;
  };
}

Result price_locally(const Device& device, const Problem& problem, const Options& options) {
  Pricing pricing(nullptr, device, problem, options);
  while (!pricing.result().finished) pricing.advance();
  return pricing.result();
}

}  // namespace halostep::option
