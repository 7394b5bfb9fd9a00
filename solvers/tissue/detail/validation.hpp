#pragma once

#include <halostep/solvers/tissue/problem.hpp>

namespace halostep::tissue {

inline constexpr int most_signals = 16;
inline constexpr int most_types = 32;

// Each throws an input error that names the first fault.
/// Of a signal or a type that is to join those of a problem.
void validate_new_name(const std::string& name, const Problem& so_far);
void validate(const Signal& signal);
void validate(const Problem& problem);

/// The place of a named signal or type. Throws an input error if there is none.
int find_signal(const Problem& problem, const std::string& name);
int find_type(const Problem& problem, const std::string& name);

}  // namespace halostep::tissue
