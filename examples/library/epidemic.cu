// A model of your own: how many of a town catch an infection, by Gillespie's method.

#include <cstdio>

#include <halostep/comm/placement.hpp>
#include <halostep/solvers/replicate/solver.hpp>

namespace {

struct Epidemic {
  int people;
  double reproduction_number;

  HALOSTEP_HOST_DEVICE double operator()(halostep::replicate::Random& random) const {
    int susceptible = people - 1;
    for (int infectious = 1; infectious > 0;) {
      const double infections = reproduction_number * susceptible / people;  // for each recovery
      if (random.uniform() * (infections + 1) < infections) {
        --susceptible;
        ++infectious;
      } else {
        --infectious;
      }
    }
    return people - susceptible;
  }
};

}  // namespace

int main() {
  int support = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &support);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  {
    halostep::replicate::Solver solver(MPI_COMM_WORLD, halostep::choose_device(MPI_COMM_WORLD),
                                       {Epidemic{1000, 2}, 20'000});
    while (!solver.finished()) solver.advance();
    const auto [low, high] = solver.result().interval;
    if (rank == 0) std::printf("on average, %.0f to %.0f people catch it\n", low, high);
  }
  MPI_Finalize();
}
