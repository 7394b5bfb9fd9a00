#pragma once

#include <map>

#include <halostep/apps/commands/option/options.hpp>
#include <halostep/apps/run/command.hpp>

namespace halostep::option {

/// What the options, or a row of a book, ask for.
struct Request {
  Problem problem;
  Options options;
  std::optional<double> implied_from;
  /// Set by `find_volatility`, which also puts it into the problem.
  std::optional<ImpliedVolatility> implied{};

  /// Does nothing without `implied_from`. Throws an input error if there is no such volatility.
  void find_volatility();
};

/// The texts that replace options' values for one contract, by the names of those options.
using Overrides = std::map<std::string, Setting, std::less<>>;

/// Throws an input error. Threads may call it side by side.
Request read_request(const OptionSettings& settings, const Overrides& overrides = {});

/// Throws an input error for a text such as 6/18/27, which would otherwise be read as arithmetic.
void refuse_date(const Setting& time);

/// Whether a payoff is one that needs a single spot.
bool has_one_asset(const Setting& payoff);

}  // namespace halostep::option
