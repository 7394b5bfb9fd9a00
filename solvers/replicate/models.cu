#include <algorithm>
#include <numbers>

#include <halostep/solvers/replicate/models.hpp>

namespace halostep::replicate {
namespace {

struct Darts {
  int length;

  HALOSTEP_HOST_DEVICE double operator()(Random& random) const {
    int hits = 0;
    for (int i = 0; i < length; ++i) {
      // Whole numbers, since most GPUs are slow in double precision.
      const std::uint64_t x = random.bits() >> 1 | 1;
      const std::uint64_t y = random.bits() >> 1 | 1;
      hits += x * x + y * y < std::uint64_t{1} << 62 ? 1 : 0;
    }
    return 4.0 * hits / length;
  }
};

struct Walk {
  static constexpr int moves = 32;

  int length;

  /// Round the rim of a board of 9 by 9.
  HALOSTEP_HOST_DEVICE static constexpr std::array<int, 2> step_of(int move) {
    std::array step{4, move % 8 - 4};
    for (int turn = 0; turn < move / 8; ++turn) step = {-step[1], step[0]};
    return step;
  }

  template <int First, int Count>
  HALOSTEP_HOST_DEVICE static void take(int move, std::int64_t& x, std::int64_t& y) {
    if constexpr (Count > 1) {
      if (move < First + Count / 2) return take<First, Count / 2>(move, x, y);
      take<First + Count / 2, Count / 2>(move, x, y);
    } else {
      constexpr std::array<int, 2> step = step_of(First);
      x += step[0];
      y += step[1];
#ifdef __CUDA_ARCH__
      asm volatile("" : "+l"(x), "+l"(y));  // or the compiler would merge the branches
#endif
    }
  }

  HALOSTEP_HOST_DEVICE double operator()(Random& random) const {
    std::int64_t x = 0;
    std::int64_t y = 0;
    for (int i = 0; i < length; ++i) take<0, moves>(random.below(moves), x, y);
    return static_cast<double>(x * x + y * y);
  }
};

struct Queue {
  int length;
  double arrival_rate;
  double service_rate;

  HALOSTEP_HOST_DEVICE double operator()(Random& random) const {
    const bool finds_it_busy = random.uniform() * service_rate < arrival_rate;
    double wait = finds_it_busy ? random.exponential() / (service_rate - arrival_rate) : 0;
    double sum = 0;
    for (int i = 0; i < length; ++i) {
      sum += wait;
      // Lindley's recursion.
      wait += random.exponential() / service_rate;
      wait = std::max(wait - random.exponential() / arrival_rate, 0.0);
    }
    return sum / length;
  }
};

int checked(int length) {
  if (length < 1) throw input_error("the length of a replication must be positive");
  return length;
}

}  // namespace

KnownModel pi_model(int length) { return {Darts{checked(length)}, std::numbers::pi}; }

KnownModel walk_model(int length) {
  double squares = 0;
  for (int move = 0; move < Walk::moves; ++move) {
    const auto [x, y] = Walk::step_of(move);
    squares += x * x + y * y;
  }
  return {Walk{checked(length)}, length * squares / Walk::moves};
}

KnownModel queue_model(int length, double arrival_rate, double service_rate) {
  const bool is_stable = arrival_rate > 0 && arrival_rate < service_rate;
  if (!is_stable)
    throw input_error(
        "the arrival rate must be positive and below the service rate, or the queue grows without "
        "end");
  return {Queue{checked(length), arrival_rate, service_rate},
          arrival_rate / service_rate / (service_rate - arrival_rate)};
}

}  // namespace halostep::replicate
