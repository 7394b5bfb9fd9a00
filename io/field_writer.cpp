#include <halostep/io/field_writer.hpp>

#include <fmt/format.h>

#include <halostep/comm/detail/row_joiner.hpp>
#include <halostep/core/detail/boxes.hpp>
#include <halostep/core/detail/text.hpp>
#include <halostep/io/hdf5.hpp>
#include <halostep/io/pending_file.hpp>

namespace halostep {
namespace {

using hdf5::check;
using hdf5::Handle;

/// Chunks are one plane thick, so that slabs cut none of them in z, and of 131,072 nodes at most.
Handle layout_for(const Snapshot& result, const DistributedField& field, bool compress) {
  Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  if (!compress) {
    check(H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER));
    return layout;
  }
  constexpr int nodes_per_chunk = 1 << 17;
  const Index3 shape = result.grid.shape;
  const int width = std::min(shape.x, nodes_per_chunk);
  const auto chunk = hdf5::sizes(
      result.axes({width, std::min(shape.y, nodes_per_chunk / width), 1}, field, field.components));
  check(H5Pset_chunk(layout, static_cast<int>(chunk.size()), chunk.data()));
  check(H5Pset_shuffle(layout));
  check(H5Pset_deflate(layout, 1));
  return layout;
}

/// HDF5's calls are collective, so the ranks agree after each that all can go on to the next.
class FieldWriter {
 public:
  FieldWriter(const Communicator& ranks, const std::filesystem::path& path, bool compress)
      : ranks_(ranks), compress_(compress) {
    ranks.agree([&] {
      const Handle access = hdf5::writing_access();
      transfer_ = Handle(H5Pcreate(H5P_DATASET_XFER));
      if (ranks.size() > 1) {
        check(H5Pset_fapl_mpio(access, ranks.handle(), MPI_INFO_NULL));
        check(H5Pset_dxpl_mpio(transfer_, compress ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT));
        // Open MPI 4.1's collective writes report success on a full disk. Its independent ones do
        // not.
        check(H5Pset_dxpl_mpio_collective_opt(transfer_, H5FD_MPIO_INDIVIDUAL_IO));
      }
      file_ = Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    });
  }

  template <class Stored, class T>
  void write(const Snapshot& result, const DistributedField& field, const BoxReader<T>& read) {
    RowJoiner joiner(ranks_, result.owned);
    std::vector<Box> pieces =
        result.slowest_axis() < 2 ? slabs(result.owned, result.slowest_axis()) : joiner.slabs();
    pieces.resize(ranks_.max(pieces.size()));  // a rank that has run out joins in with empty boxes
    const std::vector<std::size_t> shape = result.shape_of(field);
    Handle dataset;
    ranks_.agree([&] {
      dataset = Handle(H5Dcreate2(file_, field.name.c_str(), hdf5::type_of<Stored>(),
                                  hdf5::array_space(shape), H5P_DEFAULT,
                                  layout_for(result, field, compress_), H5P_DEFAULT));
    });
    std::vector<T> values;
    std::vector<Stored> narrowed;
    for (const Box& slab : pieces) {
      const void* data = ranks_.agree([&]() -> const void* {
        values.resize(std::max<std::int64_t>(slab.size() * field.components, 1));
        if (!slab.empty()) read(slab, values);
        if constexpr (std::is_same_v<Stored, T>) return values.data();
        // Left to HDF5, a conversion would turn collective writing off.
        narrowed.assign(values.begin(), values.end());
        return narrowed.data();
      });
      const RowJoiner::Rows rows = joiner.join(slab, static_cast<const std::byte*>(data),
                                               field.components * static_cast<int>(sizeof(Stored)));
      ranks_.agree([&] {
        const auto count = result.axes(rows.box.shape(), field, field.components);
        const Handle memory =
            hdf5::selection(rows.box.empty() ? shape : count, result.axes({}, field, 0), count);
        check(H5Dwrite(dataset, hdf5::type_of<Stored>(), memory,
                       hdf5::selection(shape, result.axes(rows.box.lower, field, 0), count),
                       transfer_, rows.values));
      });
    }
    ranks_.agree([&] { dataset.close(); });
  }

  void close() {
    ranks_.agree([&] { file_.close(); });
  }

 private:
  Communicator ranks_;
  bool compress_;
  Handle transfer_;
  Handle file_;
};

void write_fields(const Communicator& ranks, const std::filesystem::path& path,
                  std::span<const Snapshot> parts, const Encoding& encoding) {
  FieldWriter writer(ranks, path, encoding.compress);
  for (const Snapshot& part : parts) {
    for (const DistributedField& field : part.fields) {
      std::visit(
          [&]<class T>(const BoxReader<T>& read) {
            if constexpr (std::is_same_v<T, double>) {
              if (encoding.single_precision) return writer.write<float>(part, field, read);
            }
            writer.write<T>(part, field, read);
          },
          field.read);
    }
  }
  writer.close();
}

}  // namespace

void replace_file(const Communicator& ranks, const std::filesystem::path& path,
                  std::span<const Snapshot> parts, const Encoding& encoding, Durability durability,
                  const std::function<void(const std::string&)>& complete) {
  hdf5::silence();
  std::unique_ptr<PendingFile> pending;
  ranks.on_root([&] {
    require_disk_space(path, parts, encoding);
    pending = std::make_unique<PendingFile>(path);
    // HDF5 would truncate it, and ext4 makes the closing of a truncated file wait for the disk.
    std::error_code ignored;
    remove(pending->temporary(), ignored);
  });
  const std::string temporary = ranks.broadcast(pending ? pending->temporary().string() : "", 0);
  try {
    write_fields(ranks, temporary, parts, encoding);
    complete(temporary);
    // Each host has a cache of its own.
    if (durability == Durability::on_disk) ranks.agree([&] { flush_to_disk(temporary); });
  } catch (const CollectiveError& error) {
    throw CollectiveError(error.cause(),
                          fmt::format("cannot write {}: {}", path.string(), error.what()));
  }
  ranks.on_root([&] { pending->commit(); });
}

void require_disk_space(const std::filesystem::path& path, std::span<const Snapshot> parts,
                        const Encoding& encoding) {
  if (encoding.compress) return;
  double bytes = 0;
  for (const Snapshot& part : parts) {
    for (const DistributedField& field : part.fields) {
      bytes += static_cast<double>(part.grid.shape.product()) * field.components *
               encoding.bytes_of(field);
    }
  }
  std::error_code unknown;
  const auto disk = space(weakly_canonical(absolute(path), unknown).parent_path(), unknown);
  // Some file systems report no size at all.
  if (unknown || disk.capacity == 0 || bytes <= static_cast<double>(disk.available)) return;
  throw machine_error(fmt::format("cannot write {}: it needs {}, and the disk has {} free",
                                  path.string(), bytes_text(bytes),
                                  bytes_text(static_cast<double>(disk.available))));
}

}  // namespace halostep
