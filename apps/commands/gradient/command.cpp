#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/gradient/input.hpp>
#include <halostep/apps/commands/gradient/stepper.hpp>
#include <halostep/apps/run/device_choice.hpp>
#include <halostep/apps/run/output.hpp>

namespace halostep {
namespace gradient {
namespace {

constexpr const char* description = R"(
MESH is an ADCIRC fort.14, an SMS .2dm, or a Gmsh .msh of version 2.2 or 4.1 in ASCII. The field is
its own depth or elevation, as stored, unless --values gives another. Results are in the file's
order, and a quadrilateral abcd becomes the triangles abc and acd.

Example:
  mpirun -n 2 halostep gradient fort.14 --geographic --values fort.63.nc:/zeta -o slopes.h5
)";

/// In nodal values, summed over the frames. Collective.
JobSize size_of(const Communicator& comm, const Request& request, const Mesh& mesh) {
  // Most of the time goes on putting values in order, which the host does for either device.
  constexpr double break_even = 5e7;
  return {std::max(comm.sum(static_cast<double>(mesh.nodes.size())), request.stored_values),
          break_even};
}

Job start(Context& context, GradientSettings& settings) {
  const Request request = read_request(context, settings);
  const auto output = std::make_shared<Output>(context, settings.output, 0);
  MeshInput input = read_input(context, settings, request);
  settle_device(context, size_of(context.comm, request, input.mesh));
  const auto stepper = std::make_shared<GradientStepper>(context, request, std::move(input));
  return {stepper, output};
}

}  // namespace
}  // namespace gradient

Command gradient_command() {
  Command command = Command::of("gradient", "Find the slope of a field on each triangle of a mesh",
                                gradient::description, gradient::start);
  command.overlaps_streams = true;
  return command;
}

}  // namespace halostep
