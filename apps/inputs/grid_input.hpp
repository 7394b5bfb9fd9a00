#pragma once
// Options that describe a grid, and data on it.

#include <halostep/apps/inputs/dataset_path.hpp>
#include <halostep/apps/options/settings.hpp>
#include <halostep/core/grid.hpp>
#include <halostep/core/grid_function.hpp>

namespace halostep {

/// Where the values of a DATA option come from: the text of a formula, a dataset, or memory.
using GridSource = std::variant<std::string, DatasetPath, GridArray, MemoryArray>;
using DataOption = Option<GridSource>;
using DomainOption = Option<std::vector<double>>;

namespace as {

/// A number, a formula, FILE.h5:/dataset, FILE.npy or an array in memory. Read it with
/// read_grid_function.
ValueType<GridSource> grid_data(std::string value_name);
/// The first and last node: A,B for all axes, or X0,X1,Y0,Y1,Z0,Z1. The word "file" gives an empty
/// list, which only read_grid accepts.
ValueType<std::vector<double>> domain();

}  // namespace as

Grid grid_in_domain(Index3 shape, const DomainOption& domain);
/// The value of --domain that gives a grid.
std::string domain_text(const Grid& grid);

/// The grid of --grid and --domain. Without --grid, its shape is that of the first dataset or array
/// among the command's DATA options and then `parts`, or else `default_shape`. That of
/// `may_be_coarser` counts last. `parts` are the DATA within the values of other options. Without
/// --domain, an array in memory that has coordinates gives the box. Warns if the datasets'
/// coordinates disagree with the grid.
Grid read_grid(Settings& settings, Option<Index3>& shape, DomainOption& domain,
               Index3 default_shape, const DataOption& may_be_coarser,
               std::span<const Setting> parts);

/// The shape of the option's dataset or array, or nothing for a formula.
std::optional<Index3> stored_shape(const DataOption& option);

/// One DATA value on a grid.
struct GridData {
  /// A value that a file marks as missing is NaN; see core/detail/grid/described_reader.hpp.
  GridFunction function;
  std::string config_text;  ///< with an absolute path
  /// For a checkpoint's identity: the checksum of stored values, or a formula's text in lower case
  /// without spaces. Collective.
  std::function<std::string(const Communicator&)> identity;
};

/// Reads `value`, which is the option's text or a part of it, and notes its file as an input. The
/// caller must resolve and identify the option.
GridData read_grid_data(AnyOption& option, const Setting& value, Index3 shape);

/// The option's values on a grid. It resolves and identifies the option.
GridFunction read_grid_function(DataOption& option, Index3 shape);

/// The same, but stored values with fewer nodes on some axes are interpolated onto the grid; see
/// interpolated_reader for `far_from_data`.
GridFunction read_coarser_grid_function(DataOption& option, Index3 shape, double far_from_data);

/// The value of a number, or of a formula without x, y, z, r or t.
std::optional<double> constant_value(const GridFunction& function);

}  // namespace halostep
