// Compiles a formula to postfix instructions, by recursive descent with precedence climbing for the
// infix operators. The grammar, from the loosest binding to the tightest:
//
//   conditional  = binary [ "?" conditional ":" conditional ]
//   binary       = signed_power { infix signed_power }
//   signed_power = ( "-" | "+" ) signed_power | value [ "^" signed_power ]
//   value        = number | name | call | "(" conditional ")"
//   call         = name "(" conditional { "," conditional } ")"
//
// Infix operators associate to the left, except comparisons, which do not chain. A power associates
// to the right and binds tighter than a sign before it: 2^3^2 is 512, and -x^2 is -(x^2).

#include <halostep/core/formula.hpp>

#include <algorithm>
#include <limits>
#include <numbers>
#include <optional>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/math/formula_program.hpp>
#include <halostep/core/detail/text/number.hpp>
#include <halostep/core/detail/text/text.hpp>
#include <halostep/core/error.hpp>

namespace halostep {
namespace {

using enum Operation;

struct Name {
  std::string_view text;
  Operation operation;
  double value = 0;
  bool is_reserved = true;  ///< if not, a variable of that name hides it
};

// clang-format off
constexpr auto names = std::to_array<Name>({
    {"x", x}, {"y", y}, {"z", z}, {"t", t}, {"r", r}, {"pi", constant, std::numbers::pi},
    {"inf", constant, std::numeric_limits<double>::infinity()}, {"sin", sin}, {"cos", cos}, {"tan", tan},
    {"asin", asin}, {"acos", acos}, {"atan", atan}, {"atan2", atan2}, {"sinh", sinh},
    {"cosh", cosh}, {"tanh", tanh}, {"exp", exp}, {"log", log}, {"sqrt", sqrt}, {"abs", abs},
    {"floor", floor}, {"min", min}, {"max", max},
    // Released models may have variables of these names.
    {"erf", erf, 0, false}, {"erfc", erfc, 0, false}});

struct Infix {
  std::string_view text;
  Operation operation;
  int precedence;
};

constexpr int comparison = 3;
constexpr auto infixes = std::to_array<Infix>({
    {"||", either, 1}, {"&&", both, 2},
    {"==", equal, comparison}, {"!=", not_equal, comparison},
    {"<=", less_equal, comparison}, {">=", greater_equal, comparison},
    {"<", less, comparison}, {">", greater, comparison},
    {"+", add, 4}, {"-", subtract, 4}, {"*", multiply, 5}, {"/", divide, 5}});
// clang-format on

/// Bounds the recursion of the parser, so that no text can overflow the call stack.
constexpr int max_nesting = 200;

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

// NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and max_nesting bounds the depth.
/// Has one function for each rule of the grammar, and emits instructions as it goes.
class Parser {
 public:
  Parser(std::string_view text, std::span<const std::string> variables)
      : text_(text), variables_(variables) {}

  FormulaProgram parse() && {
    // On its own, +-1 is more likely to be meant as "plus or minus 1" than as arithmetic.
    if (rest().starts_with("+-") && parse_number<double>(trim(rest().substr(1))))
      fail("a number has one sign, not two");
    conditional();
    if (!rest().empty()) unexpected("an operator");
    return std::move(program_);
  }

 private:
  void conditional() {
    descend();
    binary(1);
    if (accept("?")) {
      conditional();
      expect(":");
      conditional();
      emit(select);
    }
    --nesting_;
  }

  void binary(int lowest_precedence) {
    signed_power();
    bool compared = false;
    while (const auto infix = next_infix(lowest_precedence)) {
      if (infix->precedence == comparison && std::exchange(compared, true)) {
        fail("comparisons do not chain; write a < b && b < c");
      }
      position_ += infix->text.size();
      binary(infix->precedence + 1);
      emit(infix->operation);
    }
  }

  void signed_power() {
    descend();
    if (accept("-")) {
      signed_power();
      emit(negate);
    } else if (accept("+")) {
      signed_power();
    } else {
      value();
      if (accept("^")) exponent();
    }
    --nesting_;
  }

  /// A literal exponent of 2 becomes one multiplication instead of a call of pow.
  void exponent() {
    signed_power();
    const Instruction last = program_.instructions.back();
    if (last.operation != constant || last.constant != 2) return emit(power);
    program_.instructions.pop_back();
    varies_.pop_back();
    emit(square);
  }

  void value() {
    const char first = rest().empty() ? '\0' : rest().front();
    if (is_digit(first) || first == '.') return number();
    if (is_letter(first)) return name();
    if (!accept("(")) unexpected("a number, a name or \"(\"");
    conditional();
    expect(")");
  }

  void number() {
    const auto [parsed, length, error] = parse_number_prefix<double>(rest());
    if (error == std::errc::result_out_of_range) fail("this number is out of range");
    if (error != std::errc{}) fail("expected a number");
    position_ += length;
    emit(constant, parsed);
  }

  void name() {
    const std::string_view tail = rest();
    const std::string word = lower_case({tail.begin(), std::ranges::find_if(tail, [](char c) {
                                           return !is_letter(c) && !is_digit(c);
                                         })});
    const auto* known = std::ranges::find(names, word, &Name::text);
    const bool is_variable =
        !FormulaProgram::knows(word) && std::ranges::count(variables_, word) > 0;
    if (known == names.end() && !is_variable) {
      std::string list;
      for (const std::string& other : variables_) list.append(other).append(" ");
      for (const Name& other : names) list.append(other.text).append(" ");
      fail(fmt::format("\"{}\" is not one of the known names ({})", excerpt(word), trim(list)));
    }
    position_ += word.size();
    if (is_variable) {
      emit(variable, static_cast<double>(program_.variables.size()));
      return program_.variables.push_back(word);
    }
    if (operand_count(known->operation) == 0) return emit(known->operation, known->value);
    arguments(*known);
  }

  void arguments(const Name& function) {
    expect("(");
    conditional();
    if (operand_count(function.operation) == 2) {
      expect(",");
      conditional();
    }
    emit(function.operation);
    const bool takes_more = function.operation == min || function.operation == max;
    while (takes_more && accept(",")) {
      conditional();
      emit(function.operation);
    }
    expect(")");
  }

  /// Also marks whether the result varies along x. If it does not, the evaluator computes it once
  /// for a whole row of nodes.
  void emit(Operation operation, double number = 0) {
    HALOSTEP_ASSERT(std::ssize(varies_) >= operand_count(operation));
    bool varies = operation == x || operation == r;
    for (int i = 0; i < operand_count(operation); ++i) {
      varies = varies || varies_.back();
      varies_.pop_back();
    }
    varies_.push_back(varies);
    if (varies_.size() > FormulaProgram::max_stack) fail("the formula is nested too deeply");
    program_.instructions.push_back({operation, varies, number});
  }

  void descend() {
    if (++nesting_ > max_nesting) fail("the formula is nested too deeply");
  }

  /// Skips blanks, and returns the text that is left.
  std::string_view rest() {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    return text_.substr(position_);
  }

  std::optional<Infix> next_infix(int lowest_precedence) {
    if (rest().starts_with("**")) fail("write a power with ^");
    for (const Infix& infix : infixes) {
      if (rest().starts_with(infix.text) && infix.precedence >= lowest_precedence) return infix;
    }
    return std::nullopt;
  }

  bool accept(std::string_view token) {
    if (!rest().starts_with(token)) return false;
    position_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) unexpected(fmt::format("\"{}\"", token));
  }

  [[noreturn]] void unexpected(std::string_view wanted) {
    if (!rest().empty() && static_cast<unsigned char>(rest().front()) > 127) {
      fail("this character is not plain ASCII; type it again");
    }
    if (rest().starts_with(',')) fail("stray comma; write decimals with a point, as in 0.5");
    if (rest().starts_with('=')) fail("a single \"=\" is not an operator; compare with \"==\"");
    fail(fmt::format("expected {}{}", wanted, rest().empty() ? " before the end" : ""));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    constexpr std::size_t context = 60;
    const std::size_t start = position_ - std::min(position_, context);
    throw input_error(fmt::format("column {} of the formula: {}\n  {}\n  {:>{}}", position_ + 1,
                                  cause, text_.substr(start, 2 * context), '^',
                                  position_ - start + 1));
  }

  std::string_view text_;
  std::span<const std::string> variables_;
  std::size_t position_ = 0;
  int nesting_ = 0;
  std::vector<bool> varies_;  // for each value on the evaluator's stack: does it depend on x?
  FormulaProgram program_;
};
// NOLINTEND(misc-no-recursion)

bool uses(const FormulaProgram& program, Operation operation) {
  return std::ranges::count(program.instructions, operation, &Instruction::operation) > 0;
}

}  // namespace

bool FormulaProgram::knows(std::string_view name) {
  const auto* known = std::ranges::find(names, name, &Name::text);
  return known != names.end() && known->is_reserved;
}

Formula::Formula(std::string_view text) : Formula(text, {}) {}

Formula::Formula(std::string_view text, const std::vector<std::string>& variables)
    : program_(std::make_shared<FormulaProgram>(Parser(text, variables).parse())) {}

double Formula::operator()(double x, double y, double z, double t) const {
  return evaluate<1>(program_->instructions, {{x}, y, z, t})[0];
}

bool Formula::depends_on_position() const {
  return uses(*program_, x) || uses(*program_, y) || uses(*program_, z) || uses(*program_, r);
}

bool Formula::depends_on_time() const { return uses(*program_, t); }

}  // namespace halostep
