#include <halostep/io/results/checkpoint_file.hpp>

#include <fmt/format.h>

#include <halostep/comm/detail/grid/decomposition.hpp>
#include <halostep/core/detail/device/host.hpp>
#include <halostep/core/detail/device/profile_range.hpp>
#include <halostep/core/detail/grid/boxes.hpp>
#include <halostep/core/detail/state/checksum.hpp>
#include <halostep/core/detail/text/require.hpp>
#include <halostep/io/file/text_file.hpp>
#include <halostep/io/hdf5/dataset_reader.hpp>
#include <halostep/io/hdf5/hdf5_input.hpp>
#include <halostep/io/results/checkpoint_seal.hpp>
#include <halostep/io/results/parallel_writer.hpp>

namespace halostep {
namespace {

using hdf5::check;
using hdf5::Handle;
using Sums = std::map<std::string, std::uint64_t>;

/// An array's checksum is a sum over its nodes, so it does not depend on how the ranks share them.
std::uint64_t total(const Communicator& comm, const Checksum& mine) {
  return comm.sum(mine.value());
}

/// Covers the command, the problem, the records, and the name and checksum of each array.
std::int64_t whole_checksum(const Checkpoint& checkpoint, const Sums& arrays) {
  Checksum sum;
  sum.append(checkpoint.command);
  sum.append(checkpoint.problem);
  for (const auto& [name, values] : checkpoint.state.records) {
    sum.append(name);
    sum.append(values);
  }
  for (const auto& [name, value] : arrays) {
    sum.append(name);
    sum.append(value);
  }
  return static_cast<std::int64_t>(sum.value());
}

void describe(hid_t file, const Checkpoint& checkpoint, std::int64_t checksum) {
  const auto number = [&](const std::string& name, std::int64_t value) {
    hdf5::write_attribute(file, name, H5T_NATIVE_INT64, hdf5::scalar_space(), &value);
  };
  number("format_version", checkpoint_format_version);
  number("checksum", checksum);
  // Strings of variable length lie in a heap that HDF5 does not check before it follows it.
  hdf5::write_fixed_text(file, "halostep_version", version());
  hdf5::write_fixed_text(file, "checkpoint_of", checkpoint.command);
  hdf5::write_fixed_text(file, "problem", checkpoint.problem);
  const Handle group = hdf5::create_group(file, "records");
  for (const auto& [name, values] : checkpoint.state.records)
    hdf5::write_dataset(group, name, hdf5::list_space(values.size()), values.data());
}

/// Where the values of the arrays lie in the file.
std::vector<ByteRange> ranges_of(hid_t file, const Sums& arrays) {
  std::vector<ByteRange> ranges;
  for (const auto& [name, sum] : arrays) {
    const Handle dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
    const hsize_t length = H5Dget_storage_size(dataset);
    if (length > 0) ranges.push_back({H5Dget_offset(dataset), length});
  }
  return ranges;
}

/// A checkpoint without its arrays, and the names of those.
struct Contents {
  Checkpoint checkpoint;
  std::vector<std::string> arrays;
  std::int64_t checksum;
};

void require_known_format(hid_t file, const std::filesystem::path& path) {
  require(check(H5Aexists(file, "checkpoint_of")) > 0,
          "{} is not a checkpoint; a result is written by --output, and cannot be resumed",
          path.string());
  const std::int64_t format = hdf5::read_integer(file, "format_version");
  require(format <= checkpoint_format_version,
          "{} has the newer checkpoint format {}, and halostep {} reads up to format {}; resume it "
          "with the release that wrote it",
          path.string(), format, version(), checkpoint_format_version);
}

Contents read_contents(const std::filesystem::path& path) {
  const Handle file = hdf5::open_to_read(path);
  require_known_format(file, path);
  Contents contents{
      {hdf5::read_fixed_text(file, "checkpoint_of"), hdf5::read_fixed_text(file, "problem"), {}},
      hdf5::root_names(file),
      hdf5::read_integer(file, "checksum")};
  std::erase(contents.arrays, "records");
  const Handle group(H5Gopen2(file, "records", H5P_DEFAULT));
  for (const std::string& name : hdf5::root_names(group))
    contents.checkpoint.state.records[name] = hdf5::read_doubles(group, name);
  return contents;
}

Error damage(const std::filesystem::path& path, std::string_view cause) {
  return input_error(fmt::format(
      "the checkpoint {} is damaged: {}; put a copy in its place, or remove it to start "
      "afresh",
      path.string(), cause));
}

void require_intact_seal(const std::filesystem::path& path) {
  require_readable(path);
  const SealState seal = check_seal(path);
  if (seal == SealState::foreign) throw damage(path, "it does not begin as a checkpoint does");
  if (seal != SealState::broken) return;
  const char* cause = "its bytes do not match its checksum";
  try {
    // A newer format may be sealed in another way. Its number is in the root group's header, which
    // HDF5 verifies by a checksum of its own.
    require_known_format(hdf5::open_to_read(path), path);
  } catch (const hdf5::Failure&) {
    throw damage(path, cause);
  }
  throw damage(path, cause);
}

}  // namespace

void write_checkpoint(const Communicator& comm, const std::filesystem::path& path,
                      const Checkpoint& checkpoint) {
  const ProfileRange range("io: write checkpoint");
  // The checksums are taken as the writer reads the arrays, which saves a second pass.
  std::map<std::string, Checksum> written;
  std::vector<DistributedData> parts;
  for (const auto& [name, array] : checkpoint.state.arrays) {
    const BoxReader<double> read = [from = &array, sum = &written[name]](const Box& box,
                                                                         std::span<double> to) {
      from->read(box, to);
      sum->add(to, box, from->shape);
    };
    parts.push_back({{array.shape, array.owned}, {{name, read}}});
  }
  CollectiveAtomicFile pending(comm, path);
  pending.write([&](const std::filesystem::path& temporary) {
    comm.on_root([&] { hdf5::create_file(temporary, seal_bytes).close(); });
  });
  write_distributed(pending, WriteMode::extend, parts, {});
  Sums sums;
  for (const auto& [name, sum] : written) sums[name] = total(comm, sum);
  pending.write([&](const std::filesystem::path& temporary) {
    comm.on_root([&] {
      Handle file = hdf5::open_to_add(temporary);
      describe(file, checkpoint, whole_checksum(checkpoint, sums));
      std::vector<ByteRange> summed = ranges_of(file, sums);
      file.close();
      write_seal(temporary, std::move(summed));
    });
  });
  pending.commit(Durability::on_disk);
}

Checkpoint read_checkpoint(const Communicator& comm, const std::filesystem::path& path) {
  const ProfileRange range("io: read checkpoint");
  comm.on_root([&] { require_intact_seal(path); });
  Contents contents = comm.collective_try([&] {
    try {
      return read_contents(path);
    } catch (const hdf5::Failure& failure) {
      throw damage(path, failure.what());
    }
  });
  Sums sums;
  for (const std::string& name : contents.arrays) {
    const State::Array array = comm.collective_try([&] {
      try {
        const GridDataset dataset(path, name);
        return State::Array{
            dataset.shape(), {{}, dataset.shape()}, dataset.reader(dataset.shape())};
      } catch (const Error&) {
        throw damage(path, fmt::format("/{} cannot be opened", name));
      }
    });
    sums[name] = checksum_of(comm, array.shape, array.read);
    contents.checkpoint.state.arrays[name] = array;
  }
  comm.collective_try([&] {
    if (whole_checksum(contents.checkpoint, sums) != contents.checksum)
      throw damage(path, "its values do not match its checksum");
  });
  return std::move(contents.checkpoint);
}

std::uint64_t checksum_of(const Communicator& comm, Index3 shape, const BoxReader<double>& read,
                          std::optional<Box> held) {
  Checksum sum;
  comm.collective_try([&] {
    std::vector<double> values;
    const Box share =
        held ? *held : Decomposition::of_any_size(shape, comm.size(), {}).owned(comm.rank());
    for (const Box& slab : staging_pieces(share)) {
      values.resize(slab.size());
      read(slab, values);
      sum.add(values, slab, shape);
    }
  });
  return total(comm, sum);
}

}  // namespace halostep
