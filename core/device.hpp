#pragma once

#include <cstddef>
#include <memory>
#include <string>

struct CUstream_st;

namespace halostep {

/// Where a rank computes: on its CPU threads, or on one GPU through one stream.
/// Copies refer to the same stream. A process drives one GPU at most.
class Device {
 public:
  static Device cpu(int threads);
  /// Throws if the GPU with this index cannot be used. The threads prepare its work on the host.
  static Device cuda(int index, int threads = 1);
  /// The GPUs that this process can see: 0 without a driver, or in a build without CUDA.
  static int gpu_count();

  [[nodiscard]] bool is_gpu() const { return stream_ != nullptr; }
  [[nodiscard]] int threads() const { return threads_; }
  /// The model of the processor.
  [[nodiscard]] std::string name() const;
  /// The `cudaStream_t` that work is queued on; null on the CPU, where work is done at once.
  [[nodiscard]] CUstream_st* stream() const { return stream_.get(); }
  /// Returns when all queued work is done.
  void synchronize() const;

 private:
  friend struct ReductionScratch;

  Device() = default;

  int threads_ = 1;
  std::shared_ptr<CUstream_st> stream_;
  std::shared_ptr<std::byte> scratch_;
};

}  // namespace halostep
