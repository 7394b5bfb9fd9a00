#pragma once

#include <functional>

#include <halostep/apps/commands/corners/input.hpp>
#include <halostep/apps/commands/corners/report.hpp>
#include <halostep/apps/run/stepper.hpp>

namespace halostep::corners {

class CornersStepper final : public Stepper {
 public:
  CornersStepper(const Context& context, Request request, std::vector<std::filesystem::path> tables)
      : comm_(context.comm),
        images_(std::move(request.images)),
        window_(request.options.window),
        tables_(std::move(tables)),
        solver_(comm_.handle(), context.device,
                {images_.size(), std::bind_front(&ImageList::open, &images_)}, request.options) {}

  void advance() override {
    solver_.advance();
    // If no image could be read, fail rather than overwrite an earlier result with an empty one.
    if (!finished() || result().failures < images_.size()) return;
    comm_.on_root([&] {
      throw input_error(fmt::format("none of the {} images could be read:\n  {}", images_.size(),
                                    fmt::join(column(result().images, &Findings::error), "\n  ")));
    });
  }
  [[nodiscard]] bool finished() const override { return solver_.finished(); }
  [[nodiscard]] bool advances_in_step() const override { return false; }
  [[nodiscard]] Progress progress() const override {
    return {result().fraction_done, "of " + counted(images_.size(), "image")};
  }

  [[nodiscard]] Snapshot fields() const override {
    if (images_.size() > 1) return {};
    const Findings& image = result().images.front();
    return {.geometry = ImageGeometry{image.width, image.height, solver_.owned()},
            .fields = {{"response", solver_.response()}, {"image", solver_.intensity()}}};
  }
  void add_records(Snapshot& snapshot) const override {
    snapshot.tables = tables_of(images_, result().images);
  }

  [[nodiscard]] std::vector<std::filesystem::path> own_files() const override { return tables_; }
  void write_own_files() const override {
    comm_.on_root([&] {
      for (const auto& path : tables_) write_corners(path, images_, result().images);
    });
  }

  [[nodiscard]] Summary summary() const override { return summary_of(images_, window_, result()); }

 private:
  [[nodiscard]] const Result& result() const { return solver_.result(); }

  Communicator comm_;
  ImageList images_;
  Window window_;
  std::vector<std::filesystem::path> tables_;
  Solver solver_;
};

}  // namespace halostep::corners
