#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <halostep/core/device.hpp>

namespace halostep {

/// A cache line, and the widest SIMD vector.
inline constexpr std::size_t memory_alignment = 64;

/// Aligned memory on a device, filled with zeros.
std::shared_ptr<std::byte> allocate(const Device& device, std::size_t bytes);

std::shared_ptr<std::byte> allocate_on_host(const Device& device, std::size_t bytes);

/// On a GPU the work is queued.
void zero(const Device& device, void* memory, std::size_t bytes);

/// Copies between any two of the host and the device, and returns when the copy is done.
void transfer(const Device& device, const void* from, void* to, std::size_t bytes);

/// A copy of values that lie on a device.
template <class T>
std::vector<std::remove_const_t<T>> to_host(const Device& device, std::span<T> values) {
  std::vector<std::remove_const_t<T>> copied(values.size());
  transfer(device, values.data(), copied.data(), values.size_bytes());
  return copied;
}

/// Owns a run of plain values on a device, zero at first.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Device& device, std::size_t size)
      : memory_(allocate(device, size * sizeof(T))), size_(size) {}
  Buffer(const Device& device, std::span<const T> values) : Buffer(device, values.size()) {
    transfer(device, values.data(), data(), values.size_bytes());
  }
  /// In host memory that the device's kernels reach too. It is not cleared.
  static Buffer on_host(const Device& device, std::size_t size) {
    Buffer buffer;
    buffer.memory_ = allocate_on_host(device, size * sizeof(T));
    buffer.size_ = size;
    return buffer;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;
  ~Buffer() = default;

  /// Makes room for at least this many values. If it has to grow, the old ones are lost.
  void reserve(const Device& device, std::size_t size) {
    if (size <= size_) return;
    *this = {};
    *this = Buffer(device, size);
  }
  void reserve_on_host(const Device& device, std::size_t size) {
    if (size <= size_) return;
    *this = {};
    *this = on_host(device, size);
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.get()); }
  [[nodiscard]] std::span<T> span() const { return {data(), size_}; }

 private:
  std::shared_ptr<std::byte> memory_;
  std::size_t size_ = 0;
};

}  // namespace halostep
