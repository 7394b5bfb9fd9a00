#pragma once
// Fields that are derived node by node from the fine grid's iterate and obstacles.

#include <span>

#include <halostep/solvers/obstacle/detail/fine_grid.hpp>
#include <halostep/solvers/obstacle/detail/time_steps.hpp>

namespace halostep::obstacle {

/// Sets the next array's unknowns to max(obstacle, 0), whose residual is the unit of all others.
void put_reference_in_next(const FineGrid& fine_grid, const ArrayOrConstant& obstacle);

/// Prepares a BDF2 step from the iterate u and the solution before it, in one pass:
///
///     rhs += m (last u - older u_older),   u_older <- u,   u <- u + growth (u - u_older)
///
/// The last of these extrapolates u to a first guess. All right-hand sides have the old values, and
/// m is the mass of a cell, or 1 for constant coefficients.
void start_second_order_step(const FineGrid& fine_grid, const BackwardDifference& difference,
                             View<double> older, View<double> rhs);

/// Gives each boundary node that no stencil reads, and that is not finite, the value of a neighbour
/// on a face. The transfers of multigrid do read those nodes.
void fill_undefined_corners(const FineGrid& fine_grid);

/// Sets the values of both arrays of the iterate to 0 where they are not finite. Outside the domain
/// the data may be missing, but a link of zero must still give a product of zero.
void zero_undefined(const FineGrid& fine_grid, const Box& box);

void clear(const Device& device, View<float> values, const Box& box);

void add_to_iterate(const FineGrid& fine_grid, double constant);

/// Subtracts the iterate from the next array's owned nodes. That array's halo becomes zero, and so
/// do its values that were not finite or lie outside the domain.
void subtract_iterate_from_next(const FineGrid& fine_grid);

// These queue the work that fills a packed array on the device with the values of a box.
void write_values(const FineGrid& fine_grid, const ArrayOrConstant& values, const Box& box,
                  View<double> to);
void write_solution(const FineGrid& fine_grid, const Box& box, View<double> to);
void write_inside(const FineGrid& fine_grid, const Box& box, View<std::int8_t> to);
void write_contact(const FineGrid& fine_grid, const Obstacles& obstacles, const Box& box,
                   View<std::int8_t> to);

/// Fills host memory with the values of a box.
void read_values(const FineGrid& fine_grid, const ArrayOrConstant& values, const Box& box,
                 std::span<double> to);

}  // namespace halostep::obstacle
