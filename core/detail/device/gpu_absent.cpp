// The GPU runtime of a build without CUDA. No GPU can be selected, so the rest is never reached.

#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/error.hpp>

namespace halostep::gpu {
namespace {

[[noreturn]] void absent() { throw machine_error(why_none()); }

}  // namespace

std::string runtime_version() { return {}; }
int count() { return 0; }
std::string why_none() { return "this halostep was built without CUDA"; }
void select(int) { absent(); }
int selected() { absent(); }
std::string name() { absent(); }
std::string bus_id() { absent(); }
std::string uuid() { absent(); }
std::string missing_code() { absent(); }
int multiprocessors() { absent(); }
std::int64_t available_bytes() { absent(); }
std::shared_ptr<std::byte> allocate(std::size_t) { absent(); }
std::shared_ptr<std::byte> allocate_pinned(std::size_t) { absent(); }
std::shared_ptr<std::byte> pin(const std::shared_ptr<std::byte>&, std::size_t) { absent(); }
void copy(Stream, const void*, void*, std::size_t) { absent(); }
void zero(Stream, void*, std::size_t) { absent(); }
bool export_memory(std::byte*, MemoryHandle&) { absent(); }
std::shared_ptr<std::byte> import_memory(const MemoryHandle&) { absent(); }
std::shared_ptr<CUstream_st> make_stream(Priority) { absent(); }
void synchronize(Stream) { absent(); }
void synchronize_all() { absent(); }
void check_launch() { absent(); }
void check_library(int) { absent(); }
std::shared_ptr<CUevent_st> make_event() { absent(); }
void record(Event, Stream) { absent(); }
bool reached(Event) { absent(); }
void wait(Stream, Event) { absent(); }
void push_range(const char*) {}
void pop_range() {}

}  // namespace halostep::gpu
