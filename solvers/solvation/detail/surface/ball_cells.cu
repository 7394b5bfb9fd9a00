#include <halostep/core/detail/parallel/sort.hpp>
#include <halostep/solvers/solvation/detail/make_lists.hpp>
#include <halostep/solvers/solvation/detail/surface/ball_cells.hpp>

namespace halostep::solvation {
namespace {

struct CellsOfBall {
  CellGrid grid;
  const Ball* balls;
  double growth;

  HALOSTEP_HOST_DEVICE void operator()(int ball, ListWriter<std::uint64_t>& cells) const {
    grid.for_each_cell({balls[ball].centre, balls[ball].radius + growth},
                       [&](int cell) { cells.add(cell); });
  }
};

struct NameBall {
  const int* starts;
  int* balls;

  HALOSTEP_HOST_DEVICE void operator()(int ball) const {
    for (int item = starts[ball]; item < starts[ball + 1]; ++item) balls[item] = ball;
  }
};

struct FindStart {
  const std::uint64_t* sorted_cells;
  int count;
  int* starts;

  HALOSTEP_HOST_DEVICE void operator()(int cell) const {
    const auto key = static_cast<std::uint64_t>(cell);
    starts[cell] = partition_point(0, count, [&](int item) { return sorted_cells[item] < key; });
  }
};

struct NegatedLength {
  const int* starts;

  HALOSTEP_HOST_DEVICE int operator()(int list) const { return starts[list] - starts[list + 1]; }
};

}  // namespace

Lists<int> sort_into_cells(const Device& device, const CellGrid& grid, std::span<const Ball> balls,
                           double growth) {
  const auto count = static_cast<int>(balls.size());
  const auto cell_count = static_cast<int>(grid.shape.product());
  auto cells = make_lists<std::uint64_t>(device, count, CellsOfBall{grid, balls.data(), growth});
  const int total = cells.total();
  Lists<int> lists{Buffer<int>(device, cell_count + 1), Buffer<int>(device, total)};
  for_each_index(device, count, NameBall{cells.starts.data(), lists.items.data()});
  RadixSort sort;
  sort(device, cells.items, lists.items, total);
  for_each_index(device, cell_count + 1, FindStart{cells.items.data(), total, lists.starts.data()});
  device.synchronize();
  return lists;
}

int longest_list(const Device& device, const ListsView<int>& lists) {
  return -reduce_list(device, lists.count, 0, Min{}, NegatedLength{lists.starts});
}

}  // namespace halostep::solvation
