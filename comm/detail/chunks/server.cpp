#include <halostep/comm/detail/chunks/server.hpp>

namespace halostep::chunks {

Server::Server(Communicator ranks, const Directory& directory)
    : ranks_(std::move(ranks)), directory_(&directory) {
  if (ranks_.size() == 1) return;
  for (Inbox& inbox : inboxes_) listen(inbox);
}

void Server::serve() {
  if (ranks_.size() == 1) return;
  for (Inbox& inbox : inboxes_) {
    if (!inbox.arrival.done()) continue;
    // An asker listens before it asks, so an outbox soon comes free whatever this rank does.
    auto* outbox = std::ranges::find_if(outboxes_, [](Outbox& o) { return o.departure.done(); });
    if (outbox == outboxes_.end()) return;
    const Order order = order_in(inbox.words);
    if (std::ssize(outbox->bytes) < order.bytes) outbox->bytes.resize(order.bytes);
    directory_->copy(order, outbox->bytes.data());
    check_mpi(MPI_Isend(outbox->bytes.data(), static_cast<int>(order.bytes), MPI_BYTE,
                        static_cast<int>(inbox.words[asker]),
                        static_cast<int>(inbox.words[reply_tag]), ranks_.handle(),
                        outbox->departure.slot()));
    listen(inbox);
  }
}

bool Server::is_idle() {
  return std::ranges::all_of(outboxes_, [](Outbox& outbox) { return outbox.departure.done(); });
}

void Server::listen(Inbox& inbox) {
  inbox.words.resize(head_words + most_ids_a_request);
  check_mpi(MPI_Irecv(inbox.words.data(), static_cast<int>(inbox.words.size()), MPI_INT64_T,
                      MPI_ANY_SOURCE, request_tag, ranks_.handle(), inbox.arrival.slot()));
}

}  // namespace halostep::chunks
