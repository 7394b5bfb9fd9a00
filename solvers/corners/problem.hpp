#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include <halostep/core/image.hpp>

namespace halostep::corners {

/// The weights of the mean of the gradients' products over 3x3 pixels.
enum class Window : std::uint8_t {
  binomial,  ///< 1 2 1 on each axis
  box,       ///< equal, as in OpenCV's cornerHarris(image, 3, 3, k)
};

struct Options {
  Window window = Window::binomial;
  double k = 0.04;          ///< the response is det - k trace^2
  double quality = 0.01;    ///< a corner's response is above this share of the image's largest
  double min_distance = 0;  ///< in pixels, from any stronger corner that is kept
  std::optional<std::int64_t> max_corners{};  ///< of each image
};

/// x counts columns from the left, and y rows from the first, both from 0.
struct Corner {
  int x = 0;
  int y = 0;
  float response = 0;

  friend bool operator==(const Corner&, const Corner&) = default;
};

struct Problem {
  std::int64_t images = 1;
  /// Gives any of the images, on any rank. Several threads call it at once, and read what it gives.
  /// An input error from it, or from the reading, costs only that image.
  std::function<Image(std::int64_t index)> open;
};

}  // namespace halostep::corners
