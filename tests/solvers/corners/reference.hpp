#pragma once
// OpenCV's answers, and seeded images to ask it about.

#include <opencv2/imgproc.hpp>

#include <halostep/solvers/corners/detector.hpp>

#include "support/random.hpp"

namespace halostep::corners {

inline std::ostream& operator<<(std::ostream& stream, const Corner& corner) {
  return stream << corner.response << " at " << corner.x << ", " << corner.y;
}

inline Image image_in(const cv::Mat& pixels) {
  if (pixels.depth() == CV_8U)
    return image_of(pixels.ptr<std::uint8_t>(), pixels.cols, pixels.rows);
  if (pixels.depth() == CV_32F) return image_of(pixels.ptr<float>(), pixels.cols, pixels.rows);
  return image_of(pixels.ptr<std::uint16_t>(), pixels.cols, pixels.rows);
}

inline cv::Mat intensities_of(const cv::Mat& pixels) {
  const double white = pixels.depth() == CV_32F ? 1 : pixels.depth() == CV_8U ? 255 : 65535;
  cv::Mat intensities;
  pixels.convertTo(intensities, CV_32F, 1 / white);
  return intensities;
}

/// Noise of any pixel type.
inline cv::Mat random_pixels(test::Random& random, int width, int height) {
  const int type = random.integer(0, 2);
  cv::Mat pixels(height, width, std::array{CV_8U, CV_16U, CV_32F}[type]);
  cv::RNG(random.integer(1, 1 << 30))
      .fill(pixels, cv::RNG::UNIFORM, 0, std::array{256, 65536, 1}[type]);
  return pixels;
}

inline Options random_options(test::Random& random) {
  return {random.coin() ? Window::box : Window::binomial, random.real(0.02, 0.1),
          random.real(0.001, 0.3), random.coin() ? 0 : random.real(0.5, 12),
          random.coin() ? std::nullopt : std::optional(random.integer(1, 400))};
}

/// OpenCV has no binomial window, so that one is put together from its filters, in double
/// precision.
inline cv::Mat expected_response(const cv::Mat& pixels, const Options& options) {
  cv::Mat response;
  if (options.window == Window::box) {
    cv::cornerHarris(intensities_of(pixels), response, 3, 3, options.k);
    return response;
  }
  cv::Mat x;
  cv::Mat y;
  intensities_of(pixels).convertTo(response, CV_64F);
  cv::Sobel(response, x, CV_64F, 1, 0, 3, 0.25);
  cv::Sobel(response, y, CV_64F, 0, 1, 3, 0.25);
  std::array<cv::Mat, 3> means{x.mul(x), x.mul(y), y.mul(y)};
  const cv::Matx31d weights{0.25, 0.5, 0.25};
  for (cv::Mat& mean : means) cv::sepFilter2D(mean.clone(), mean, CV_64F, weights, weights);
  const auto& [xx, xy, yy] = means;
  const cv::Mat trace = xx + yy;
  cv::Mat(xx.mul(yy) - xy.mul(xy) - options.k * trace.mul(trace)).convertTo(response, CV_32F);
  return response;
}

/// The definition, in quadratic time.
inline std::vector<Corner> expected_corners(const cv::Mat& response, const Options& options) {
  double peak = 0;
  cv::minMaxLoc(response, nullptr, &peak);
  const auto threshold = static_cast<float>(std::max(peak, 0.0) * options.quality);
  cv::Mat highest;
  cv::dilate(response, highest, {});
  std::vector<Corner> maxima;
  for (int y = response.rows - 2; y > 0; --y) {
    for (int x = response.cols - 2; x > 0; --x) {
      const float value = response.at<float>(y, x);
      if (value > threshold && value == highest.at<float>(y, x)) maxima.push_back({x, y, value});
    }
  }
  std::ranges::stable_sort(maxima, std::greater(), &Corner::response);
  std::vector<Corner> kept;
  for (const Corner& corner : maxima) {
    const auto is_close = [&](const Corner& other) {
      return std::hypot(corner.x - other.x, corner.y - other.y) < options.min_distance;
    };
    if (options.min_distance == 0 || std::ranges::none_of(kept, is_close)) kept.push_back(corner);
    if (std::ssize(kept) == options.max_corners) break;
  }
  return kept;
}

inline cv::Mat read_all(const BoxReader<float>& read, const Box& box) {
  cv::Mat values(box.shape().y, box.shape().x, CV_32F);
  read(box, {values.ptr<float>(), values.total()});
  return values;
}

struct Detection {
  std::vector<Corner> corners;
  cv::Mat response;
};

inline Detection detect(const Device& device, const cv::Mat& pixels, const Options& options = {}) {
  Detector detector(device, options);
  return {detector.detect(image_in(pixels)),
          read_all(detector.response(), {{}, {pixels.cols, pixels.rows, 1}})};
}

}  // namespace halostep::corners
