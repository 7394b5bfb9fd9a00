#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace halostep {

struct FormulaProgram;

/// An expression in x, y, z, t and r, compiled so that it runs on any device.
class Formula {
 public:
  /// Throws an input error that points at the first mistake.
  explicit Formula(std::string_view text);
  /// With more names, in lower case, for a solver that gives them values. Elsewhere they are NaN.
  Formula(std::string_view text, const std::vector<std::string>& variables);

  [[nodiscard]] double operator()(double x, double y, double z, double t) const;
  [[nodiscard]] bool depends_on_position() const;
  [[nodiscard]] bool depends_on_time() const;

 private:
  friend struct FormulaProgram;

  std::shared_ptr<const FormulaProgram> program_;
};

}  // namespace halostep
