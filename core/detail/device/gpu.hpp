#pragma once
// The CUDA runtime behind plain C++: failures throw, and handles free themselves.
// A build without CUDA has the same functions, and no GPU.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

struct CUstream_st;
struct CUevent_st;

namespace halostep::gpu {

inline constexpr bool built = HALOSTEP_WITH_CUDA != 0;

using Stream = CUstream_st*;
using Event = CUevent_st*;

/// "13.0"; empty in a build without CUDA.
std::string runtime_version();
int count();
/// The cause of a count of 0.
std::string why_none();
void select(int index);
/// Each thread has a selection of its own.
int selected();

// These describe the selected GPU.
std::string name();
std::string bus_id();
/// Unlike the bus id, this differs between the MIG instances of one card.
std::string uuid();
/// Why this build's kernels cannot run on it, and what to do about that. Empty if they can.
std::string missing_code();
int multiprocessors();
std::int64_t available_bytes();

std::shared_ptr<std::byte> allocate(std::size_t bytes);
/// Host memory that the GPU's copy engines and kernels can reach.
std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes);
/// Pins existing host memory for as long as the result lives. Null if the system refuses.
std::shared_ptr<std::byte> pin(const std::shared_ptr<std::byte>& memory, std::size_t bytes);
void copy(Stream stream, const void* from, void* to, std::size_t bytes);
void zero(Stream stream, void* memory, std::size_t bytes);

/// Lets another process on this host map an allocation (CUDA IPC).
using MemoryHandle = std::array<char, 64>;
/// False if the system does not offer IPC.
bool export_memory(std::byte* allocation, MemoryHandle& handle);
/// Null if the allocation cannot be reached from this process's GPU.
std::shared_ptr<std::byte> import_memory(const MemoryHandle& handle);

/// A multiprocessor that falls free takes a waiting block of an urgent stream before any other.
enum class Priority : std::uint8_t { normal, urgent };
std::shared_ptr<CUstream_st> make_stream(Priority priority = Priority::normal);
void synchronize(Stream stream);
/// Waits for every stream of the selected GPU, those of other libraries too.
void synchronize_all();
/// Throws if the kernel just launched could not start.
void check_launch();
/// Throws for the `cudaError_t` of a library such as CUB.
void check_library(int status);

std::shared_ptr<CUevent_st> make_event();
void record(Event event, Stream stream);
bool reached(Event event);
/// Holds back the work that is queued on `stream` from now on, until `event` is reached.
void wait(Stream stream, Event event);

/// Open and close an NVTX range; see ProfileRange. They need no GPU.
void push_range(const char* label);
void pop_range();

}  // namespace halostep::gpu
