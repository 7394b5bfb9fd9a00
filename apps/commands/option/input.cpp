#include <halostep/apps/commands/option/input.hpp>

#include <halostep/core/detail/math/formula_program.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/solvers/option/validation.hpp>

namespace halostep::option {
namespace {

/// The options of one contract.
class Terms {
 public:
  explicit Terms(const Overrides& overrides) : overrides_(&overrides) {}

  [[nodiscard]] bool given(const AnyOption& option) const { return !each(option).empty(); }
  [[nodiscard]] std::span<const Setting> each(const AnyOption& option) const {
    const auto found = overrides_->find(option.name());
    return found != overrides_->end() ? std::span(&found->second, 1) : option.each();
  }
  [[nodiscard]] const Setting& setting(const AnyOption& option) const {
    return given(option) ? each(option).back() : option.setting();
  }
  template <class T>
  [[nodiscard]] T value(const Option<T>& option) const {
    return option.parse(setting(option));
  }
  void require_given(const AnyOption& option) const {
    require(given(option), "the contract needs --{}; see halostep option --help", option.name());
  }

 private:
  const Overrides* overrides_;
};

Formula read_curve(const Setting& setting) {
  if (setting.items().size() > 1) std::ignore = setting.number();  // which explains the comma
  if (trim(setting.text()).ends_with('%')) setting.fail_as("a fraction; for 20%, give 0.2");
  if (setting.text().find_first_of("tT") == std::string::npos &&
      setting.text().find_first_of("0123456789") == std::string::npos)
    setting.fail_as("a number, or a formula of the time t");
  const Formula formula = setting.with_location([&] { return Formula(setting.text()); });
  if (formula.depends_on_position()) setting.fail_as("a number, or a formula of the time t");
  return formula;
}

/// Sets a member of each asset, or their curves if any value depends on the time.
void read_for_each_asset(const Setting& list, std::vector<Asset>& assets, double Asset::* member,
                         std::vector<Formula>& curves) {
  const std::vector<std::string_view> items = list.items();
  if (items.size() != 1 && items.size() != assets.size())
    list.fail_as("one value, or one for each --spot, with a point for decimals");
  for (std::size_t i = 0; i < assets.size(); ++i) {
    curves.push_back(read_curve(list.part(items[i % items.size()])));
    assets[i].*member = curves.back()(0, 0, 0, 0);
  }
  if (std::ranges::none_of(curves, &Formula::depends_on_time)) curves.clear();
}

/// A list of times, or one whole number of evenly spaced dates, of which maturity is the last.
std::vector<double> read_dates(const Setting& setting, double maturity) {
  const std::vector<std::string_view> items = setting.items();
  if (trim(setting.text()).find_first_not_of("0123456789") != std::string::npos) {
    std::vector<double> dates(items.size());
    std::ranges::transform(items, dates.begin(),
                           [&](std::string_view item) { return setting.part(item).number(); });
    return dates;
  }
  const std::int64_t count = trim(setting.text()).empty() ? 0 : setting.integer();
  if (count < 1 || count > max_dates)
    setting.fail(
        fmt::format("give from 1 to {} dates, as in bermudan:4 or bermudan:0.5,0.75", max_dates));
  std::vector<double> dates;
  for (std::int64_t i = 1; i < count; ++i)
    dates.push_back(maturity * static_cast<double>(i) / static_cast<double>(count));
  return dates;
}

void read_exercise(const Setting& exercise, Problem& problem) {
  const std::size_t colon = std::min(exercise.text().find(':'), exercise.text().size());
  const std::string dates = exercise.text().substr(std::min(colon + 1, exercise.text().size()));
  problem.exercise =
      exercise.part(exercise.text().substr(0, colon)).choice<Exercise>(exercise_names);
  if (problem.exercise == Exercise::bermudan) {
    problem.dates = read_dates(exercise.part(dates), problem.maturity);
  } else if (!dates.empty()) {
    exercise.fail("only bermudan takes dates");
  }
}

void read_cash_dividends(const Setting& list, std::vector<CashDividend>& dividends) {
  for (const std::string_view item : list.items()) {
    if (trim(item).empty() || trim(item) == "0") continue;
    const std::size_t sign = item.find('=');
    if (sign == std::string_view::npos || item.rfind('=') != sign)
      list.fail_as("TIME=AMOUNT, such as 0.25=1.5, or a list of those with commas or semicolons");
    refuse_date(list.part(item.substr(0, sign)));
    dividends.push_back(
        {list.part(item.substr(0, sign)).number(), list.part(item.substr(sign + 1)).number()});
  }
}

std::optional<Payoff> named_payoff(const Setting& payoff) {
  for (const auto& [name, meaning] : payoff_names) {
    if (payoff.is(name)) return meaning;
  }
  return std::nullopt;
}

/// The variables that a payoff's formula uses.
std::vector<std::string> variables_of(const Setting& payoff) {
  try {
    return FormulaProgram::of(Formula(payoff.text(), {"s1", "s2", "s3", "k"})).variables;
  } catch (const Error& error) {
    if (payoff.text().find_first_of("0123456789(") != std::string::npos) payoff.fail(error.what());
    payoff.fail_as(
        "one of put, call, geometric-put, basket-put, max-call, or a formula in s1, s2, s3 and k");
  }
}

void read_payoff(const OptionSettings& settings, const Terms& terms, Problem& problem) {
  const Setting& payoff = terms.setting(settings.payoff);
  const std::optional<Payoff> named = named_payoff(payoff);
  if (named || std::ranges::count(variables_of(payoff), "k") > 0)
    terms.require_given(settings.strike);
  if (terms.given(settings.strike)) problem.strike = terms.value(settings.strike);
  if (named)
    problem.payoff = *named;
  else
    problem.payoff_formula = trim(payoff.text());
}

void read_market(const OptionSettings& settings, const Terms& terms, Problem& problem) {
  for (const double spot : terms.value(settings.spot)) problem.assets.push_back({spot});
  if (!terms.given(settings.implied_from)) terms.require_given(settings.volatility);
  if (terms.given(settings.volatility))
    read_for_each_asset(terms.setting(settings.volatility), problem.assets, &Asset::volatility,
                        problem.volatility_curves);
  read_for_each_asset(terms.setting(settings.dividend), problem.assets, &Asset::dividend,
                      problem.dividend_curves);
  for (const Setting& list : terms.each(settings.cash_dividend))
    read_cash_dividends(list, problem.cash_dividends);
  const Formula rate = read_curve(terms.setting(settings.rate));
  problem.rate = rate(0, 0, 0, 0);
  if (rate.depends_on_time()) problem.rate_curve = rate;
  // One correlation may be given for a whole book, in which some rows have no use for it.
  const bool has_no_use = settings.book.given() && problem.assets.size() == 1;
  if (terms.given(settings.correlation) && !has_no_use)
    problem.correlations = terms.value(settings.correlation);
}

}  // namespace

void Request::find_volatility() {
  if (!implied_from) return;
  implied = implied_volatility(problem, *implied_from, options);
  problem.assets.front().volatility = implied->volatility;
}

Request read_request(const OptionSettings& settings, const Overrides& overrides) {
  const Terms terms(overrides);
  terms.require_given(settings.spot);
  Request request{{},
                  {terms.value(settings.refinement), settings.general().halo_route.value(),
                   terms.value(settings.greeks)},
                  {}};
  Problem& problem = request.problem;
  read_payoff(settings, terms, problem);
  read_market(settings, terms, problem);
  terms.require_given(settings.maturity);
  problem.maturity = terms.value(settings.maturity);
  read_exercise(terms.setting(settings.exercise), problem);
  if (terms.given(settings.implied_from)) request.implied_from = terms.value(settings.implied_from);
  return request;
}

void refuse_date(const Setting& time) {
  const std::string_view text = trim(time.text());
  for (const char mark : {'/', '-'}) {
    if (std::ranges::count(text, mark) == 2 && !text.starts_with(mark) &&
        std::ranges::all_of(text, [&](char c) { return is_digit(c) || c == mark; }))
      time.fail(fmt::format("\"{}\" looks like a date; give the time in years from today", text));
  }
}

bool has_one_asset(const Setting& payoff) {
  if (const std::optional<Payoff> named = named_payoff(payoff))
    return named == Payoff::put || named == Payoff::call;
  return std::ranges::all_of(variables_of(payoff),
                             [](const std::string& name) { return name == "s1" || name == "k"; });
}

}  // namespace halostep::option
