#pragma once
// A request is a list of 64-bit numbers, and its reply the bytes that it orders. Both are plain
// messages, since Open MPI's one-sided windows do not work over TCP by default.

#include <halostep/comm/detail/chunks/directory.hpp>

namespace halostep::chunks {

inline constexpr int request_tag = 0;
inline constexpr std::int64_t most_bytes_a_reply = 512 << 10;

/// The head of a request, which the ids follow.
enum RequestWord : std::uint8_t { asker, reply_tag, id_count, skipped, reply_bytes, head_words };

/// Few enough for TCP to send a request without a handshake.
inline constexpr int most_ids_a_request = 4096;

inline Order order_in(std::span<const std::int64_t> request) {
  return {request.subspan(head_words, request[id_count]), request[skipped], request[reply_bytes]};
}

}  // namespace halostep::chunks
