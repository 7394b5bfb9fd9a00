#pragma once
// An automaton as its definition reads, and random problems for it.

#include <halostep/solvers/automaton/solver.hpp>

#include "support/field.hpp"
#include "support/random.hpp"

namespace halostep::test {

using States = Field<std::uint8_t>;

inline std::vector<Index3> neighbours_of(automaton::Neighbourhood kind) {
  using enum automaton::Neighbourhood;
  const std::vector<Index3> face{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const std::vector<Index3> slanted{{0, 1, -1}, {1, 0, -1}, {1, -1, 0}};
  const std::vector<Index3> other_edge{{0, 1, 1}, {1, 0, 1}, {1, 1, 0}};
  const std::vector<Index3> corner{{1, 1, 1}, {1, 1, -1}, {1, -1, 1}, {-1, 1, 1}};
  std::vector<Index3> all;
  const auto add = [&](bool is_wanted, const std::vector<Index3>& half) {
    for (const Index3 offset : is_wanted ? half : std::vector<Index3>())
      all.insert(all.end(), {offset, Index3{} - offset});
  };
  add(kind == moore || kind == faces || kind == hexahedral, face);
  add(kind == moore || kind == edges || kind == hexahedral, slanted);
  add(kind == moore || kind == edges, other_edge);
  add(kind == moore || kind == corners, corner);
  return all;
}

inline States next_generation(const automaton::Rule& rule, const States& now, bool wraps) {
  const auto* life = std::get_if<automaton::LifeRule>(&rule);
  const auto medium =
      life != nullptr ? automaton::ExcitableRule{1, 0} : std::get<automaton::ExcitableRule>(rule);
  const auto offsets =
      neighbours_of(life != nullptr ? life->neighbourhood : automaton::Neighbourhood::faces);
  States next(now.box);
  each_node(now.box, [&](Index3 cell) {
    int active = 0;
    for (const Index3 offset : offsets) {
      Index3 other = cell + offset;
      for (int axis = 0; wraps && axis < 3; ++axis)
        other[axis] = (other[axis] + now.box.upper[axis]) % now.box.upper[axis];
      const int neighbour = now.box.contains(other) ? now[other] : 0;
      active += neighbour >= 1 && neighbour <= medium.active ? 1 : 0;
    }
    int state = active > 0 ? 1 : 0;
    if (now[cell] > 0) state = (now[cell] + 1) % (medium.active + medium.refractory + 1);
    if (life != nullptr)
      state = static_cast<int>((now[cell] > 0 ? life->survival : life->birth) >> active & 1);
    next[cell] = static_cast<std::uint8_t>(state);
  });
  return next;
}

struct AutomatonCase {
  automaton::Problem problem;
  States cells{{}};  ///< at the end
  std::vector<double> populations;

  AutomatonCase(int seed, automaton::Edges edges, int widest) {
    Random random(seed);
    int states = 1;
    if (seed % 7 < 5) {
      const auto kind = static_cast<automaton::Neighbourhood>(seed % 7);
      const int all = (2 << neighbours_of(kind).size()) - 1;
      problem.rule =
          automaton::LifeRule{0U + random.integer(0, all), random.integer(0, all) & ~1U, kind};
    } else {
      states = random.integer(1, seed % 7 == 5 ? 6 : 254);
      const int active = random.integer(1, states);
      problem.rule = automaton::ExcitableRule{active, states - active};
    }
    problem.shape = {
        seed % 5 == 0 ? 32 * random.integer(1, widest / 32 + 1) : random.integer(1, widest),
        random.integer(1, 9), random.integer(1, 11)};
    problem.edges = edges;
    const int steps = random.integer(1, 9);
    problem.steps = steps;
    const Box box{{}, problem.shape};
    cells = States(box.grown(edges == automaton::Edges::none ? steps : 0));
    Field<> start(box);
    Pattern pattern;
    const double density = random.real(0.02, 0.98);
    each_node(box, [&](Index3 cell) {
      if (random.real(0, 1) > density) return;
      start[cell] = cells[cell] = static_cast<std::uint8_t>(random.integer(1, states));
      pattern.push_back({cell, 1, cells[cell]});
    });
    problem.start = pattern;
    if (random.coin()) problem.start = start.reader();
    for (int i = random.integer(0, 3); i > 0; --i) {
      const Index3 cell{random.integer(0, box.upper.x - 1), random.integer(0, box.upper.y - 1),
                        random.integer(0, box.upper.z - 1)};
      problem.stimuli.push_back({cell, random.integer(0, steps)});
    }
    play(steps);
  }

 private:
  void play(int steps) {
    for (int generation = 0; generation <= steps; ++generation) {
      if (generation > 0)
        cells = next_generation(problem.rule, cells, problem.edges == automaton::Edges::wrap);
      for (const automaton::Stimulus& stimulus : problem.stimuli) {
        if (stimulus.generation == generation) cells[stimulus.cell] = 1;
      }
      populations.push_back(
          static_cast<double>(std::ssize(cells.values) - std::ranges::count(cells.values, 0)));
    }
  }
};

}  // namespace halostep::test
