#pragma once

#include <halostep/apps/commands/particles/device_input.hpp>
#include <halostep/apps/commands/particles/options.hpp>
#include <halostep/solvers/particles/solver.hpp>

namespace halostep::particles {

/// What the options and the input ask for.
struct Request {
  Problem problem;
  Options options;
  std::shared_ptr<const DeviceInput> device_input{};  ///< the memory of `problem.on_device`, if any
};

/// Collective.
Request read_request(const Context& context, ParticlesSettings& settings);

}  // namespace halostep::particles
