#pragma once
// A payoff as a compiled formula of the assets' prices, and its evaluation on any device.

#include <vector>

#include <halostep/core/detail/math/formula_program.hpp>
#include <halostep/solvers/option/problem.hpp>

namespace halostep::option {

/// A problem's payoff, named or not. The strike is a constant in it, and a variable's index is that
/// of its asset.
struct PayoffProgram {
  /// Throws an input error if the formula has a mistake, or names an asset that the problem lacks.
  explicit PayoffProgram(const Problem& problem);

  std::vector<Instruction> instructions;
  /// These two follow from the formula's operations, so they may also be true without need.
  bool may_jump = false;
  bool may_have_peaks = false;  ///< jumps, or kinks at which the slope falls
};

/// The payoff at several sets of prices, for which each instruction is decoded once.
template <int Lanes>
struct PayoffBatch {
  using Values = std::array<double, Lanes>;

  int count = Lanes;
  std::array<Values, 3> prices;  ///< of each asset
  Values payoffs;                ///< the formula's value, or 0 if that is negative
  /// A hash of the branches that the formula took. The payoff is smooth where it stays the same.
  std::array<std::uint32_t, Lanes> branches;

  /// Sets `payoffs` from `prices`, and `branches` if they are wanted.
  template <bool WithBranches>
  HALOSTEP_HOST_DEVICE void evaluate(std::span<const Instruction> program) {
    std::array<Values, FormulaProgram::max_stack> stack;
    PointRow<Lanes> lanes;  // `execute` reads only their count, since a payoff has no x, y, z or t
    lanes.count = count;
    stack[0] = {};
    if constexpr (WithBranches) branches = {};
    int height = 0;
    for (const Instruction& instruction : program) {
      height -= operand_count(instruction.operation);
      Values* slot = &stack[height++];
      if (instruction.operation == Operation::variable) {
        *slot = prices[static_cast<int>(instruction.constant)];
        continue;
      }
      if constexpr (WithBranches) note_kink(instruction.operation, slot);
      execute<Lanes>(instruction, lanes, slot);
      if (WithBranches && jumps(instruction.operation))
        note([&](int i) { return low_bits(slot[0][i]); });
    }
    if constexpr (WithBranches) note([&](int i) { return stack[0][i] > 0; });
    for (int i = 0; i < count; ++i) payoffs[i] = stack[0][i] < 0 ? 0 : stack[0][i];
  }

  /// Whether an operation gives whole numbers. A condition is made of such operations.
  HALOSTEP_HOST_DEVICE static bool jumps(Operation operation) {
    return operation == Operation::floor ||
           (operation >= Operation::less && operation <= Operation::either);
  }

 private:
  HALOSTEP_HOST_DEVICE static std::uint32_t low_bits(double whole) {
    constexpr double limit = 1 << 30;
    return static_cast<std::uint32_t>(static_cast<int>(std::fabs(whole) < limit ? whole : 0));
  }

  HALOSTEP_HOST_DEVICE void note_kink(Operation operation, const Values* operands) {
    if (operation == Operation::abs) note([&](int i) { return operands[0][i] < 0; });
    if (operation == Operation::min || operation == Operation::max)
      note([&](int i) { return operands[0][i] < operands[1][i]; });
  }

  template <class Branch>
  HALOSTEP_HOST_DEVICE void note(const Branch& branch) {
    constexpr std::uint32_t multiplier = 0x9E3779B1;  // a prime near 2^32 over the golden ratio
    for (int i = 0; i < count; ++i)
      branches[i] = branches[i] * multiplier + static_cast<std::uint32_t>(branch(i));
  }
};

}  // namespace halostep::option
