#include <halostep/solvers/option/detail/payoff/payoff_program.hpp>

#include <fmt/ranges.h>

#include <halostep/core/detail/text/require.hpp>

namespace halostep::option {
namespace {

std::string formula_of(const Problem& problem) {
  if (!problem.payoff_formula.empty()) return problem.payoff_formula;
  const std::size_t count = problem.assets.size();
  const bool is_call = problem.payoff == Payoff::call || problem.payoff == Payoff::max_call;
  if (count == 1) return is_call ? "s1 - k" : "k - s1";
  if (is_call) return count == 2 ? "max(s1, s2) - k" : "max(s1, s2, s3) - k";
  if (problem.payoff == Payoff::geometric_put)
    return count == 2 ? "k - sqrt(s1*s2)" : "k - (s1*s2*s3)^(1/3)";
  return count == 2 ? "k - (s1 + s2)/2" : "k - (s1 + s2 + s3)/3";
}

/// What is known of a part of the formula.
struct Shape {
  bool varies = false;       ///< with the prices
  double constant = 0;       ///< its value otherwise
  bool has_valleys = false;  ///< kinks at which the slope rises
  bool has_peaks = false;

  [[nodiscard]] Shape times(double factor) const {
    return factor < 0 ? Shape{varies, 0, has_peaks, has_valleys} : *this;
  }
  [[nodiscard]] Shape plus(const Shape& other) const {
    return {true, 0, has_valleys || other.has_valleys, has_peaks || other.has_peaks};
  }
};

/// The kinks of an operation's result. `b` is a constant if it has only one operand.
Shape varying_shape(Operation operation, const Shape& a, const Shape& b) {
  const Shape valley{.has_valleys = true};
  const Shape peak{.has_peaks = true};
  const Shape sum = a.plus(b);
  const Shape unknown = sum.plus(sum.times(-1));
  switch (operation) {
    case Operation::add:
    case Operation::exp:
    case Operation::log:
      return sum;
    case Operation::subtract:
      return a.plus(b.times(-1));
    case Operation::negate:
      return a.times(-1);
    case Operation::multiply:
      return a.varies && b.varies ? unknown : sum.times(a.varies ? b.constant : a.constant);
    case Operation::divide:
      return b.varies ? unknown : a.times(b.constant);
    case Operation::max:
      return sum.plus(valley);
    case Operation::min:
      return sum.plus(peak);
    case Operation::abs:
      return unknown.plus(valley);
    default:
      return PayoffBatch<1>::jumps(operation) ? valley.plus(peak) : unknown;
  }
}

/// Takes an instruction's operands from the stack, and puts its result there.
void push_shape(const Instruction& instruction, std::vector<Shape>& stack) {
  const auto operands = std::span(stack).last(operand_count(instruction.operation));
  Shape result{.varies = instruction.operation == Operation::variable ||
                         std::ranges::any_of(operands, &Shape::varies)};
  if (!result.varies) {
    std::array<std::array<double, 1>, 3> values{};
    for (std::size_t i = 0; i < operands.size(); ++i) values[i][0] = operands[i].constant;
    execute<1>(instruction, {}, values.data());
    result.constant = values[0][0];
  } else if (!operands.empty()) {
    Shape second = operands.size() > 1 ? operands[1] : Shape();
    if (operands.size() > 2) second = second.plus(operands[2]);
    result = varying_shape(instruction.operation, operands[0], second);
  }
  stack.resize(stack.size() - operands.size());
  stack.push_back(result);
}

}  // namespace

PayoffProgram::PayoffProgram(const Problem& problem) {
  const Formula formula(formula_of(problem), {"s1", "s2", "s3", "k"});
  require(!formula.depends_on_position() && !formula.depends_on_time(),
          "the payoff may depend only on the prices s1, s2 and s3, and on the strike k");
  const FormulaProgram& program = FormulaProgram::of(formula);
  std::vector<Shape> stack;
  for (Instruction instruction : program.instructions) {
    if (instruction.operation == Operation::variable) {
      const std::string& name = program.variables[static_cast<std::size_t>(instruction.constant)];
      const int asset = name.back() - '1';
      require(name == "k" || asset < std::ssize(problem.assets),
              "the payoff uses {}, but there is no spot for that asset", name);
      instruction = name == "k" ? Instruction{Operation::constant, false, problem.strike}
                                : Instruction{Operation::variable, true, 1.0 * asset};
    }
    push_shape(instruction, stack);
    instruction.varies_along_x = stack.back().varies;  // here: from one lane to the next
    may_jump = may_jump || (stack.back().varies && PayoffBatch<1>::jumps(instruction.operation));
    instructions.push_back(instruction);
  }
  may_have_peaks = stack.back().has_peaks;
}

}  // namespace halostep::option
