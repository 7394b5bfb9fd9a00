#include <halostep/io/grid_fields.hpp>

#include <halostep/core/detail/boxes.hpp>
#include <halostep/io/hdf5.hpp>

namespace halostep {
namespace {

using hdf5::check;
using hdf5::Handle;

/// Chunks are one plane thick, so that slabs cut none of them in z, and of 1 MiB at most.
Handle layout_for(Index3 shape, bool compress) {
  Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  if (!compress) {
    check(H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER));
    return layout;
  }
  constexpr int nodes_per_chunk = 1 << 17;
  const int width = std::min(shape.x, nodes_per_chunk);
  check(H5Pset_chunk(layout, 3,
                     hdf5::extents({width, std::min(shape.y, nodes_per_chunk / width), 1}).data()));
  check(H5Pset_shuffle(layout));
  check(H5Pset_deflate(layout, 1));
  return layout;
}

/// HDF5's calls are collective, so the ranks agree after each that all can go on to the next.
class FieldWriter {
 public:
  FieldWriter(const Communicator& ranks, const std::filesystem::path& path,
              const GridResult& result, bool compress)
      : ranks_(ranks), shape_(result.grid.shape), slabs_(slabs(result.owned)), compress_(compress) {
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
  void write(const std::string& name, const BoxReader<T>& read) {
    Handle dataset;
    ranks_.agree([&] {
      dataset =
          Handle(H5Dcreate2(file_, name.c_str(), hdf5::type_of<Stored>(), hdf5::grid_space(shape_),
                            H5P_DEFAULT, layout_for(shape_, compress_), H5P_DEFAULT));
    });
    std::vector<T> values;
    std::vector<Stored> narrowed;
    for (const Box& slab : slabs_) {
      const void* data = ranks_.agree([&]() -> const void* {
        values.resize(std::max<std::int64_t>(slab.size(), 1));
        if (!slab.empty()) read(slab, values);
        if constexpr (std::is_same_v<Stored, T>) return values.data();
        // Left to HDF5, a conversion would turn collective writing off.
        narrowed.assign(values.begin(), values.end());
        return narrowed.data();
      });
      ranks_.agree([&] {
        const Handle memory =
            hdf5::selection(slab.empty() ? Index3{1, 1, 1} : slab.shape(), {{}, slab.shape()});
        check(H5Dwrite(dataset, hdf5::type_of<Stored>(), memory, hdf5::selection(shape_, slab),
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
  Index3 shape_;
  std::vector<Box> slabs_;
  bool compress_;
  Handle transfer_;
  Handle file_;
};

}  // namespace

void write_grid_fields(const Communicator& ranks, const std::filesystem::path& path,
                       const GridResult& result, const Encoding& encoding) {
  FieldWriter writer(ranks, path, result, encoding.compress);
  for (const GridField& field : result.fields) {
    if (const auto* flags = std::get_if<BoxReader<std::int8_t>>(&field.read)) {
      writer.write<std::int8_t>(field.name, *flags);
    } else if (encoding.single_precision) {
      writer.write<float>(field.name, std::get<BoxReader<double>>(field.read));
    } else {
      writer.write<double>(field.name, std::get<BoxReader<double>>(field.read));
    }
  }
  writer.close();
}

}  // namespace halostep
