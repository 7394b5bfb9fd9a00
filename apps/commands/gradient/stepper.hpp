#pragma once

#include <functional>

#include <halostep/apps/commands/gradient/report.hpp>
#include <halostep/apps/run/stepper.hpp>
#include <halostep/io/meshes/nodal_dataset.hpp>

namespace halostep::gradient {

class GradientStepper final : public Stepper {
 public:
  GradientStepper(const Context& context, const Request& request, MeshInput input)
      : request_(request),
        field_(std::move(input.field)),
        mesh_(std::move(input.mesh)),
        nodes_(row_range_of(context.comm, std::ssize(mesh_.nodes))),
        triangles_(row_range_of(context.comm, std::ssize(mesh_.triangles))),
        dataset_(context.comm.collective_try([&] { return open_dataset(); })),
        solver_(context.comm.handle(), context.device, mesh_, problem(context.device.threads()),
                request.options) {}

  void advance() override { solver_.advance(); }
  [[nodiscard]] bool finished() const override { return solver_.finished(); }
  [[nodiscard]] std::int64_t steps_done() const override { return solver_.result().frames_done; }
  [[nodiscard]] bool steps_are_frames() const override {
    return dataset_ && !dataset_->times().empty();
  }
  [[nodiscard]] Progress progress() const override {
    return {static_cast<double>(steps_done()) / static_cast<double>(frames()),
            "of " + counted(frames(), "frame")};
  }

  [[nodiscard]] Snapshot fields() const override {
    // The mesh is written flat: a viewer would show depths in metres out of all proportion to
    // coordinates in degrees.
    const ListReader<double> points = [this](std::int64_t first, std::span<double> to) {
      rows_reader<double>(std::span(mesh_.nodes))(first, to);
      for (std::size_t z = 2; z < to.size(); z += 3) to[z] = 0;
    };
    std::optional<DistributedList::Frame> frame;
    if (steps_are_frames()) frame = {std::max<std::int64_t>(steps_done() - 1, 0), frames()};
    const bool geographic = request_.geographic;
    return {.geometry = MeshGeometry{nodes_, points, triangles_,
                                     rows_reader<int>(std::span(mesh_.triangles)),
                                     geographic ? "degree" : ""},
            .lists = {{"values",
                       {MeshGeometry::node_axis},
                       nodes_,
                       rows_reader<double>(solver_.values()),
                       1,
                       "",
                       false,
                       frame},
                      {"gradient",
                       {MeshGeometry::triangle_axis, "xy"},
                       triangles_,
                       rows_reader<double>(solver_.slopes()),
                       2,
                       geographic ? "m-1" : "",
                       false,
                       frame},
                      {"degenerate",
                       {MeshGeometry::triangle_axis},
                       triangles_,
                       rows_reader<std::uint8_t>(solver_.degenerate())}}};
  }
  void add_records(Snapshot& result) const override {
    if (steps_are_frames())
      result.frame_times = {"time", dataset_->times(), dataset_->time_units()};
  }

  [[nodiscard]] Summary summary() const override {
    return summary_of(request_, field_, frames(), solver_.result());
  }

 private:
  [[nodiscard]] std::int64_t frames() const {
    return steps_are_frames() ? std::ssize(dataset_->times()) : 1;
  }

  [[nodiscard]] std::unique_ptr<NodalDataset> open_dataset() const {
    if (const auto* array = std::get_if<MemoryArray>(&request_.values))
      return std::make_unique<NodalDataset>(ArrayReader(*array, "the array of values"), nodes_);
    const auto* path = std::get_if<DatasetPath>(&request_.values);
    return path == nullptr ? nullptr
                           : std::make_unique<NodalDataset>(path->file, path->name, nodes_);
  }

  [[nodiscard]] Problem problem(int threads) const {
    if (dataset_)
      return {std::bind_front(&NodalDataset::read, dataset_.get()), frames(), request_.geographic};
    const auto evaluate = [this, threads](std::int64_t, std::span<double> values) {
      const auto& formula = std::get<Formula>(request_.values);
#pragma omp parallel for num_threads(threads)
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = formula(mesh_.nodes[i][0], mesh_.nodes[i][1], mesh_.nodes[i][2], 0);
    };
    return {evaluate, 1, request_.geographic};
  }

  Request request_;
  std::string field_;
  Mesh mesh_;
  RowRange nodes_;
  RowRange triangles_;
  std::unique_ptr<NodalDataset> dataset_;
  Solver solver_;
};

}  // namespace halostep::gradient
