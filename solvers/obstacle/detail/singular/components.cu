// Connected-component labelling by runs and a union-find structure (Wu, Otoo and Suzuki 2009). The
// device sends the host one byte for each node. Each rank labels its own block, and then all ranks
// join the pieces that meet at the blocks' faces.

#include <functional>
#include <numeric>

#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/solvers/obstacle/detail/operator/stencil_loops.hpp>
#include <halostep/solvers/obstacle/detail/singular/components.hpp>

namespace halostep::obstacle {
namespace {

/// The bits of a node's byte. Bits 0 to 2 say that it is linked to the unknown before it on an
/// axis.
constexpr std::uint8_t unknown_bit = 8;
constexpr std::uint8_t anchored_bit = 16;

struct Connections {
  LinkView matrix;
  Layout layout;

  HALOSTEP_HOST_DEVICE std::uint8_t operator[](Index3 node) const {
    const Offsets at = layout.offsets(node);
    if (matrix.leak[at.centre] == fixed_leak<double>) return 0;
    int bits = unknown_bit | (matrix.leak[at.centre] != 0 ? anchored_bit : 0);
    HALOSTEP_GPU_UNROLL
    for (int side = 0; side < 6; ++side) {
      if (!layout.stored.contains(neighbour_of(node, side))) continue;
      const bool reads = matrix.high.sides[side][at.centre] > 0;
      if (matrix.leak[at.sides[side]] == fixed_leak<double>) {
        bits |= reads ? anchored_bit : 0;
      } else if (side % 2 == 0 &&
                 (reads || matrix.high.sides[opposite(side)][at.sides[side]] > 0)) {
        bits |= 1 << side / 2;
      }
    }
    return static_cast<std::uint8_t>(bits);
  }
};

/// Counts the anchored unknowns, and those that are not anchored and lack a link.
struct CountAnchors {
  LinkView matrix;
  Trapezoid trapezoid;
  Index3 shape;

  HALOSTEP_HOST_DEVICE Totals<2, 0> operator()(Index3 node, const Offsets& at) const {
    const LinkRow<float> row{matrix.high[at.centre], 0};
    const Sides<double> leaks = at.around(matrix.leak);
    double anchors = std::fabs(matrix.leak[at.centre]);
    double gaps = 0;
    HALOSTEP_GPU_UNROLL
    for (int side = 0; side < 6; ++side) {
      anchors += leaks[side] == fixed_leak<double> ? row.links[side] : 0;
      const double expected = shape[side / 2] == 1 || trapezoid.ends_at(node, side) ? 0 : 1;
      gaps += row.links[side] > 0 ? 0 : expected;
    }
    const double counts = matrix.leak[at.centre] == fixed_leak<double> ? 0 : 1;
    return {{anchors > 0 ? counts : 0, anchors > 0 ? 0 : counts * gaps}};
  }
};

struct WriteConnections {
  Connections connections;
  View<std::uint8_t> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const { to[node] = connections[node]; }
};

/// Gives the nodes of each run the number of its piece, counted over all ranks.
struct WritePieces {
  const Run* runs;
  double first_piece;
  double* to;

  HALOSTEP_HOST_DEVICE void operator()(int index) const {
    const Run run = runs[index];
    for (int i = 0; i < run.length; ++i) to[run.first + i] = first_piece + run.region;
  }
};

/// The pieces on the two sides of a link that crosses a face, or -1 if there is no link.
struct PiecesAtFace {
  Connections connections;
  int axis;
  View<const double> pieces;
  View<std::array<std::int64_t, 2>> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    to[node] = {-1, -1};
    if ((connections[node] >> axis & 1) == 0) return;
    to[node] = {static_cast<std::int64_t>(pieces[node]),
                static_cast<std::int64_t>(pieces[neighbour_of(node, 2 * axis)])};
  }
};

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count = 0) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int add() { return parents_.emplace_back(static_cast<int>(parents_.size())); }
  void unite(int one, int other) {
    one = find(one);
    other = find(other);
    parents_[std::max(one, other)] = std::min(one, other);
  }
  /// Numbers the sets from 0, in the order of their first elements, and gives each element's
  /// number.
  std::vector<int> numbers(int& count) {
    std::vector<int> result(parents_.size());
    count = 0;
    for (int i = 0; i < std::ssize(parents_); ++i)
      result[i] = find(i) == i ? count++ : result[find(i)];
    return result;
  }

 private:
  int find(int element) {
    while (parents_[element] != element) element = parents_[element] = parents_[parents_[element]];
    return element;
  }

  std::vector<int> parents_;
};

/// Labels a block, a node at a time in the order of storage.
class BlockLabelling {
 public:
  BlockLabelling(const Layout& layout, const Box& box)
      : layout_(layout),
        box_(box),
        latest_(static_cast<std::size_t>(box.shape().x) * box.shape().y) {}

  void add_row(int y, int z, const std::uint8_t* bytes) {
    const int width = box_.shape().x;
    int* row = &latest_[static_cast<std::size_t>(y - box_.lower.y) * width];
    std::array<int, 2> joined{};  // the runs south and below that this one was last united with
    for (int i = 0; i < width; ++i) {
      const std::uint8_t bits = bytes[i];
      if ((bits & unknown_bit) == 0) continue;
      if (i == 0 || (bits & 1) == 0) {
        runs.push_back({static_cast<int>(layout_.offset({box_.lower.x + i, y, z})), 0, sets.add()});
        is_anchored.push_back(false);
        joined = {-1, -1};
      }
      Run& run = runs.back();
      ++run.length;
      if ((bits & anchored_bit) != 0) is_anchored.back() = true;
      const auto join = [&](int& last, int other) {
        if (std::exchange(last, other) != other) sets.unite(run.region, other);
      };
      if ((bits & 2) != 0 && y > box_.lower.y) join(joined[0], row[i - width]);
      if ((bits & 4) != 0 && z > box_.lower.z) join(joined[1], row[i]);
      row[i] = run.region;
    }
  }

  std::vector<Run> runs;  ///< each is its own region
  std::vector<bool> is_anchored;
  DisjointSets sets;

 private:
  Layout layout_;
  Box box_;
  std::vector<int> latest_;  ///< the run of the last node at each x and y
};

Connections connections_of(const FineGrid& fine_grid) {
  return {fine_grid.varying_operator()->matrix().view(), fine_grid.layout()};
}

/// A region without an anchor or a missing link would be the whole box.
bool may_have_closed_region(const FineGrid& fine_grid) {
  const VaryingOperator& a = *fine_grid.varying_operator();
  const CountAnchors count{a.matrix().view(), a.cells().trapezoid, fine_grid.block().shape};
  const auto [anchors, gaps] = fine_grid.comm()
                                   .sum(reduce_stencils(fine_grid.device(), fine_grid.layout(),
                                                        fine_grid.owned_unknowns(), count))
                                   .values;
  return anchors == 0 || gaps > 0;
}

BlockLabelling label_block(const FineGrid& fine_grid) {
  const Device& device = fine_grid.device();
  BlockLabelling labelling(fine_grid.layout(), fine_grid.owned_unknowns());
  for (const Box& slab : slabs(fine_grid.owned_unknowns(), 2, 8 * nodes_per_slab)) {
    std::vector<std::uint8_t> bytes(slab.size());
    download(device, slab, std::span(bytes), [&](View<std::uint8_t> packed) {
      for_each(device, slab, WriteConnections{connections_of(fine_grid), packed});
    });
    const View<std::uint8_t> view = packed_view(bytes.data(), slab);
    for (int z = slab.lower.z; z < slab.upper.z; ++z) {
      for (int y = slab.lower.y; y < slab.upper.y; ++y)
        labelling.add_row(y, z, &view[{slab.lower.x, y, z}]);
    }
  }
  return labelling;
}

using Pair = std::array<std::int64_t, 2>;

template <class T>
void make_distinct(std::vector<T>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// The pairs of pieces that are linked across the face of any block.
std::vector<Pair> pieces_that_meet(DataLoader& loader, const std::vector<Run>& runs,
                                   std::int64_t first_piece) {
  const FineGrid& fine_grid = loader.fine_grid();
  const Device& device = fine_grid.device();
  const Block& block = fine_grid.block();
  if (fine_grid.comm().size() == 1 && !fine_grid.is_periodic()) return {};
  const View<double> pieces = fine_grid.next().view();
  const Buffer<Run> on_device(device, runs);
  for_each_index(device, static_cast<int>(runs.size()),
                 WritePieces{on_device.data(), static_cast<double>(first_piece), pieces.data});
  loader.exchange(pieces);
  std::vector<Pair> pairs;
  for (int axis = 0; axis < 3; ++axis) {
    if (block.stored.lower[axis] == block.owned.lower[axis]) continue;
    Box face = block.owned;
    face.upper[axis] = face.lower[axis] + 1;
    std::vector<Pair> found(face.size());
    download(device, face, std::span(found), [&](View<Pair> packed) {
      for_each(device, face, PiecesAtFace{connections_of(fine_grid), axis, pieces, packed});
    });
    std::copy_if(found.begin(), std::ranges::unique(found).begin(), std::back_inserter(pairs),
                 [](const Pair& pair) { return pair[0] >= 0; });
  }
  fine_grid.restore_next();
  make_distinct(pairs);
  return fine_grid.comm().all_gather_list(std::move(pairs));
}

/// For each of this rank's pieces, the number of its region among those that cross a face, or -1.
std::vector<int> shared_regions(const std::vector<Pair>& pairs, std::int64_t first_piece,
                                int pieces, int& count) {
  std::vector<std::int64_t> met;
  for (const Pair& pair : pairs) met.insert(met.end(), pair.begin(), pair.end());
  make_distinct(met);
  const auto index_of = [&](std::int64_t piece) {
    return static_cast<int>(std::ranges::lower_bound(met, piece) - met.begin());
  };
  DisjointSets sets(met.size());
  for (const auto& [one, other] : pairs) sets.unite(index_of(one), index_of(other));
  const std::vector<int> numbers = sets.numbers(count);
  std::vector<int> shared(pieces, -1);
  for (int i = index_of(first_piece); i < index_of(first_piece + pieces); ++i)
    shared[met[i] - first_piece] = numbers[i];
  return shared;
}

}  // namespace

ClosedComponents::ClosedComponents(DataLoader& loader) : comm_(loader.fine_grid().comm()) {
  const FineGrid& fine_grid = loader.fine_grid();
  if (!may_have_closed_region(fine_grid)) return;
  const ProfileRange range("obstacle: find closed regions");
  BlockLabelling block = comm_.collective_try([&] { return label_block(fine_grid); });
  int pieces = 0;
  const std::vector<int> piece_of_run = block.sets.numbers(pieces);
  std::vector<double> anchors(pieces);
  for (Run& run : block.runs) {
    if (block.is_anchored[run.region]) anchors[piece_of_run[run.region]] = 1;
    run.region = piece_of_run[run.region];
  }
  const std::int64_t first_piece = comm_.sum_before(pieces);
  shared_index_ = shared_regions(pieces_that_meet(loader, block.runs, first_piece), first_piece,
                                 pieces, shared_count_);
  complete_sums(anchors, 1);

  std::vector<int> closed_index(pieces, -1);
  const std::vector<int> shared = std::exchange(shared_index_, {});
  for (int piece = 0; piece < pieces; ++piece) {
    if (anchors[piece] > 0) continue;
    closed_index[piece] = count();
    shared_index_.push_back(shared[piece]);
  }
  for (const auto& [first, length, piece] : block.runs) {
    if (closed_index[piece] >= 0) runs_.push_back({first, length, closed_index[piece]});
  }
}

void ClosedComponents::complete_sums(std::vector<double>& sums, int width, int minima) const {
  if (shared_count_ == 0) return;
  const auto complete = [&](int first, int count, double neutral, MPI_Op operation, auto combine) {
    std::vector<double> shared(static_cast<std::size_t>(shared_count_) * count, neutral);
    const auto for_each_shared = [&](const auto& visit) {
      for (std::size_t region = 0; region < shared_index_.size(); ++region) {
        for (int i = 0; i < count && shared_index_[region] >= 0; ++i)
          visit(sums[region * width + first + i],
                shared[static_cast<std::size_t>(shared_index_[region]) * count + i]);
      }
    };
    for_each_shared([&](double own, double& all) { all = combine(all, own); });
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, shared.data(), static_cast<int>(shared.size()),
                            MPI_DOUBLE, operation, comm_.handle()));
    for_each_shared([](double& own, double all) { own = all; });
  };
  complete(0, width - minima, 0, MPI_SUM, Sum{});
  if (minima > 0)
    complete(width - minima, minima, std::numeric_limits<double>::infinity(), MPI_MIN, Min{});
}

}  // namespace halostep::obstacle
