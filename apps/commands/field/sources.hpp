#pragma once

#include <halostep/apps/commands/field/input.hpp>

namespace halostep::field {

/// The kernel that --kernel or a molecule fixes before the table is read, if any.
std::optional<Kernel> named_kernel(const FieldSettings& settings, bool molecule);
/// The columns to read besides x, y and z: those of the named kernel, or else of all.
std::vector<WantedColumn> wanted_columns(std::optional<Kernel> named);
/// The same for a molecule. The radius is optional, so that its absence gets its own message.
std::vector<WantedColumn> atom_columns();
/// The one kernel whose columns the table has. `file` is for messages.
Kernel kernel_of(const InputTable& table, const std::string& file);

/// Fills in the request's species, and the constants of its kernel. It takes columns from the
/// table.
void set_sources(Request& request, FieldSettings& settings, PointTable& table,
                 std::vector<Vector3> positions);

}  // namespace halostep::field
