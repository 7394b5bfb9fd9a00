#include <halostep/apps/commands/option/book/result_columns.hpp>

namespace halostep::option {
namespace {

/// One contract's results, or their error estimates, in one form.
struct Figures {
  double price;
  double implied_volatility;
  std::span<const double> deltas;
  const Greeks* greeks;

  [[nodiscard]] bool has_greeks_for(std::size_t asset) const { return asset < greeks->vega.size(); }
};

void add_pair(std::vector<ResultColumn>& columns, const std::string& name,
              const std::function<double(const Figures&)>& pick) {
  columns.push_back({name, [pick](const Request& request, const Result& result) {
                       return pick({result.price,
                                    request.implied ? request.implied->volatility : no_value,
                                    result.deltas, &result.greeks});
                     }});
  columns.push_back(
      {name + "_error_estimate", [pick](const Request& request, const Result& result) {
         return pick({result.error_estimate,
                      request.implied ? request.implied->error_estimate : no_value,
                      result.delta_error_estimates, &result.greek_error_estimates});
       }});
}

std::string with_suffix(const std::string& name, std::size_t asset) {
  return asset == 0 ? name : fmt::format("{}_{}", name, asset + 1);
}

void add_greek_columns(std::vector<ResultColumn>& columns, std::size_t assets) {
  for (std::size_t j = 0; j < assets; ++j) {
    for (std::size_t i = 0; i <= j; ++i) {
      add_pair(columns, j == 0 ? "gamma" : fmt::format("gamma_{}{}", i + 1, j + 1),
               [i, j](const Figures& of) {
                 return of.has_greeks_for(j) ? of.greeks->gamma[i * of.deltas.size() + j]
                                             : no_value;
               });
    }
  }
  for (std::size_t i = 0; i < assets; ++i) {
    add_pair(columns, with_suffix("vega", i), [i](const Figures& of) {
      return of.has_greeks_for(i) ? of.greeks->vega[i] : no_value;
    });
  }
  add_pair(columns, "theta",
           [](const Figures& of) { return of.has_greeks_for(0) ? of.greeks->theta : no_value; });
  add_pair(columns, "rho",
           [](const Figures& of) { return of.has_greeks_for(0) ? of.greeks->rho : no_value; });
}

}  // namespace

std::vector<ResultColumn> result_columns(const BookContents& contents) {
  const auto assets = static_cast<std::size_t>(contents.assets);
  std::vector<ResultColumn> columns;
  add_pair(columns, "price", &Figures::price);
  if (contents.has_implied_volatility)
    add_pair(columns, "implied_volatility", &Figures::implied_volatility);
  for (std::size_t i = 0; i < assets; ++i) {
    add_pair(columns, with_suffix("delta", i),
             [i](const Figures& of) { return i < of.deltas.size() ? of.deltas[i] : no_value; });
  }
  if (contents.has_greeks) add_greek_columns(columns, assets);
  return columns;
}

}  // namespace halostep::option
