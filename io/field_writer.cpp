#include <halostep/io/field_writer.hpp>

#include <halostep/core/detail/boxes.hpp>
#include <halostep/io/hdf5.hpp>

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
  FieldWriter(const Communicator& ranks, const std::filesystem::path& path, const Snapshot& result,
              bool compress)
      : ranks_(ranks),
        result_(&result),
        slabs_(slabs(result.owned, result.is_list ? 0 : 2)),
        compress_(compress) {
    slabs_.resize(ranks.max(slabs_.size()));  // a rank that has run out joins in with empty boxes
    ranks.agree([&] {
      const Handle access(H5Pcreate(H5P_FILE_ACCESS));
      check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
      check(H5Pset_file_locking(access, false, true));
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
  void write(const DistributedField& field, const BoxReader<T>& read) {
    const std::vector<std::size_t> shape = result_->shape_of(field);
    Handle dataset;
    ranks_.agree([&] {
      dataset = Handle(H5Dcreate2(file_, field.name.c_str(), hdf5::type_of<Stored>(),
                                  hdf5::array_space(shape), H5P_DEFAULT,
                                  layout_for(*result_, field, compress_), H5P_DEFAULT));
    });
    std::vector<T> values;
    std::vector<Stored> narrowed;
    for (const Box& slab : slabs_) {
      const void* data = ranks_.agree([&]() -> const void* {
        values.resize(std::max<std::int64_t>(slab.size() * field.components, 1));
        if (!slab.empty()) read(slab, values);
        if constexpr (std::is_same_v<Stored, T>) return values.data();
        // Left to HDF5, a conversion would turn collective writing off.
        narrowed.assign(values.begin(), values.end());
        return narrowed.data();
      });
      ranks_.agree([&] {
        const auto count = result_->axes(slab.shape(), field, field.components);
        const Handle memory =
            hdf5::selection(slab.empty() ? shape : count, result_->axes({}, field, 0), count);
        check(H5Dwrite(dataset, hdf5::type_of<Stored>(), memory,
                       hdf5::selection(shape, result_->axes(slab.lower, field, 0), count),
                       transfer_, data));
      });
    }
    ranks_.agree([&] { dataset.close(); });
  }

  void close() {
    ranks_.agree([&] { file_.close(); });
  }

 private:
  Communicator ranks_;
  const Snapshot* result_;
  std::vector<Box> slabs_;
  bool compress_;
  Handle transfer_;
  Handle file_;
};

}  // namespace

void write_fields(const Communicator& ranks, const std::filesystem::path& path,
                  const Snapshot& result, const Encoding& encoding) {
  FieldWriter writer(ranks, path, result, encoding.compress);
  for (const DistributedField& field : result.fields) {
    std::visit(
        [&]<class T>(const BoxReader<T>& read) {
          if constexpr (std::is_same_v<T, double>) {
            if (encoding.single_precision) return writer.write<float>(field, read);
          }
          writer.write<T>(field, read);
        },
        field.read);
  }
  writer.close();
}

}  // namespace halostep
