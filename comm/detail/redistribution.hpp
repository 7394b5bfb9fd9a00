#pragma once

#include <functional>

#include <halostep/comm/detail/halo_exchange.hpp>
#include <halostep/core/detail/copy.hpp>

namespace halostep {

/// Moves a grid's values from the ranks that hold them to those that want them, all in step.
class Redistribution {
 public:
  using BoxOfRank = std::function<Box(int)>;

  /// The held boxes do not overlap. `like` gives the ranks, the device, the element and the route.
  Redistribution(const HaloSetup& like, const BoxOfRank& held, const BoxOfRank& wanted)
      : device_(like.device),
        own_(held(like.ranks.rank()) & wanted(like.ranks.rank())),
        links_(LinkSetup{like.ranks, like.device,
                         HaloPlan::between(like.ranks.rank(), like.ranks.size(), held, wanted),
                         like.element_bytes, like.route}) {}

  void move(RawView from, RawView to) {
    links_.start(from);
    copy(device_, from, to, own_);
    links_.finish(to);
  }

  [[nodiscard]] double wait_seconds() const { return links_.wait_seconds(); }

 private:
  Device device_;
  Box own_;
  HaloExchange links_;
};

}  // namespace halostep
