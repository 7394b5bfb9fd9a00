#pragma once

#include <halostep/comm/detail/mpi/request.hpp>

namespace halostep {

/// Passes tours between ranks without blocking. All ranks must start the same exchanges in the same
/// order, each only after its previous one is complete.
class TourExchange {
 public:
  explicit TourExchange(const Communicator& comm) : comm_(comm.handle()) {}

  /// Starts to send each rank's tours to the rank that is `stride` further on. All ranks give
  /// equally many nodes.
  void pass_round_ring(std::vector<int> mine, int stride) {
    sent_ = std::move(mine);
    received_.resize(sent_.size());
    const int size = comm_.size();
    check_mpi(MPI_Irecv(received_.data(), length(), MPI_INT, (comm_.rank() + size - stride) % size,
                        0, comm_.handle(), arrival_.slot()));
    check_mpi(MPI_Isend(sent_.data(), length(), MPI_INT, (comm_.rank() + stride) % size, 0,
                        comm_.handle(), departure_.slot()));
  }

  /// Starts to send the tour of `root` to all ranks.
  void broadcast(const std::vector<int>& mine, int root) {
    received_ = mine;
    check_mpi(
        MPI_Ibcast(received_.data(), length(), MPI_INT, root, comm_.handle(), departure_.slot()));
  }

  /// Advances the exchange, and returns whether `received` may be read.
  bool complete() { return arrival_.done() && departure_.done(); }
  [[nodiscard]] const std::vector<int>& received() const { return received_; }

 private:
  [[nodiscard]] int length() const { return static_cast<int>(received_.size()); }

  Communicator comm_;
  std::vector<int> sent_;
  std::vector<int> received_;
  Request arrival_{Request::OnDestruction::cancel};
  Request departure_;
};

}  // namespace halostep
