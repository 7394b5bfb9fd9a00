#pragma once

#include <cmath>

#include <halostep/core/philox.hpp>

namespace halostep::replicate {

/// The random numbers of one replication: a Philox stream that depends only on the seed and on the
/// replication's index.
class Random {
 public:
  /// On a GPU, a thread that needs more than `most_blocks` of four numbers ends there. That is how
  /// the trial of the mappings stays short, however long the model is.
  HALOSTEP_HOST_DEVICE Random(std::uint64_t seed, std::int64_t replication,
                              std::uint64_t most_blocks = ~0ULL)
      : seed_(seed), replication_(replication), most_blocks_(most_blocks) {}

  /// Counted from 0.
  [[nodiscard]] HALOSTEP_HOST_DEVICE std::int64_t replication() const { return replication_; }

  HALOSTEP_HOST_DEVICE std::uint32_t bits() {
    if (left_ == 0) refill();
    // Shifting, unlike indexing, keeps the block in a GPU's registers.
    const std::uint32_t next = block_[0];
    block_ = {block_[1], block_[2], block_[3], 0};
    --left_;
    return next;
  }
  /// From 0 up to, but not including, `count`.
  HALOSTEP_HOST_DEVICE int below(int count) {
    return static_cast<int>(high(std::uint64_t{bits()} * static_cast<std::uint32_t>(count)));
  }
  /// Strictly between 0 and 1, with 52 random bits.
  HALOSTEP_HOST_DEVICE double uniform() {
    const std::uint64_t first = bits();
    return (static_cast<double>(first << 20 | bits() >> 12) + 0.5) * 0x1p-52;
  }
  /// With the mean 1.
  HALOSTEP_HOST_DEVICE double exponential() { return -std::log(uniform()); }
  /// With the mean 0 and the variance 1.
  HALOSTEP_HOST_DEVICE double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(6.283185307179586 * uniform());
  }

 private:
  HALOSTEP_HOST_DEVICE static std::uint32_t low(std::uint64_t word) {
    return static_cast<std::uint32_t>(word);
  }
  HALOSTEP_HOST_DEVICE static std::uint32_t high(std::uint64_t word) { return low(word >> 32); }

  HALOSTEP_HOST_DEVICE static void end_gpu_thread() {
#ifdef __CUDA_ARCH__
    asm volatile("exit;");
#endif
  }

  HALOSTEP_HOST_DEVICE void refill() {
    if (blocks_ == most_blocks_) end_gpu_thread();
    block_ = halostep::detail::philox(
        {low(blocks_), high(blocks_), low(replication_), high(replication_)},
        {low(seed_), high(seed_)});
    ++blocks_;
    left_ = 4;
  }

  std::uint64_t seed_;
  std::int64_t replication_;
  std::uint64_t most_blocks_;
  std::uint64_t blocks_ = 0;
  std::array<std::uint32_t, 4> block_{};
  int left_ = 0;
};

}  // namespace halostep::replicate
