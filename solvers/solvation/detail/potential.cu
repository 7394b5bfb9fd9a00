#include <halostep/comm/detail/halo/halo_exchange.hpp>
#include <halostep/core/detail/grid/sample.hpp>
#include <halostep/core/detail/parallel/for_each_index.hpp>
#include <halostep/core/detail/parallel/reduce.hpp>
#include <halostep/solvers/solvation/detail/local_fit.hpp>
#include <halostep/solvers/solvation/detail/potential.hpp>

namespace halostep::solvation {
namespace {

struct FindSide {
  MediumView medium;
  SurfaceView surface;
  const Vector3* points;
  PointSide* sides;

  HALOSTEP_HOST_DEVICE void operator()(int index) const {
    PointSide side{surface.depth_at(points[index]), false};
    for_each_support(medium, points[index], side.is_solute(),
                     [&](Index3, const Vector3&, double) { side.is_resolved = true; });
    sides[index] = side;
  }
};

struct FitPoint {
  MediumView medium;
  View<const double> v;
  const Vector3* points;
  PointValues* values;

  HALOSTEP_HOST_DEVICE void operator()(int index) const {
    const Grid& grid = medium.grid;
    LocalFit fit(std::cbrt(grid.spacing(0) * grid.spacing(1) * grid.spacing(2)));
    for_each_support(medium, points[index], values[index].is_solute,
                     [&](Index3 node, const Vector3& offset, double weight) {
                       fit.add(offset, weight, v[node]);
                     });
    const auto [potential, x, y, z] = fit.solve();
    values[index].potential = potential;
    values[index].field = {x, y, z};
  }
};

struct WritePotential {
  MediumView medium;
  View<const double> v;
  const double* coulomb;
  View<double> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    to[node] = v[node] + (medium.is_solute(node) ? coulomb[medium.solute_nodes.find(node)] : 0);
  }
};

/// Central differences, or one-sided ones beside the surface and on the faces.
struct WriteField {
  MediumView medium;
  View<const double> v;
  const Vector3* coulomb;
  View<Vector3> to;

  [[nodiscard]] HALOSTEP_HOST_DEVICE double slope(Index3 node, int axis) const {
    const auto beside = [&](int step) {
      const Index3 other = moved(node, axis, step);
      return medium.grid.nodes().contains(other) &&
                     medium.is_solute(other) == medium.is_solute(node)
                 ? other
                 : node;
    };
    const Index3 before = beside(-1);
    const Index3 after = beside(1);
    return (v[after] - v[before]) /
           (std::max(after[axis] - before[axis], 1) * medium.grid.spacing(axis));
  }

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    to[node] = (medium.is_solute(node) ? coulomb[medium.solute_nodes.find(node)] : Vector3{}) -
               Vector3{slope(node, 0), slope(node, 1), slope(node, 2)};
  }
};

struct WriteSolute {
  MediumView medium;
  View<std::int8_t> to;

  HALOSTEP_HOST_DEVICE void operator()(Index3 node) const {
    to[node] = medium.is_solute(node) ? 1 : 0;
  }
};

struct Squares {
  double weight, sum;

  HALOSTEP_HOST_DEVICE Squares operator+(const Squares& other) const {
    return {weight + other.weight, sum + other.sum};
  }
};

/// The links along which the share of the salt changes make up the ions' surface. Each counts by
/// that change, with the potential at its saltier end.
struct OnIonSurface {
  MediumView medium;
  View<const double> v;

  HALOSTEP_HOST_DEVICE Squares operator()(Index3 node) const {
    Squares squares{};
    HALOSTEP_GPU_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Index3 next = moved(node, axis, 1);
      if (medium.codes[next] == medium.codes[node]) continue;
      const double change = medium.salt_share(next) - medium.salt_share(node);
      const double potential = v[change > 0 ? next : node];
      squares = squares + Squares{std::fabs(change), std::fabs(change) * potential * potential};
    }
    return squares;
  }
};

}  // namespace

std::vector<PointSide> sides_of(const Device& device, const MediumView& medium,
                                const SurfaceView& surface, std::span<const Vector3> points) {
  const Buffer<Vector3> on_device(device, points);
  const Buffer<PointSide> sides(device, points.size());
  for_each_index(device, static_cast<int>(points.size()),
                 FindSide{medium, surface, on_device.data(), sides.data()});
  return to_host(device, sides.span());
}

Potential::Potential(const HaloSetup& setup, const Medium& medium, const TargetValues& coulomb,
                     const BoxReader<double>& solution)
    : comm_(setup.comm),
      device_(setup.device),
      medium_(medium.view()),
      coulomb_potentials_(coulomb.potentials.data() + medium.first_solute_position()),
      coulomb_fields_(coulomb.fields.data() + medium.first_solute_position()),
      solution_(comm_.collective_try([&] {
        DistributedArray<double> array(device_, medium.block());
        Sampler(device_, medium_.grid, solution).sample(0, medium_.owned, array.view());
        return array;
      })) {
  HaloExchange(setup).exchange(solution_.view());
}

void Potential::write_potential(const Box& box, double* to) const {
  for_each(device_, box,
           WritePotential{medium_, solution_.view(), coulomb_potentials_, packed_view(to, box)});
}

void Potential::write_field(const Box& box, double* to) const {
  for_each(device_, box,
           WriteField{medium_, solution_.view(), coulomb_fields_,
                      packed_view(reinterpret_cast<Vector3*>(to), box)});
}

void Potential::write_solute(const Box& box, std::int8_t* to) const {
  for_each(device_, box, WriteSolute{medium_, packed_view(to, box)});
}

std::vector<PointValues> Potential::fit(std::span<const Vector3> points,
                                        std::span<const PointValues> sides) const {
  const Buffer<Vector3> on_device(device_, points);
  const Buffer<PointValues> values(device_, sides);
  for_each_index(device_, static_cast<int>(points.size()),
                 FitPoint{medium_, solution_.view(), on_device.data(), values.data()});
  return to_host(device_, values.span());
}

double Potential::on_ion_surface() const {
  const Box link_starts = medium_.owned & Box{{}, medium_.grid.shape - Index3{1, 1, 1}};
  const Squares squares = comm_.sum(
      reduce(device_, link_starts, Squares{}, Sum{}, OnIonSurface{medium_, solution_.view()}));
  return squares.weight > 0 ? std::sqrt(squares.sum / squares.weight) : 0;
}

}  // namespace halostep::solvation
