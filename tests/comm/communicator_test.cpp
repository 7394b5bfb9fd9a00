#include <gmock/gmock.h>

#include <halostep/comm/detail/mpi/async_reduction.hpp>
#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/device/host.hpp>
#include <halostep/core/detail/device/shared_pages.hpp>
#include <halostep/solvers/tsp/detail/islands/tour_exchange.hpp>

#include "support/on_each_device.hpp"

namespace halostep::test {
namespace {

using testing::HasSubstr;
using testing::StrEq;
using testing::ThrowsMessage;

HALOSTEP_DEVICE_SUITE(Ranks);

TEST_P(Ranks, AllThrowTheErrorOfTheOneThatFailed) {
  const auto work = [&] {
    if (comm.rank() == comm.size() - 1) throw input_error("the last rank's");
  };
  EXPECT_THAT([&] { comm.collective_try(work); },
              ThrowsMessage<CollectiveError>(StrEq("the last rank's")));
  EXPECT_EQ(comm.collective_try([&] { return comm.rank(); }), comm.rank());
}

TEST_P(Ranks, TextsOfDifferentLengthsAreGatheredInOrder) {
  const std::vector<std::string> texts = comm.all_gather(std::string(comm.rank(), 'a'));
  for (int rank = 0; rank < comm.size(); ++rank) EXPECT_EQ(texts[rank], std::string(rank, 'a'));
}

TEST_P(Ranks, AnAsyncReductionIsIncompleteUntilTheLastRankStartsIt) {
  AsyncReduction<int> reduction(comm);
  if (!comm.is_root()) {
    reduction.start(10 * comm.rank());
    EXPECT_FALSE(reduction.complete());
  }
  comm.barrier();
  if (comm.is_root()) reduction.start(0);
  while (!reduction.complete()) {
  }
  EXPECT_EQ(reduction.result(), 5 * comm.size() * (comm.size() - 1));
}

/// Decimal digits, whose sum writes one number after the other.
struct Digits {
  std::int64_t value;
  std::int64_t scale;

  Digits operator+(Digits later) const {
    return {value * later.scale + later.value, scale * later.scale};
  }
};

TEST_P(Ranks, ReductionsCombineTheValuesInRankOrder) {
  const Digits mine{comm.rank() + 1, 10};
  const std::int64_t expected = std::stoll(std::string("123456789").substr(0, comm.size()));
  EXPECT_EQ(comm.sum(mine).value, expected);
  AsyncReduction<Digits> reduction(comm);
  reduction.start(mine);
  reduction.wait();
  EXPECT_EQ(reduction.result().value, expected);
}

TEST_P(Ranks, EachLearnsTheSumOverTheRanksBeforeIt) {
  EXPECT_EQ(comm.sum_before(2 * comm.rank() + 1), comm.rank() * comm.rank());
}

TEST_P(Ranks, ThoseOfOneHostSharePagesThatTheyCanProveToBeTheSame) {
  const Communicator neighbours = comm.on_this_host();
  SharedPagesHandle handle;
  std::shared_ptr<std::byte> pages;
  if (neighbours.is_root()) pages = create_shared_pages(10'000, handle);
  handle = neighbours.value_of(0, handle);
  if (!neighbours.is_root()) pages = map_shared_pages(handle);
  ASSERT_TRUE(neighbours.min(pages != nullptr));
  const std::span bytes(pages.get(), handle.bytes);
  bytes[9'999 - neighbours.rank()] = std::byte{1};
  neighbours.barrier();
  EXPECT_EQ(std::ranges::count(bytes, std::byte{1}), neighbours.size());
  ++handle.inode;
  EXPECT_EQ(map_shared_pages(handle), nullptr);
}

TEST_P(Ranks, ATourExchangeBringsTheListOfThePreviousRankOrOfTheRoot) {
  TourExchange exchange(comm);
  const auto arrival = [&] {
    while (!exchange.complete()) {
    }
    return exchange.received();
  };
  exchange.pass_round_ring({7, comm.rank()}, 1);
  EXPECT_EQ(arrival(), (std::vector{7, (comm.rank() + comm.size() - 1) % comm.size()}));
  exchange.broadcast({8, comm.rank()}, comm.size() - 1);
  EXPECT_EQ(arrival(), (std::vector{8, comm.size() - 1}));
}

TEST_P(Ranks, AllAreRefusedIfOneNeedsTooMuchMemory) {
  const double bytes = comm.is_root() ? 0x1p50 : 0;
  EXPECT_THAT([&] { require_memory(comm, device, bytes, "this job"); },
              ThrowsMessage<CollectiveError>(HasSubstr("this job needs 1.0 PiB")));
}

}  // namespace
}  // namespace halostep::test
