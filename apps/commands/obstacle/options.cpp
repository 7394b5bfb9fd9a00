#include <halostep/apps/commands/obstacle/options.hpp>

namespace halostep::obstacle {

std::optional<double> parse_relaxation(const Setting& setting) {
  return setting.is("auto") ? std::nullopt : std::optional(setting.number());
}

std::array<DataOption, 3> component_options(OptionGroup& group, const AnyOption& whole,
                                            std::string_view symbol) {
  const auto along = [&](char axis) {
    return group.add(fmt::format("{}-{}", whole.name(), axis), as::grid_data("DATA"), "",
                     fmt::format("{} along {}, in place of --{}", symbol, axis, whole.name()),
                     added_after_format);
  };
  return {along('x'), along('y'), along('z')};
}

}  // namespace halostep::obstacle
