#include <halostep/solvers/gradient/detail/hilbert_order.hpp>

#include <cmath>

#include <hwy/contrib/sort/vqsort.h>

namespace halostep::gradient {
namespace {

constexpr int levels = 28;
constexpr int levels_a_step = 4;

/// For a square's orientation and four bits each of x and y: eight bits of the key, and above them
/// the orientation of the square that these name.
constexpr auto curve_steps = [] {
  constexpr unsigned mirrored = 1;  // in the diagonal
  constexpr unsigned turned = 2;    // by half a circle
  std::array<std::uint16_t, 4 << 8> steps{};
  for (unsigned index = 0; index < steps.size(); ++index) {
    unsigned orientation = index >> 8;
    unsigned key = 0;
    for (int level = levels_a_step - 1; level >= 0; --level) {
      unsigned x = (index >> (levels_a_step + level) ^ orientation / turned) & 1;
      unsigned y = (index >> level ^ orientation / turned) & 1;
      if ((orientation & mirrored) != 0) std::swap(x, y);
      key = key << 2 | (3 * x ^ y);
      if (y == 0) orientation ^= mirrored | x * turned;
    }
    steps[index] = static_cast<std::uint16_t>(orientation << 8 | key);
  }
  return steps;
}();

std::vector<std::int64_t> keys_of(const Communicator& ranks, int threads,
                                  std::span<const Vector3> nodes) {
  std::array<double, 2> low{HUGE_VAL, HUGE_VAL};
  std::array<double, 2> high{-HUGE_VAL, -HUGE_VAL};
  for (const Vector3& node : nodes) {
    low = {std::min(low[0], node[0]), std::min(low[1], node[1])};
    high = {std::max(high[0], node[0]), std::max(high[1], node[1])};
  }
  low = {ranks.min(low[0]), ranks.min(low[1])};
  const double side = ranks.max(std::max(high[0] - low[0], high[1] - low[1]));
  const auto cell = [&](const Vector3& node, int axis) {
    return side > 0
               ? static_cast<std::uint32_t>((node[axis] - low[axis]) / side * ((1 << levels) - 1))
               : 0;
  };
  std::vector<std::int64_t> keys(nodes.size());
#pragma omp parallel for num_threads(threads)
  for (std::size_t i = 0; i < nodes.size(); ++i)
    keys[i] = hilbert_key(cell(nodes[i], 0), cell(nodes[i], 1));
  return keys;
}

}  // namespace

std::int64_t hilbert_key(std::uint32_t x, std::uint32_t y) {
  std::int64_t key = 0;
  unsigned step = 0;
  for (int shift = levels - levels_a_step; shift >= 0; shift -= levels_a_step) {
    step = curve_steps[(step & 0x300) | (x >> shift & 15) << 4 | (y >> shift & 15)];
    key = key << 8 | (step & 0xFF);
  }
  return key;
}

HilbertOrder hilbert_order(const Communicator& ranks, int threads, std::span<const Vector3> nodes) {
  std::vector<std::int64_t> keys = keys_of(ranks, threads, nodes);
  const Cuts cuts = balanced_cuts(
      ranks, std::ssize(keys), [&](std::int64_t i) { return keys[i]; },
      std::int64_t{1} << 2 * levels);
  Routing routing(ranks, std::ssize(keys), [&](std::int64_t i) { return owner_of(cuts, keys[i]); });
  keys = routing.forward(std::move(keys));

  std::vector<hwy::uint128_t> sorted(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i)
    sorted[i] = {i, static_cast<std::uint64_t>(keys[i])};
  hwy::Sorter()(sorted.data(), sorted.size(), hwy::SortAscending());
  std::vector<int> places(keys.size());
#pragma omp parallel for num_threads(threads)
  for (std::size_t place = 0; place < sorted.size(); ++place)
    places[sorted[place].lo] = static_cast<int>(place);
  return {std::move(routing), std::move(places)};
}

}  // namespace halostep::gradient
