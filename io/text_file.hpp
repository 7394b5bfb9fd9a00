#pragma once

#include <filesystem>
#include <string>

namespace halostep {

/// Throws an input error that says why, if the file cannot be read.
void require_readable(const std::filesystem::path& path);

/// A UTF-8 file's text, without its byte-order mark. Refuses a file of over `most_bytes`.
std::string read_text(const std::filesystem::path& path, std::size_t most_bytes);

/// Replaces a file with the text, or leaves it as it was.
void write_text(const std::filesystem::path& path, const std::string& text);

}  // namespace halostep
