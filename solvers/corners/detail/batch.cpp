#include <halostep/solvers/corners/detail/batch.hpp>

#include <halostep/core/detail/device/gpu.hpp>
#include <halostep/core/detail/device/host.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/device/stopwatch.hpp>
#include <halostep/solvers/corners/detail/bands.hpp>
#include <halostep/solvers/corners/detail/validation.hpp>

namespace halostep::corners {
namespace {

/// The longest run of consecutive images that goes to one rank.
constexpr std::int64_t max_run_length = 256;
/// A GPU needs this many threads to overlap decoding, uploads and kernels.
constexpr int min_gpu_threads = 3;
/// At the end of a call of `work`, the threads wait for the last one. Giving each at least this
/// many images keeps that wait a small part of the call.
constexpr int min_images_per_thread = 16;

/// The fixed-size part of an image's findings, for gathering.
struct Header {
  std::int64_t index;
  int width;
  int height;
  std::int64_t corners;
  std::size_t error_length;
};

/// Assigns runs of consecutive images to the ranks in turn, since neighbouring frames of a stack
/// are often compressed together. Each round takes at most half of what is left, so the runs
/// shorten towards the end and the shares come out even.
std::vector<std::int64_t> images_of_rank(std::int64_t images, const Communicator& comm) {
  std::vector<std::int64_t> mine;
  for (std::int64_t assigned = 0; assigned < images;) {
    const auto run =
        std::clamp<std::int64_t>((images - assigned) / comm.size() / 2, 1, max_run_length);
    const std::int64_t first = assigned + run * comm.rank();
    for (std::int64_t index = first; index < std::min(first + run, images); ++index)
      mine.push_back(index);
    assigned += run * comm.size();
  }
  return mine;
}

}  // namespace

Batch::Batch(Communicator comm, const Device& device, Problem problem, const Options& options)
    : comm_(std::move(comm)),
      problem_(std::move(problem)),
      options_(options),
      indices_(images_of_rank(problem_.images, comm_)),
      findings_(indices_.size()) {
  std::int64_t bytes = host::shared_available_bytes();
  int threads = device.threads();
  if (device.is_gpu()) {
    gpu_ = gpu::selected();
    bytes = std::min(bytes, gpu::available_bytes());
    threads = std::max(threads, min_gpu_threads);
  }
  workers_.resize(std::clamp<std::size_t>(findings_.size(), 1, threads));
  // Half of the memory is left for decoders that hold a whole image, and for the corners.
  bytes = std::min(bytes / comm_.on_this_host().size(), host::process_available_bytes());
  const std::int64_t share = bytes / 2 / std::ssize(workers_);
  max_pixels_ = std::min<std::int64_t>(share / Workspace::bytes_per_pixel, INT32_MAX);
}

void Batch::work() {
  const Stopwatch clock;
  const std::int64_t min_next = next_ + min_images_per_thread * std::ssize(workers_);
  try {
    on_threads(static_cast<int>(workers_.size()), [&](int thread) {
      Worker& worker = workers_[thread];
      if (gpu_) gpu::select(*gpu_);
      if (!worker.workspace) {
        worker.workspace =
            std::make_unique<Workspace>(gpu_ ? Device::cuda(*gpu_) : Device::cpu(1), options_);
      }
      while (next_ < min_next || clock.seconds() < 1) {
        const std::int64_t turn = next_++;
        if (turn >= std::ssize(findings_)) return;
        findings_[turn] = search(worker, indices_[turn]);
      }
    });
  } catch (...) {
    failure_ = std::current_exception();  // `collect` throws it on all ranks
  }
}

Findings Batch::search(Worker& worker, std::int64_t index) const {
  try {
    const Image image = problem_.open(index);
    if (std::int64_t{image.width} * image.height > max_pixels_) {
      worker.too_large.push_back(index);
      return {};
    }
    validate(image, 1);
    Workspace& workspace = *worker.workspace;
    workspace.load(image, {0, image.height});
    workspace.compute_response();
    const float largest = workspace.largest_magnitude();
    std::vector<Corner> corners = workspace.select();
    validate_magnitude(image, largest);
    return {image.width, image.height, std::move(corners)};
  } catch (const Error& error) {
    if (error.cause() != Error::Cause::input) throw;
    return {.error = error.what()};
  }
}

double Batch::fraction_done() const {
  return done() ? 1 : static_cast<double>(next_) / static_cast<double>(findings_.size());
}

std::vector<Findings> Batch::collect() {
  HALOSTEP_ASSERT(done());
  const ProfileRange range("corners: gather");
  comm_.collective_try([&] {
    if (failure_) std::rethrow_exception(failure_);
  });
  std::vector<Findings> all(comm_.is_root() ? problem_.images : 0);
  std::vector<Header> headers;
  std::vector<Corner> corners;
  std::string errors;
  for (std::int64_t turn = 0; turn < std::ssize(findings_); ++turn) {
    Findings own = std::move(findings_[turn]);
    if (comm_.is_root()) {
      all[indices_[turn]] = std::move(own);
      continue;
    }
    headers.push_back(
        {indices_[turn], own.width, own.height, std::ssize(own.corners), own.error.size()});
    corners.insert(corners.end(), own.corners.begin(), own.corners.end());
    errors += own.error;
  }
  corners = comm_.gather_to_root(std::move(corners));
  errors = comm_.gather_to_root(std::move(errors));
  auto corner = corners.begin();
  std::size_t letter = 0;
  for (const Header& header : comm_.gather_to_root(std::move(headers))) {
    all[header.index] = {header.width,
                         header.height,
                         {corner, corner + header.corners},
                         errors.substr(letter, header.error_length)};
    corner += header.corners;
    letter += header.error_length;
  }
  return all;
}

std::vector<std::int64_t> Batch::too_large() const {
  std::vector<std::int64_t> mine;
  for (const Worker& worker : workers_)
    mine.insert(mine.end(), worker.too_large.begin(), worker.too_large.end());
  return comm_.all_gather_list(std::move(mine));
}

}  // namespace halostep::corners
