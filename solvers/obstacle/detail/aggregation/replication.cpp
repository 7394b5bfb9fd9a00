#include <halostep/solvers/obstacle/detail/aggregation/replication.hpp>

#include <numeric>

namespace halostep::obstacle::aggregation {

template <class T>
std::vector<T> Replication::all_items(const std::vector<T>& own, const Counts& counts) const {
  std::vector<int> bytes;
  std::vector<int> starts{0};
  for (const auto& [reds, blacks] : counts) {
    bytes.push_back((reds + blacks) * static_cast<int>(sizeof(T)));
    starts.push_back(starts.back() + bytes.back());
  }
  std::vector<T> by_rank(starts.back() / sizeof(T));
  check_mpi(MPI_Allgatherv(own.data(), bytes[comm_.rank()], MPI_BYTE, by_rank.data(), bytes.data(),
                           starts.data(), MPI_BYTE, comm_.handle()));
  std::vector<T> by_colour;
  by_colour.reserve(by_rank.size());
  for (int colour = 0; colour < 2; ++colour) {
    for (std::size_t rank = 0; rank < counts.size(); ++rank) {
      const auto first = by_rank.begin() + starts[rank] / sizeof(T) + colour * counts[rank][0];
      by_colour.insert(by_colour.end(), first, first + counts[rank][colour]);
    }
  }
  return by_colour;
}

int Replication::place_of(int rank, int node) const {
  const int reds = nodes_[rank][0];
  return node < reds ? firsts_[rank][0] + node : firsts_[rank][1] + node - reds;
}

Replication::Replication(Communicator comm, const SparseLevel& part, SparseLevel& whole)
    : comm_(std::move(comm)),
      device_(part.device),
      nodes_(comm_.all_gather(std::array{part.reds, part.size - part.reds})),
      firsts_(comm_.size()) {
  for (int colour = 0; colour < 2; ++colour) {
    whole.reds = whole.size;
    for (int rank = 0; rank < comm_.size(); ++rank) {
      firsts_[rank][colour] = whole.size;
      whole.size += nodes_[rank][colour];
    }
  }
  whole.global_size = whole.size;
  whole.is_whole = true;
  for (int node = 0; node < part.size; ++node) targets_.push_back(place_of(comm_.rank(), node));
  for (const NodeMessage& message : part.plan.incoming) {
    for (const int node : message.nodes) targets_.push_back(place_of(message.peer, node));
  }

  const std::vector<int> starts = to_host(device_, part.starts.data(), part.size + 1);
  links_ = comm_.all_gather(std::array{starts[part.reds], starts.back() - starts[part.reds]});
  std::vector<int> lengths(part.size);
  for (int node = 0; node < part.size; ++node) lengths[node] = starts[node + 1] - starts[node];
  lengths = all_items(lengths, nodes_);
  lengths.push_back(0);
  std::exclusive_scan(lengths.begin(), lengths.end(), lengths.begin(), 0);
  const std::vector<Index3> cells =
      all_items(to_host(device_, part.cells.data(), part.size), nodes_);
  comm_.collective_try([&] {
    whole.starts = Buffer<int>(device_, lengths);
    whole.links = Buffer<Link>(device_, lengths.back());
    whole.cells = Buffer<Index3>(device_, cells);
    whole.allocate_vectors();
  });
  gather_matrix(part, whole);
}

void Replication::gather_matrix(const SparseLevel& part, const SparseLevel& whole) {
  std::vector<Link> links = to_host(device_, part.links.data(), part.links.span().size());
  for (Link& link : links) link.to = targets_[link.to];
  transfer(device_, all_items(links, links_).data(), whole.links.data(),
           whole.links.span().size_bytes());
  gather(part.leak.data(), whole.leak.data());
}

void Replication::gather(const float* part, float* whole) const {
  const auto [reds, blacks] = nodes_[comm_.rank()];
  const std::vector<float> all = all_items(to_host(device_, part, reds + blacks), nodes_);
  transfer(device_, all.data(), whole, all.size() * sizeof(float));
}

void Replication::take_own(const float* whole, float* part) const {
  for (int colour = 0; colour < 2; ++colour) {
    const int count = nodes_[comm_.rank()][colour];
    transfer(device_, whole + firsts_[comm_.rank()][colour], part, count * sizeof(float));
    part += count;
  }
}

}  // namespace halostep::obstacle::aggregation
