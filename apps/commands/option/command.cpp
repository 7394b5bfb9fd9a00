#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/option/input.hpp>
#include <halostep/apps/commands/option/stepper.hpp>
#include <halostep/apps/run/device_choice.hpp>
#include <halostep/apps/run/output.hpp>

namespace halostep {
namespace option {
namespace {

constexpr const char* description = R"(
The assets follow Black and Scholes's model. Rates are continuous and yearly, and 0.2 means 20%.

Examples:
  halostep option --spot 36 --strike 40 --rate 0.06 --volatility 0.2 --maturity 1
  halostep option --payoff basket-put --spot 100,100 --strike 100 --rate 0.03 --volatility 0.2,0.3 \
      --correlation 0.5 --maturity 0.25 -o basket.h5
)";

/// In valuations at a refinement of 1 and without exercise dates. The refinement multiplies the
/// nodes on each axis and the steps, and the steps also grow as the root of the number of periods.
JobSize size_of(const Request& request) {
  // The grid of one asset has too few nodes to occupy a GPU until it is much refined.
  constexpr double break_even_for_one_asset = 16;
  constexpr double break_even_for_more = 0.4;
  const auto assets = static_cast<double>(request.problem.assets.size());
  const auto periods = static_cast<double>(request.problem.dates.size() + 1);
  return {std::pow(request.options.refinement, assets + 1) * std::sqrt(periods),
          assets == 1 ? break_even_for_one_asset : break_even_for_more};
}

Job start(Context& context, OptionSettings& settings) {
  const Request request = read_request(context, settings);
  settle_device(context, size_of(request));
  const auto output = std::make_shared<Output>(context, settings.output, 0);
  return {std::make_shared<OptionStepper>(context, request), output};
}

}  // namespace
}  // namespace option

Command option_command() {
  return Command::of("option",
                     "Price an American, Bermudan or European option on up to three assets",
                     option::description, option::start);
}

}  // namespace halostep
