#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>

namespace halostep {

inline constexpr int most_pixels_a_side = 1'000'000;

/// Black is 0, and white is 255, 65535 or 1.
enum class PixelType : std::uint8_t { uint8, uint16, float32 };

/// A grey image: in host memory, or read when it is needed. Its rows lie together, with no gaps.
struct Image {
  int width = 0;
  int height = 0;
  PixelType type = PixelType::float32;
  const void* pixels = nullptr;
  /// If there are no `pixels`, puts `count` rows into host memory. It is called once at most.
  std::function<void(int first, int count, void* to)> read{};
  std::string name = "the image";  ///< for messages

  [[nodiscard]] std::int64_t row_bytes() const {
    return std::int64_t{width} << static_cast<int>(type);
  }
};

/// Refers to pixels that must outlive the image.
template <class T>
Image image_of(const T* pixels, int width, int height) {
  static_assert(std::is_same_v<T, std::uint8_t> || std::is_same_v<T, std::uint16_t> ||
                std::is_same_v<T, float>);
  return {width, height, static_cast<PixelType>(sizeof(T) / 2), pixels};
}

}  // namespace halostep
