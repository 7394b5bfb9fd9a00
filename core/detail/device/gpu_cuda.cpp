#include <algorithm>
#include <bit>
#include <span>

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/ranges.h>
#include <nvtx3/nvToolsExt.h>

#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/device/kernel_image.hpp>
#include <halostep/core/detail/device/memory_cache.hpp>
#include <halostep/core/detail/text/text.hpp>
#include <halostep/core/error.hpp>

namespace halostep::gpu {
namespace {

/// A failed call also sets the runtime's last error, which would be blamed on the next launch.
bool succeeded(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

void check(cudaError_t status, std::string_view action) {
  if (succeeded(status)) return;
  throw machine_error(fmt::format("CUDA could not {}: {}", action, cudaGetErrorString(status)));
}

std::string allocation_of(std::size_t bytes, std::string_view kind) {
  return fmt::format("allocate {} of {} memory", bytes_text(static_cast<double>(bytes)), kind);
}

MemoryCache::Memory through_cache(MemoryCache::Place place, std::size_t bytes,
                                  const std::function<MemoryCache::Memory()>& allocate) {
  MemoryCache* cache = MemoryCache::in_use();
  return cache != nullptr ? cache->take(place, bytes, allocate) : allocate();
}

int attribute(cudaDeviceAttr name) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, name, selected()), "describe the GPU");
  return value;
}

}  // namespace

std::string runtime_version() {
  return fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

int count() {
  int visible = 0;
  return succeeded(cudaGetDeviceCount(&visible)) ? visible : 0;
}

std::string why_none() {
  int visible = 0;
  const cudaError_t status = cudaGetDeviceCount(&visible);
  return cudaGetErrorString(succeeded(status) ? cudaErrorNoDevice : status);
}

void select(int index) { check(cudaSetDevice(index), fmt::format("use GPU {}", index)); }

int selected() {
  int index = 0;
  check(cudaGetDevice(&index), "find the selected GPU");
  return index;
}

std::string name() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, selected()), "describe the GPU");
  return properties.name;
}

std::string bus_id() {
  std::array<char, 32> id{};
  check(cudaDeviceGetPCIBusId(id.data(), id.size(), selected()), "locate the GPU");
  return id.data();
}

// Only the driver's call is documented to name a MIG instance rather than its card. The runtime has
// loaded the driver, which is not linked so that the program starts without one.
std::string uuid() {
  const int index = selected();
  const std::shared_ptr<void> driver(dlopen("libcuda.so.1", RTLD_LAZY), dlclose);
  const auto get_device =
      reinterpret_cast<decltype(&cuDeviceGet)>(dlsym(driver.get(), "cuDeviceGet"));
  const auto get_uuid =
      reinterpret_cast<decltype(&cuDeviceGetUuid)>(dlsym(driver.get(), "cuDeviceGetUuid_v2"));
  CUdevice device = 0;
  CUuuid id{};
  if (get_device == nullptr || get_uuid == nullptr || get_device(&device, index) != CUDA_SUCCESS ||
      get_uuid(&id, device) != CUDA_SUCCESS) {
    throw machine_error("CUDA could not identify the GPU");
  }
  const auto bytes = std::bit_cast<std::array<unsigned char, sizeof id>>(id);
  const auto part = [&](int first, int length) {
    return fmt::format("{:02x}", fmt::join(std::span(bytes).subspan(first, length), ""));
  };
  return fmt::format("{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
}

std::string missing_code() {
  cudaFuncAttributes unused{};
  const cudaError_t status = cudaFuncGetAttributes(&unused, trial_kernel());
  if (succeeded(status)) return {};
  constexpr std::array lacks_code{cudaErrorNoKernelImageForDevice, cudaErrorInvalidDeviceFunction,
                                  cudaErrorUnsupportedPtxVersion,  cudaErrorInvalidPtx,
                                  cudaErrorJitCompilerNotFound,    cudaErrorJitCompilationDisabled};
  if (std::ranges::count(lacks_code, status) == 0) check(status, "load a kernel");
  const int architecture = 10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                           attribute(cudaDevAttrComputeCapabilityMinor);
  return fmt::format(
      "this halostep was built for sm_{0} and has no code that runs on its {1}, which is sm_{2} "
      "({3}); build it again with -DCMAKE_CUDA_ARCHITECTURES={2}",
      fmt::join(built_architectures(), ", sm_"), name(), architecture, cudaGetErrorString(status));
}

int multiprocessors() { return attribute(cudaDevAttrMultiProcessorCount); }

std::int64_t available_bytes() {
  std::size_t available = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&available, &total), "measure the GPU's memory");
  const MemoryCache* cache = MemoryCache::in_use();
  return static_cast<std::int64_t>(available) +
         (cache != nullptr ? cache->bytes_on_selected_gpu() : 0);
}

std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  return through_cache(MemoryCache::Place::gpu, bytes, [&]() -> MemoryCache::Memory {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), allocation_of(bytes, "GPU"));
    return {static_cast<std::byte*>(memory), cudaFree};
  });
}

std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) {
  return through_cache(MemoryCache::Place::pinned, bytes, [&]() -> MemoryCache::Memory {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, bytes), allocation_of(bytes, "pinned"));
    return {static_cast<std::byte*>(memory), cudaFreeHost};
  });
}

std::shared_ptr<std::byte> pin(const std::shared_ptr<std::byte>& memory, std::size_t bytes) {
  if (!succeeded(cudaHostRegister(memory.get(), bytes, cudaHostRegisterDefault))) return nullptr;
  return {memory.get(), [memory](std::byte* pinned) {
            cudaDeviceSynchronize();  // as cudaFreeHost does, in case a copy is still under way
            cudaHostUnregister(pinned);
          }};
}

void copy(Stream stream, const void* from, void* to, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy memory");
}

void zero(Stream stream, void* memory, std::size_t bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, stream), "clear memory");
}

bool export_memory(std::byte* allocation, MemoryHandle& handle) {
  cudaIpcMemHandle_t exported{};
  if (!succeeded(cudaIpcGetMemHandle(&exported, allocation))) return false;
  handle = std::bit_cast<MemoryHandle>(exported);
  return true;
}

std::shared_ptr<std::byte> import_memory(const MemoryHandle& handle) {
  void* memory = nullptr;
  if (!succeeded(cudaIpcOpenMemHandle(&memory, std::bit_cast<cudaIpcMemHandle_t>(handle),
                                      cudaIpcMemLazyEnablePeerAccess))) {
    return nullptr;
  }
  return {static_cast<std::byte*>(memory), cudaIpcCloseMemHandle};
}

std::shared_ptr<CUstream_st> make_stream(Priority priority) {
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "create a stream");
  Stream stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking,
                                     priority == Priority::urgent ? highest : lowest),
        "create a stream");
  return {stream, cudaStreamDestroy};
}

void synchronize(Stream stream) { check(cudaStreamSynchronize(stream), "finish its work"); }

void synchronize_all() { check(cudaDeviceSynchronize(), "finish its work"); }

void check_launch() { check(cudaGetLastError(), "start a kernel"); }

void check_library(int status) { check(static_cast<cudaError_t>(status), "start a kernel"); }

std::shared_ptr<CUevent_st> make_event() {
  Event event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  return {event, cudaEventDestroy};
}

void record(Event event, Stream stream) {
  check(cudaEventRecord(event, stream), "record an event");
}

bool reached(Event event) {
  const cudaError_t status = cudaEventQuery(event);
  if (status == cudaErrorNotReady) return false;
  check(status, "finish its work");
  return true;
}

void wait(Stream stream, Event event) {
  check(cudaStreamWaitEvent(stream, event), "order two streams");
}

void push_range(const char* label) { nvtxRangePushA(label); }

void pop_range() { nvtxRangePop(); }

}  // namespace halostep::gpu
