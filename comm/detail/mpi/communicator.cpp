#include <halostep/comm/detail/mpi/communicator.hpp>

#include <array>
#include <numeric>

namespace halostep {
namespace {

constexpr std::size_t max_per_call = 1 << 30;  // MPI counts bytes in an int

MPI_Comm duplicate(MPI_Comm original) {
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(original, &copy));
  return copy;
}

void release(MPI_Comm* handle) {
  const std::unique_ptr<MPI_Comm> owner(handle);
  int finalized = 0;
  if (MPI_Finalized(&finalized) == MPI_SUCCESS && finalized == 0) MPI_Comm_free(handle);
}

}  // namespace

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw machine_error("MPI failed: " + std::string(text.data(), length));
}

Communicator::Communicator(MPI_Comm original) : Communicator(Adopt{}, duplicate(original)) {}

Communicator::Communicator(Adopt, MPI_Comm owned) : handle_(new MPI_Comm(owned), release) {
  check_mpi(MPI_Comm_set_errhandler(owned, MPI_ERRORS_RETURN));
  check_mpi(MPI_Comm_rank(owned, &rank_));
  check_mpi(MPI_Comm_size(owned, &size_));
}

Communicator Communicator::on_this_host() const {
  if (size_ == 1) return *this;
  MPI_Comm split = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(handle(), MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &split));
  return {Adopt{}, split};
}

void Communicator::barrier() const { check_mpi(MPI_Barrier(handle())); }

void Communicator::sum_in_place(std::span<double> values) const {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                          MPI_SUM, handle()));
}

std::int64_t Communicator::sum_before(std::int64_t mine) const {
  // Open MPI's MPI_Exscan passes the sum from rank to rank. Recursive doubling takes log2 steps.
  constexpr int tag = 32765;  // clear of those of halos and chunks
  std::int64_t sum = mine;
  for (int gap = 1; gap < size_; gap *= 2) {
    std::int64_t earlier = 0;
    check_mpi(MPI_Sendrecv(
        &sum, 1, MPI_INT64_T, rank_ + gap < size_ ? rank_ + gap : MPI_PROC_NULL, tag, &earlier, 1,
        MPI_INT64_T, rank_ >= gap ? rank_ - gap : MPI_PROC_NULL, tag, handle(), MPI_STATUS_IGNORE));
    sum += earlier;
  }
  return sum - mine;
}

void Communicator::broadcast_bytes(std::span<std::byte> bytes, int root) const {
  for (std::size_t done = 0; done < bytes.size(); done += max_per_call) {
    check_mpi(MPI_Bcast(&bytes[done], static_cast<int>(std::min(max_per_call, bytes.size() - done)),
                        MPI_BYTE, root, handle()));
  }
}

void Communicator::pass_to_root(std::span<std::byte> bytes, int sender) const {
  constexpr int tag = 32767;  // the highest that every MPI has, clear of those of halos
  for (std::size_t done = 0; done < bytes.size(); done += max_per_call) {
    const auto count = static_cast<int>(std::min(max_per_call, bytes.size() - done));
    check_mpi(is_root() ? MPI_Recv(&bytes[done], count, MPI_BYTE, sender, tag, handle(),
                                   MPI_STATUS_IGNORE)
                        : MPI_Send(&bytes[done], count, MPI_BYTE, 0, tag, handle()));
  }
}

std::vector<std::string> Communicator::all_gather(const std::string& mine) const {
  const std::vector<int> lengths = all_gather(static_cast<int>(mine.size()));
  std::vector<int> starts(size_);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(starts.back() + lengths.back(), '\0');
  check_mpi(MPI_Allgatherv(mine.data(), lengths[rank_], MPI_CHAR, joined.data(), lengths.data(),
                           starts.data(), MPI_CHAR, handle()));
  std::vector<std::string> all(size_);
  for (int rank = 0; rank < size_; ++rank) all[rank] = joined.substr(starts[rank], lengths[rank]);
  return all;
}

void Communicator::share(const std::optional<Error>& failure) const {
  int first = failure ? rank_ : size_;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, handle()));
  if (first == size_) return;
  const Error mine = failure.value_or(machine_error(""));
  const Error::Cause cause = value_of(first, mine.cause());
  throw CollectiveError(cause, broadcast(std::string(mine.what()), first));
}

}  // namespace halostep
