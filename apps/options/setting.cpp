#include <halostep/apps/options/setting.hpp>

#include <cmath>
#include <limits>
#include <optional>

#include <fmt/format.h>

#include <halostep/core/detail/text/text.hpp>
#include <halostep/core/error.hpp>
#include <halostep/core/formula.hpp>

namespace halostep {
namespace {

/// Whole numbers are read as doubles, which hold them exactly up to 2^53, or about 9e15.
constexpr double max_exact_integer = 1e15;

/// The value of a constant formula. Its literals go through the parser of core/detail/text.
std::optional<double> to_number(std::string_view text) {
  try {
    const Formula formula(text);
    const double value = formula(0, 0, 0, 0);
    if (!formula.depends_on_position() && !formula.depends_on_time() && std::isfinite(value))
      return value;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::int64_t> to_integer(std::string_view text, double largest) {
  const std::optional<double> value = to_number(text);
  if (!value || *value != std::floor(*value) || std::abs(*value) > largest) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

/// A separator inside brackets, as in max(1,2), belongs to its formula.
std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    depth += int{text[i] == '('} - int{text[i] == ')'};
    if (depth > 0 || separators.find(text[i]) == std::string_view::npos) continue;
    parts.push_back(text.substr(start, i - start));
    start = i + 1;
  }
  parts.push_back(text.substr(start));
  return parts;
}

}  // namespace

Setting Setting::of(OptionValue value, std::string location, const std::string& key) {
  if (auto* text = std::get_if<std::string>(&value)) return {std::move(*text), std::move(location)};
  constexpr std::array nouns{"",         "an array", "a table", "a config",
                             "an image", "a matrix", "a mesh",  "an array"};
  static_assert(nouns.size() == std::variant_size_v<OptionValue>);
  Setting setting(
      fmt::format("{}{}<{} in memory>", key, key.empty() ? "" : "=", nouns[value.index()]),
      std::move(location));
  setting.data_ = std::make_shared<const OptionValue>(std::move(value));
  return setting;
}

bool Setting::is(std::string_view word) const { return lower_case(trim(text_)) == word; }

bool Setting::flag() const {
  static constexpr auto words = choice_list<bool>({{"true", true},
                                                   {"false", false},
                                                   {"yes", true},
                                                   {"no", false},
                                                   {"on", true},
                                                   {"off", false},
                                                   {"1", true},
                                                   {"0", false}});
  return choice<bool>(words);
}

double Setting::number() const {
  if (const auto value = to_number(text_)) return *value;
  // Commas separate the values of a list, so "1,5" could be two numbers, or one.
  fail_as(text_.find(',') == std::string::npos
              ? "a finite number"
              : "one number; write decimals with a point, not a comma");
}

std::int64_t Setting::integer() const {
  if (const auto value = to_integer(text_, max_exact_integer)) return *value;
  fail_as("a whole number up to 1e15");
}

BigInteger Setting::big_integer() const {
  if (const auto value = to_integer(text_, max_exact_integer)) return *value;
  constexpr std::size_t max_digits = 1000;
  const std::string text = lower_case(trim(text_));
  if (text.size() <= max_digits && std::ranges::any_of(text, isdigit) &&
      text.find_first_not_of("0123456789", text.starts_with('-') ? 1 : 0) == std::string::npos)
    return BigInteger::parse(text);
  // Otherwise it must be DIGITSeDIGITS or DIGITS^DIGITS.
  const std::size_t sign = text.find_first_of("e^");
  const std::string_view before = std::string_view(text).substr(0, sign);
  const bool is_plain =
      sign != std::string::npos &&
      text.find_first_not_of("0123456789", sign + 1 + (text[sign + 1] == '+' ? 1 : 0)) ==
          std::string::npos &&
      before.find_first_not_of("0123456789") == std::string::npos;
  const auto base = to_integer(before, max_exact_integer);
  const auto exponent = to_integer(text.substr(sign + 1), max_digits);
  if (!is_plain || !base || !exponent)
    fail_as("a whole number; write a large one in digits, or as a power such as 1e30 or 2^100");
  if (text[sign] == '^') return BigInteger::power(*base, static_cast<int>(*exponent));
  return BigInteger::power(10, static_cast<int>(*exponent)) * *base;
}

std::int64_t Setting::bytes() const {
  std::string text = lower_case(trim(text_));
  if (text.ends_with('b')) text.resize(text.size() - (text.ends_with("ib") ? 2 : 1));
  const std::size_t unit =
      text.empty() ? std::string::npos : std::string_view("kmgt").find(text.back());
  if (unit != std::string::npos) text.pop_back();
  // Without a unit, npos + 1 is 0.
  const double size = to_number(text).value_or(0) * std::pow(1024, unit + 1);
  if (size < 1 || size > max_exact_integer) fail_as("a size such as 64M or 1.5G");
  return static_cast<std::int64_t>(size);
}

std::vector<double> Setting::numbers(const std::vector<std::size_t>& lengths,
                                     std::string_view form) const {
  const std::string expected =
      fmt::format("numbers in the form {}, with a point for decimals", form);
  std::vector<double> values;
  for (const std::string_view part : items()) {
    const std::optional<double> value = to_number(part);
    if (!value) fail_as(expected);
    values.push_back(*value);
  }
  if (std::ranges::count(lengths, values.size()) == 0) fail_as(expected);
  return values;
}

Vector3 Setting::vector(std::string_view form) const {
  if (is("0")) return {};
  const std::vector<double> values = numbers({3}, form);
  return {values[0], values[1], values[2]};
}

std::vector<std::string_view> Setting::items(std::string_view separators) const {
  return split(text_, separators);
}

Index3 Setting::shape(bool allow_cube) const {
  const std::string_view expected =
      allow_cube ? "a size such as 65, 65x65x33 or 513x513" : "three counts such as 1x2x2";
  const std::vector<std::string_view> parts = split(text_, "xX");
  if (parts.empty() || parts.size() > 3 || (parts.size() == 1 && !allow_cube)) fail_as(expected);
  Index3 counts{1, 1, 1};
  for (int axis = 0; axis < (parts.size() == 2 ? 2 : 3); ++axis) {
    const auto count = to_integer(parts[axis % parts.size()], std::numeric_limits<int>::max());
    if (!count || *count < 1) fail_as(expected);
    counts[axis] = static_cast<int>(*count);
  }
  return counts;
}

std::filesystem::path Setting::file() const {
  if (text_.empty()) fail("name a file");
  return path(text_);
}

void Setting::fail(std::string_view cause) const {
  throw input_error(fmt::format("{}: {}", location_, cause));
}

void Setting::fail_as(std::string_view expected) const {
  fail(fmt::format("\"{}\" is not {}", excerpt(text_), expected));
}

}  // namespace halostep
