#pragma once

#include <filesystem>
#include <span>
#include <string>

#include <halostep/io/results/snapshot.hpp>

namespace halostep {

/// What may differ between the files of a series.
struct FrameStorage {
  bool single_precision = false;
  std::optional<Grid> grid{};  ///< if it need not be that of the result
};

/// One time step in a sidecar.
struct XdmfFrame {
  std::string file_name;  ///< of a result file in the sidecar's own folder
  std::optional<double> time;
  FrameStorage storage;
  std::size_t index = 0;  ///< of the frame, in a file that holds a whole series
};

/// Whether a sidecar can refer to a file. Readers of XDMF take a colon for the end of the name.
bool xdmf_can_name(std::string_view file_name);

/// Whether a file begins as those of `xdmf_text` do, and its first frame is in the result file.
bool is_sidecar_of(const std::filesystem::path& file, const std::filesystem::path& result);

/// The XDMF 2 text that describes result files to VisIt and ParaView. All frames have the datasets
/// of `result`, which must be viewable. Frames with times make a series.
std::string xdmf_text(const Snapshot& result, std::span<const XdmfFrame> frames);

}  // namespace halostep
