#pragma once

#include <functional>
#include <limits>

#include <halostep/apps/commands/option/input.hpp>

namespace halostep::option {

/// What the rows of a book ask for between them, which decides the columns of its results.
struct BookContents {
  int assets = 1;
  bool has_greeks = false;
  bool has_implied_volatility = false;

  BookContents operator+(const BookContents& other) const {
    return {std::max(assets, other.assets), has_greeks || other.has_greeks,
            has_implied_volatility || other.has_implied_volatility};
  }
};

/// For a contract that has failed, or that lacks such a result.
inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

struct ResultColumn {
  std::string name;
  std::function<double(const Request&, const Result&)> value;
};

/// The price comes first, and each column is followed by that of its error estimate. The first
/// asset has no suffix, so that a column keeps its name whatever else the book holds.
std::vector<ResultColumn> result_columns(const BookContents& contents);

}  // namespace halostep::option
