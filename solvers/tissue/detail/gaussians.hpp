#pragma once
// exp(-k d) as a sum of Gaussians. Each is a product of one factor for each axis, so it spreads
// over a lattice in three passes, whatever the number of cells.

#include <vector>

namespace halostep::tissue {

/// weight * exp(-rate * d^2), and zero beyond `radius` sites on any axis.
struct Gaussian {
  double weight;
  double rate;
  int radius;
};

/// The distance in sites at which the kernel falls to a millionth, or `longest` if that is less.
int range_of(double decay, int longest);

/// Within that range, their sum is the kernel to a relative 1e-4 at every site.
std::vector<Gaussian> gaussians_for(double decay, int longest);

}  // namespace halostep::tissue
