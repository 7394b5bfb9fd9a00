#pragma once

#include <halostep/core/detail/device/growth.hpp>
#include <halostep/nbody/arrays.hpp>
#include <halostep/nbody/kernel.hpp>

namespace halostep::nbody {

/// A structure of arrays: one plane of values for each component.
struct PlaneView {
  double* first = nullptr;
  std::int64_t stride = 0;

  HALOSTEP_HOST_DEVICE double& operator()(int component, std::int64_t item) const {
    return first[component * stride + item];
  }
  [[nodiscard]] HALOSTEP_HOST_DEVICE Vector3 vector(int item) const {
    return {(*this)(0, item), (*this)(1, item), (*this)(2, item)};
  }
};

/// Sources in scaled units.
struct SourceView {
  PlaneView positions;
  PlaneView strengths;

  /// The strengths follow the three planes of the positions.
  static SourceView in(const PlaneView& planes) {
    return {planes, {planes.first + 3 * planes.stride, planes.stride}};
  }

  /// One value of a source's record.
  HALOSTEP_HOST_DEVICE double& operator()(int part, int source) const {
    return part < 3 ? positions(part, source) : strengths(part - 3, source);
  }
};

/// Owns planes on a device, and keeps their memory when they are filled again.
class Planes {
 public:
  /// The CPU's vector loads may read this far past the last item.
  static constexpr int padding = 16;

  /// The values are undefined afterwards.
  PlaneView resize(const Device& device, int components, int count) {
    const std::int64_t stride = std::int64_t{count} + padding;
    return view_ = {make_room(device, values_, components * stride), stride};
  }
  // These take item i from `order[i]`, or from i if `order` is null, and bring it to scaled units.
  void load_positions(const Device& device, const ScaledKernel& kernel, const PointList& points,
                      const int* order);
  void load_strengths(const Device& device, const ScaledKernel& kernel, Strided strengths,
                      int count, const int* order);

  [[nodiscard]] const PlaneView& view() const { return view_; }

 private:
  Buffer<double> values_;
  PlaneView view_;
};

}  // namespace halostep::nbody
