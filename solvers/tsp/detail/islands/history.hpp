#pragma once

#include <halostep/comm/detail/mpi/communicator.hpp>
#include <halostep/core/detail/state/state_archive.hpp>
#include <halostep/solvers/tsp/solver.hpp>

namespace halostep::tsp {

/// The best length of each of one rank's colonies, as it falls over time.
class History {
 public:
  explicit History(int colonies) : records_(colonies) {}

  /// Records a length if it is finite, and the colony's shortest so far.
  void add(int local_colony, const Record& record) {
    // Apart from the last, entries are at least 3% apart in time. That is about 80 for each factor
    // of ten: a smooth curve on a logarithmic axis, from a short list.
    constexpr double min_time_ratio = 1.03;
    std::vector<Record>& list = records_[local_colony];
    if (!std::isfinite(record.length) || (!list.empty() && record.length >= list.back().length))
      return;
    if (list.size() >= 2 && list.back().seconds < min_time_ratio * list.end()[-2].seconds)
      list.pop_back();
    list.push_back(record);
  }

  /// The records of all ranks, colony by colony. Every rank gets them, so in a job of very many
  /// colonies each list is thinned evenly, keeping its first and last record. Collective.
  [[nodiscard]] std::vector<Record> all_gather(const Communicator& comm) const {
    constexpr std::size_t max_records = 1 << 20;  // 32 MiB
    const std::size_t max_each =
        std::max<std::size_t>(max_records / records_.size() / comm.size(), 2);
    std::vector<Record> mine;
    for (const std::vector<Record>& list : records_) {
      const std::size_t kept = std::min(list.size(), max_each);
      for (std::size_t i = 0; i < kept; ++i)
        mine.push_back(list[i == 0 ? 0 : i * (list.size() - 1) / (kept - 1)]);
    }
    std::vector<Record> all = comm.all_gather_list(std::move(mine));
    all.insert(all.end(), retired_.begin(), retired_.end());
    return all;
  }

  /// Saves `all`, which is what `all_gather` returned, or restores this rank's records.
  void serialize(const Communicator& comm, const StateArchive& archive, std::vector<Record> all) {
    archive.serialize("colony", all, &Record::colony);
    archive.serialize("iteration", all, &Record::iteration);
    archive.serialize("seconds", all, &Record::seconds);
    archive.serialize("length", all, &Record::length);
    if (!archive.restores()) return;
    const auto each = static_cast<int>(records_.size());
    for (const Record& record : all) {
      if (record.colony / each == comm.rank()) records_[record.colony % each].push_back(record);
      if (record.colony / each >= comm.size()) retired_.push_back(record);
    }
  }

 private:
  std::vector<std::vector<Record>> records_;
  std::vector<Record> retired_;  ///< of colonies that only an earlier attempt had
};

}  // namespace halostep::tsp
