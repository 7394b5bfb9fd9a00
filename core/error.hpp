#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace halostep {

/// A failure, with a message that names the place, the cause and the way out.
class Error : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t {
    input,    ///< a bad option, formula or file
    machine,  ///< memory, disk, GPU or network
  };

  Error(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

/// An error that every rank throws at the same point, so that all can carry on or end together.
/// After any other error the remaining ranks may be waiting, and the program should abort.
class CollectiveError : public Error {
 public:
  using Error::Error;
};

inline Error input_error(const std::string& message) { return {Error::Cause::input, message}; }
inline Error machine_error(const std::string& message) { return {Error::Cause::machine, message}; }

}  // namespace halostep
