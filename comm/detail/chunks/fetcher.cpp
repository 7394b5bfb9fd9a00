#include <halostep/comm/detail/chunks/fetcher.hpp>

namespace halostep::chunks {

Fetcher::Fetcher(Communicator ranks, Device device, const Directory& directory)
    : ranks_(std::move(ranks)),
      device_(std::move(device)),
      directory_(&directory),
      copies_(device_.is_gpu() ? gpu::make_stream() : nullptr),
      device_mark_(device_) {
  constexpr int batches_in_flight = 32;
  for (int i = 0; i < batches_in_flight; ++i) slots_.emplace_back(device_);
}

void Fetcher::fetch(std::span<const ChunkId> ids, std::byte* to, ChunkTraffic& traffic) {
  Batch* batch = nullptr;
  for (const ChunkId id : ids) {
    const Directory::Entry& entry = directory_->at(id);
    const bool is_remote = entry.home != ranks_.rank();
    ++traffic.misses;
    traffic.fetched_bytes += entry.bytes;
    if (is_remote) traffic.network_bytes += entry.bytes;
    for (std::int64_t done = 0; done < entry.padded_bytes();) {
      if (batch == nullptr || batch->home != entry.home ||
          batch->request[reply_bytes] == most_bytes_a_reply ||
          batch->request[id_count] == most_ids_a_request) {
        waiting_.push_back({std::vector<std::int64_t>(head_words), entry.home, to});
        batch = &waiting_.back();
        batch->request[skipped] = done;
        if (is_remote) ++traffic.requests;
      }
      const std::int64_t bytes =
          std::min(entry.padded_bytes() - done, most_bytes_a_reply - batch->request[reply_bytes]);
      batch->request.push_back(id);
      ++batch->request[id_count];
      batch->request[reply_bytes] += bytes;
      done += bytes;
      to += bytes;
    }
  }
}

void Fetcher::advance() {
  for (Ticket ticket = landed_; ticket < started_; ++ticket) {
    Slot& slot = slot_of(ticket);
    slot.has_arrived = slot.has_arrived || (slot.reply.done() && slot.departure.done());
  }
  const std::int64_t slots = std::ssize(slots_);
  // One round of the slots at most, so that a long queue of own chunks does not hold up the caller.
  for (const Ticket last = started_ + slots;;) {
    while (landed_ < started_ && slot_of(landed_).has_arrived) land(slot_of(landed_++));
    if (waiting_.empty() || started_ == std::min(last, landed_ + slots)) return;
    Slot& slot = slot_of(started_);
    if (!slot.copied.reached()) return;
    slot.batch = std::move(waiting_.front());
    waiting_.pop_front();
    start(slot, request_tag + 1 + static_cast<int>(started_++ % slots));
  }
}

bool Fetcher::deliver(Ticket ticket) {
  if (landed_ < ticket) return false;
  // If the slot has been used again, that was after its copy, and a longer wait does no harm.
  if (ticket > 0) slot_of(ticket - 1).copied.hold(device_.stream());
  return true;
}

void Fetcher::follow_device() {
  device_mark_.record(device_.stream());
  device_mark_.hold(copies_.get());
}

void Fetcher::start(Slot& slot, int tag) {
  auto& [request, home, to] = slot.batch;
  if (device_.is_gpu()) slot.staging.reserve_on_host(device_, most_bytes_a_reply);
  std::byte* target = device_.is_gpu() ? slot.staging.data() : to;
  slot.has_arrived = home == ranks_.rank();
  if (slot.has_arrived) return directory_->copy(order_in(request), target);
  request[asker] = ranks_.rank();
  request[reply_tag] = tag;
  check_mpi(MPI_Irecv(target, static_cast<int>(request[reply_bytes]), MPI_BYTE, home, tag,
                      ranks_.handle(), slot.reply.slot()));
  check_mpi(MPI_Isend(request.data(), static_cast<int>(request.size()), MPI_INT64_T, home,
                      request_tag, ranks_.handle(), slot.departure.slot()));
}

void Fetcher::land(Slot& slot) {
  if (!device_.is_gpu()) return;
  gpu::copy(copies_.get(), slot.staging.data(), slot.batch.to, slot.batch.request[reply_bytes]);
  slot.copied.record(copies_.get());
}

}  // namespace halostep::chunks
