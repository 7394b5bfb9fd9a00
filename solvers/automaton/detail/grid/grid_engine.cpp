// The method "grid" updates every cell in every generation. Cells are packed into words, and it is
// the grid of words that is split over the ranks and whose halo is exchanged.

#include <halostep/comm/detail/halo/halo_exchange.hpp>
#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/assert.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/copy.hpp>
#include <halostep/core/detail/text/text.hpp>
#include <halostep/solvers/automaton/detail/engine.hpp>
#include <halostep/solvers/automaton/detail/grid/packed_cells.hpp>
#include <halostep/solvers/automaton/detail/grid/sweep.hpp>
#include <halostep/solvers/automaton/detail/initial_states.hpp>

namespace halostep::automaton {
namespace {

// An advance runs several generations, so that the ranks sum their populations, and a GPU waits for
// the host, only once for all of them. These bound its work on each rank, so that the caller still
// gets control back often.
constexpr std::int64_t cpu_words_per_advance = std::int64_t{1} << 26;
constexpr std::int64_t gpu_words_per_advance = std::int64_t{1} << 32;
constexpr std::int64_t max_generations_per_advance = 256;

/// How cells are packed into words, and how the words are split over the ranks.
struct GridLayout {
  Packing packing;
  Decomposition blocks;
  bool wraps;
  std::array<bool, 3> is_split{};

  GridLayout(const Problem& problem, const Options& options, int rank_count)
      : packing{std::holds_alternative<LifeRule>(problem.rule) ? 1 : 8, last_state(problem.rule),
                problem.shape.x},
        blocks(Decomposition::of_any_size(packing.words_of({{}, problem.shape}).upper, rank_count,
                                          options.process_grid)),
        wraps(problem.edges == Edges::wrap) {
    for (int axis = 0; axis < 3; ++axis) is_split[axis] = blocks.process_grid()[axis] > 1;
  }

  /// An axis that is not split needs no periodic halo, since the sweep wraps it.
  [[nodiscard]] Halo halo() const {
    return {1, Halo::Reach::corners, wraps ? is_split : std::array<bool, 3>{}};
  }

  /// A rank's block, with the margins that a Sweep requires. The margin in x is a whole cache line,
  /// so that the owned part of each row stays aligned.
  [[nodiscard]] Block block(int rank) const {
    Block block(blocks, rank, halo());
    if (block.owned.empty()) return block;
    const Index3 margin{is_split[0] ? static_cast<int>(memory_alignment / sizeof(Word)) : 0, 1, 1};
    block.stored = {block.owned.lower - margin, block.owned.upper + margin};
    return block;
  }

  /// The whole rows of `owned` that no other rank needs. If x is split, there are none.
  [[nodiscard]] Box interior(Box owned) const {
    for (int axis = 1; axis < 3; ++axis) {
      owned.lower[axis] += is_split[axis] ? 1 : 0;
      owned.upper[axis] -= is_split[axis] ? 1 : 0;
    }
    return is_split[0] ? Box{} : owned;
  }

  /// The same on every rank, provided that `on_gpu` is.
  [[nodiscard]] std::int64_t generations_per_advance(bool on_gpu) const {
    const std::int64_t words = on_gpu ? gpu_words_per_advance : cpu_words_per_advance;
    return std::clamp<std::int64_t>(
        words * blocks.process_grid().product() / blocks.shape().product(), 1,
        max_generations_per_advance);
  }
};

/// Between calls, `current_` holds the present generation with a valid halo.
class GridEngine final : public Engine {
 public:
  GridEngine(const HaloSetup& setup, const GridLayout& layout, const Rule& rule)
      : comm_(setup.comm),
        device_(setup.device),
        layout_(layout),
        rule_(make_sweep_rule(rule)),
        current_(make_cells()),
        next_(make_cells()),
        exchange_(setup),
        populations_(device_,
                     layout.generations_per_advance(comm_.min(device_.is_gpu() ? 1 : 0) == 1)) {}

  void start(const Problem& problem, const State& from) {
    comm_.collective_try([&] {
      if (!from.empty())
        return load_numbers(device_,
                            StateArchive::restoring(from).array("words", layout_.blocks.shape()),
                            current_.words(), current_.owned_words());
      if (problem.read_pattern) return current_.set_pattern(problem.read_pattern);
      if (const auto* pattern = std::get_if<Pattern>(&problem.start))
        return current_.set_pattern(*pattern);
      if (const auto* fill = std::get_if<RandomFill>(&problem.start))
        return current_.fill(*fill, problem.seed);
      current_.load(checked_state_reader(std::get<BoxReader<double>>(problem.start),
                                         layout_.packing.last_state));
    });
    add_population(current_.population());
    exchange_.exchange(current_.words());
  }

  Advance advance(const BigInteger& max_generations) override {
    HALOSTEP_ASSERT(max_generations >= 1);
    const ProfileRange range("automaton: grid generations");
    std::vector<std::uint64_t> own(
        std::min(max_generations.clamped(), std::ssize(populations_.span())));
    const std::size_t bytes = std::span(own).size_bytes();
    zero(device_, populations_.data(), bytes);
    for (std::uint64_t& population : populations_.span().first(own.size())) step(population);
    transfer(device_, populations_.data(), own.data(), bytes);
    Advance done{std::ssize(own), {own.begin(), own.end()}};
    comm_.sum_in_place(done.populations);
    population_ = static_cast<std::int64_t>(done.populations.back());
    done.populations.pop_back();
    return done;
  }

  void stimulate(std::span<const Index3> cells) override {
    add_population(
        std::ranges::count_if(cells, [&](Index3 cell) { return current_.excite(cell); }));
    exchange_.exchange(current_.words());
  }

  void report(Result& result) const override { result.population = population_; }

  [[nodiscard]] std::optional<Region> bounds() const override {
    const Box box = comm_.all_reduce(current_.bounds(), Hull());
    return box.empty() ? std::nullopt : std::optional(Region::of(box));
  }

  [[nodiscard]] Window window(const std::array<BigInteger, 3>& first, Index3 shape) const override {
    Index3 corner;
    for (int axis = 0; axis < 3; ++axis) corner[axis] = static_cast<int>(first[axis].clamped());
    const Box owned = current_.owned().shifted(Index3{} - corner) & Box{{}, shape};
    return {shape, owned.empty() ? Box{} : owned,
            [this, corner](const Box& box, std::span<std::uint8_t> to) {
              current_.read(box.shifted(corner), to);
            }};
  }

  void save(const StateArchive& archive) override {
    archive.save_array("words", {layout_.blocks.shape(), current_.owned_words(),
                                 converting_reader<double>(device_, current_.words())});
  }

 private:
  [[nodiscard]] PackedCells make_cells() const {
    return comm_.collective_try(
        [&] { return PackedCells(device_, layout_.block(comm_.rank()), layout_.packing); });
  }

  /// Collective.
  void add_population(std::int64_t own) { population_ += comm_.all_reduce(own, std::plus()); }

  /// Computes one generation, and adds this rank's count to `population`, which is on the device.
  void step(std::uint64_t& population) {
    const auto sweep = [&](const Box& box) {
      sweep_box(device_, rule_,
                {current_.words(), next_.words(), box, layout_.blocks.shape(), layout_.packing,
                 layout_.wraps, layout_.is_split, &population});
    };
    // The faces go first so that their messages travel while the interior is computed.
    const Box interior = layout_.interior(current_.owned_words());
    {
      const ProfileRange range("automaton: sweep faces");
      for (const Box& face : difference(current_.owned_words(), interior)) sweep(face);
    }
    exchange_.start(next_.words());
    {
      const ProfileRange range("automaton: sweep interior");
      sweep(interior);
    }
    const ProfileRange range("automaton: finish exchange");
    exchange_.finish(next_.words());
    std::swap(current_, next_);
  }

  Communicator comm_;
  Device device_;
  GridLayout layout_;
  SweepRule rule_;
  PackedCells current_;
  PackedCells next_;
  HaloExchange exchange_;
  Buffer<std::uint64_t> populations_;  ///< this rank's, for each generation of an advance
  std::int64_t population_ = 0;        ///< of all ranks, in the present generation
};

}  // namespace

Box cells_of_rank(const Problem& problem, const Options& options, int rank, int rank_count) {
  const GridLayout layout(problem, options, rank_count);
  return layout.packing.cells_of(layout.blocks.owned(rank));
}

std::unique_ptr<Engine> make_grid_engine(const Communicator& comm, const Device& device,
                                         const Problem& problem, const Options& options,
                                         const State& from) {
  const GridLayout layout =
      comm.collective_try([&] { return GridLayout(problem, options, comm.size()); });
  const HaloSetup setup{comm,          device,       layout.blocks,
                        layout.halo(), sizeof(Word), options.halo_route};
  const std::int64_t bytes =
      2 * DistributedArray<Word>::bytes(layout.block(comm.rank())) + setup.buffer_bytes();
  require_memory(comm, device, static_cast<double>(bytes), "a box of " + shape_text(problem.shape));
  auto engine = std::make_unique<GridEngine>(setup, layout, problem.rule);
  engine->start(problem, from);
  return engine;
}

}  // namespace halostep::automaton
