#include <halostep/io/text_file.hpp>

#include <cerrno>
#include <cstring>
#include <fstream>

#include <fmt/core.h>
#include <unistd.h>

#include <halostep/core/detail/text.hpp>
#include <halostep/core/error.hpp>
#include <halostep/io/pending_file.hpp>

namespace halostep {

void require_readable(const std::filesystem::path& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw input_error(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  }
  if (is_directory(path))
    throw input_error(fmt::format("cannot read {}: it is a folder", path.string()));
}

std::string read_text(const std::filesystem::path& path, std::size_t most_bytes) {
  require_readable(path);
  std::ifstream file(path, std::ios::binary);
  std::string text(most_bytes + 1, '\0');
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  if (file.bad())
    throw input_error(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  if (text.find('\0') != std::string::npos) {
    throw input_error(
        fmt::format("{} is not UTF-8 text; save it as plain text in UTF-8", path.string()));
  }
  if (text.size() > most_bytes) {
    throw input_error(fmt::format("{} is over the limit of {} for this kind of file", path.string(),
                                  bytes_text(static_cast<double>(most_bytes))));
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

void write_text(const std::filesystem::path& path, const std::string& text) {
  PendingFile pending(path);
  std::ofstream file(pending.temporary(), std::ios::binary);
  file << text;
  file.close();
  if (!file)
    throw machine_error(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
  pending.commit();
}

}  // namespace halostep
