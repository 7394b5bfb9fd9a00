#pragma once

#include <halostep/core/detail/device/buffer.hpp>
#include <halostep/core/grid.hpp>
#include <halostep/core/grid_function.hpp>
#include <halostep/core/points.hpp>

namespace halostep::solvation {

/// The positions of those nodes of a block that lie on the faces of the grid.
std::vector<Vector3> face_positions(const Grid& grid, const Box& owned);

/// Reads those nodes from an array on the device that starts with their values, in that order.
BoxReader<double> face_reader(const Device& device, const Grid& grid, const Box& owned,
                              const double* values);

}  // namespace halostep::solvation
