#pragma once
// Lists of texts on their way between ranks.

#include <span>
#include <string>
#include <vector>

#include <halostep/comm/detail/mpi/communicator.hpp>

namespace halostep {

/// The texts end to end, each up to and with its first zero byte.
inline std::vector<char> pack_texts(std::span<const std::string> texts) {
  std::vector<char> packed;
  for (const std::string& text : texts) {
    packed.insert(packed.end(), text.begin(), std::ranges::find(text, '\0'));
    packed.push_back('\0');
  }
  return packed;
}

inline std::vector<std::string> unpack_texts(std::span<const char> packed) {
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < packed.size(); at += texts.back().size() + 1)
    texts.emplace_back(&packed[at]);
  return texts;
}

/// The first rank's texts, on every rank. Collective.
inline std::vector<std::string> broadcast_texts(const Communicator& comm,
                                                std::span<const std::string> texts) {
  return unpack_texts(comm.broadcast(pack_texts(texts), 0));
}

/// All ranks' texts in rank order, on every rank. Collective.
inline std::vector<std::string> all_gather_texts(const Communicator& comm,
                                                 std::span<const std::string> texts) {
  return unpack_texts(comm.all_gather_list(pack_texts(texts)));
}

}  // namespace halostep
