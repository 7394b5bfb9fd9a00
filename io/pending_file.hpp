#pragma once

#include <filesystem>

namespace halostep {

/// An empty file beside the target, which takes the target's name only when it is whole.
/// It is removed if it is never committed.
class PendingFile {
 public:
  /// Throws a machine error if the target cannot be written.
  explicit PendingFile(std::filesystem::path target);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
};

/// Throws an input error if the file could not be written, and leaves no trace.
void require_writable(const std::filesystem::path& target);

}  // namespace halostep
