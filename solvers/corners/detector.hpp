#pragma once

#include <memory>
#include <vector>

#include <halostep/core/device.hpp>
#include <halostep/core/grid_function.hpp>
#include <halostep/solvers/corners/problem.hpp>

namespace halostep::corners {

class Workspace;

/// Finds corners on one device, without MPI, and keeps its memory from one image to the next:
///
///   Detector detector(Device::cpu(4), {.min_distance = 5});
///   for (const Corner& corner : detector.detect(image_of(pixels, width, height))) ...
///
/// Bad options or sizes throw an Error. For speed, the values of float pixels are not checked: the
/// largest should be from 1e-6 to 1e8, since the response goes as its fourth power.
class Detector {
 public:
  explicit Detector(const Device& device, const Options& options = {});
  Detector(Detector&&) noexcept;
  Detector& operator=(Detector&&) noexcept;
  ~Detector();

  /// Strongest first. Of equal ones, the later pixel comes first.
  std::vector<Corner> detect(const Image& image);
  /// The last image's, as a grid of shape (width, height, 1), while the detector lives.
  [[nodiscard]] BoxReader<float> response() const;

 private:
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace halostep::corners
