#pragma once

#include <cstdint>

#include <halostep/core/device.hpp>

namespace halostep::bench {

/// The bytes a second, read plus written, of a copy on a GPU or of the triad a = b + s c on the
/// CPU, over arrays of this many doubles.
double memory_ceiling(const Device& device, std::int64_t elements);

}  // namespace halostep::bench
