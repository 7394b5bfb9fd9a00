#include <halostep/core/device_view.hpp>

#include <halostep/core/detail/device/buffer.hpp>

#include "solvers/obstacle/problems.hpp"
#include "solvers/obstacle/reference.hpp"
#include "support/on_each_device.hpp"

namespace halostep::test {
namespace {

HALOSTEP_DEVICE_SUITE(DeviceViews);

template <class T>
std::vector<T> through_host(const BoxReader<T>& read, const Box& box) {
  std::vector<T> values(box.size());
  read(box, values);
  return values;
}

template <class T>
std::vector<T> through_view(const Device& device, const BoxReader<T>& read, const Box& box) {
  const Buffer<T> values(device, box.size());
  read_into(device, read, DeviceView<T>{values.data(), box});
  return to_host(device, values.span());
}

TEST_P(DeviceViews, ABlockOnTheDeviceGivesTheBitsOfItsFormula) {
  for (const bool is_periodic : {false, true}) {
    // The nodes lie on whole numbers, so the formula and the array round alike.
    Problem problem{.grid = {{21, 19, 23}, {0, 0, 0}, {20, 18, 22}},
                    .obstacle = Formula("9 - (y - 9)^2 - (z - 11)^2 - abs(x - 10)")};
    problem.periodic[0] = is_periodic;
    const Solver expected = solve(MPI_COMM_WORLD, device, problem, {});

    Field<> block(obstacle::input_box(MPI_COMM_WORLD, problem));
    each_node(block.box, [&](Index3 node) {
      block[node] =
          9 - (node.y - 9) * (node.y - 9) - (node.z - 11) * (node.z - 11) - std::abs(node.x - 10);
    });
    const Buffer<double> on_device(device, block.values);
    problem.obstacle = reader_on(device, {on_device.data(), block.box});
    const Solver solver = solve(MPI_COMM_WORLD, device, problem, {});

    const Box owned = solver.owned();
    EXPECT_GT(solver.result().contact_fraction, 0);
    EXPECT_EQ(through_view(device, solver.solution(), owned),
              through_host(expected.solution(), owned));
    EXPECT_EQ(through_view(device, solver.contact(), owned),
              through_host(expected.contact(), owned));
    EXPECT_EQ(through_view(device, solver.multiplier(), owned.grown(-1)),
              through_host(expected.multiplier(), owned.grown(-1)));
  }
}

TEST_P(DeviceViews, AnyReaderFillsAViewAndAViewServesTheHost) {
  Field<> field(Box{{2, 3, 4}, {9, 8, 7}});
  each_node(field.box, [&](Index3 node) { field[node] = node.x + 10 * node.y + 100 * node.z; });
  EXPECT_EQ(through_view(device, field.reader(), field.box), field.values);

  const Buffer<double> on_device(device, field.values);
  const BoxReader<double> read = reader_on(device, {on_device.data(), field.box});
  const Box part{{8, 3, 5}, {9, 5, 6}};
  EXPECT_EQ(through_host(read, part), (std::vector<double>{538, 548}));
  EXPECT_EQ(through_view(device, read, part), (std::vector<double>{538, 548}));
  EXPECT_THROW(through_view(device, read, field.box.grown(1)), Error);
}

}  // namespace
}  // namespace halostep::test
