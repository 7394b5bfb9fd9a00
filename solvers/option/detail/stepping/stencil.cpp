#include <halostep/solvers/option/detail/stepping/stencil.hpp>

#include <halostep/core/detail/math/vectors.hpp>

namespace halostep::option {
namespace {

/// A step that makes up for averaging can have less variance than this, or even a negative one. It
/// is then a plain step.
constexpr double min_variance = step_variance / 100;

/// The variance across an exercise boundary, whose direction is not known.
double typical_variance(const Matrix3& covariance, int axes) {
  double sum = 0;
  for (int axis = 0; axis < axes; ++axis) sum += covariance[axis][axis];
  return std::max(sum / axes, min_variance);
}

}  // namespace

Stencil::Stencil(const Lattice& lattice, double discount, const Vector3& mean,
                 const Matrix3& covariance)
    : xy(discount * covariance[0][1]),
      xz(discount * covariance[0][2]),
      yz(covariance[1][2]),
      pasting(typical_variance(covariance, lattice.axes)),
      drift((1 / pasting.variance) * mean),
      decay((1 - discount) / pasting.variance) {
  if (pasting.variance == min_variance) pasting.limit = 0;
  for (int axis = 0; axis < lattice.axes; ++axis) {
    const double scale = axis == 0 ? discount : 1;
    const double moment = covariance[axis][axis] + mean[axis] * mean[axis];
    axes[axis] = {{scale * (moment - mean[axis]) / 2, scale * (1 - moment),
                   scale * (moment + mean[axis]) / 2},
                  std::exp(lattice.loadings[axis][axis] * lattice.spacing)};
  }
}

}  // namespace halostep::option
