#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <new>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <mpi.h>

#include <halostep/comm/detail/mpi/reduction_operator.hpp>
#include <halostep/core/detail/assert.hpp>
#include <halostep/core/error.hpp>

namespace halostep {

/// Throws if an MPI call failed.
void check_mpi(int status);

/// A private duplicate of an MPI communicator, so that its messages meet no others.
/// Copies share the duplicate. All calls but the accessors are collective.
class Communicator {
 public:
  explicit Communicator(MPI_Comm original);

  [[nodiscard]] MPI_Comm handle() const { return *handle_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }

  /// The ranks that share memory with this one.
  [[nodiscard]] Communicator on_this_host() const;

  void barrier() const;
  void sum_in_place(std::span<double> values) const;

  /// The root's string, or vector of plain values, on every rank.
  template <class List>
  [[nodiscard]] List broadcast(List list, int root) const {
    HALOSTEP_ASSERT(0 <= root && root < size_);
    std::size_t length = list.size();
    broadcast_bytes(std::as_writable_bytes(std::span(&length, 1)), root);
    list.resize(length);
    broadcast_bytes(std::as_writable_bytes(std::span(list)), root);
    return list;
  }

  /// The value of rank `root`, on every rank.
  template <class T>
  [[nodiscard]] T value_of(int root, T value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    broadcast_bytes(std::as_writable_bytes(std::span(&value, 1)), root);
    return value;
  }

  /// Every rank's value, in rank order, on every rank. Its cost grows with the number of ranks, so
  /// whatever recurs in a run uses a reduction instead.
  template <class T>
  [[nodiscard]] std::vector<T> all_gather(const T& mine) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(size_);
    check_mpi(MPI_Allgather(&mine, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, handle()));
    return all;
  }
  [[nodiscard]] std::vector<std::string> all_gather(const std::string& mine) const;

  /// Every rank's value, in rank order, on the first rank. The others get none.
  template <class T>
  [[nodiscard]] std::vector<T> values_on_root(const T& mine) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(is_root() ? size_ : 0);
    check_mpi(MPI_Gather(&mine, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, 0, handle()));
    return all;
  }

  /// All ranks' strings or vectors, end to end, on the first rank. The others get an empty one.
  template <class List>
  [[nodiscard]] List gather_to_root(List list) const {
    const std::vector<std::size_t> lengths = values_on_root(list.size());
    if (!is_root()) {
      pass_to_root(std::as_writable_bytes(std::span(list)), rank_);
      return {};
    }
    list.resize(std::reduce(lengths.begin(), lengths.end()));
    std::size_t start = 0;
    for (int rank = 1; rank < size_; ++rank) {
      start += lengths[rank - 1];
      pass_to_root(std::as_writable_bytes(std::span(list).subspan(start, lengths[rank])), rank);
    }
    return list;
  }

  /// All ranks' strings or vectors, end to end, on every rank.
  template <class List>
  [[nodiscard]] List all_gather_list(List list) const {
    return broadcast(gather_to_root(std::move(list)), 0);
  }

  /// Every rank's value, combined in rank order. See ReductionOperator for `Combine`.
  template <class T, class Combine>
  [[nodiscard]] T all_reduce(T value, Combine /*combine*/) const {
    if (size_ == 1) return value;
    const auto combine = ReductionOperator::of<T, Combine>();
    check_mpi(
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, combine.type(), combine.operation(), handle()));
    return value;
  }
  template <class T>
  [[nodiscard]] T sum(T mine) const {
    return all_reduce(mine, std::plus<T>());
  }
  template <class T>
  [[nodiscard]] T max(T mine) const {
    return all_reduce(mine, [](T a, T b) { return std::max(a, b); });
  }
  template <class T>
  [[nodiscard]] T min(T mine) const {
    return all_reduce(mine, [](T a, T b) { return std::min(a, b); });
  }
  /// The sum over the ranks before this one.
  [[nodiscard]] std::int64_t sum_before(std::int64_t mine) const;

  /// Runs this rank's own work, which must not communicate. If it fails on any rank, all ranks
  /// throw the first such rank's error as a CollectiveError.
  template <class Work>
  auto collective_try(const Work& work) const {  // NOLINT(modernize-use-nodiscard): it may be void
    if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
      std::optional<Error> failure;
      try {
        work();
      } catch (const Error& error) {
        failure = error;
      } catch (const std::bad_alloc&) {
        failure = machine_error("out of memory");
      }
      share(failure);
    } else {
      std::optional<std::invoke_result_t<Work>> result;
      collective_try([&] { result.emplace(work()); });
      return std::move(result).value();  // NOLINT(bugprone-unchecked-optional-access)
    }
  }

  /// Like collective_try, for work that only the first rank does.
  template <class Work>
  void on_root(const Work& work) const {
    collective_try([&] {
      if (is_root()) work();
    });
  }

 private:
  struct Adopt {};
  Communicator(Adopt, MPI_Comm owned);

  void broadcast_bytes(std::span<std::byte> bytes, int root) const;
  void pass_to_root(std::span<std::byte> bytes, int sender) const;
  void share(const std::optional<Error>& failure) const;

  std::shared_ptr<MPI_Comm> handle_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace halostep
