#pragma once

#include <halostep/apps/commands/tsp/input.hpp>
#include <halostep/apps/commands/tsp/report.hpp>
#include <halostep/apps/run/stepper.hpp>
#include <halostep/io/tours/map_files.hpp>
#include <halostep/io/tours/tour_file.hpp>
#include <halostep/solvers/tsp/lengths.hpp>

namespace halostep::tsp {

class TspStepper final : public Stepper {
 public:
  TspStepper(const Context& context, Request request, std::vector<std::filesystem::path> paths,
             const State& from)
      : comm_(context.comm),
        file_(std::move(request.file)),
        paths_(std::move(paths)),
        solver_(comm_.handle(), context.device, std::move(request.problem), request.options, from),
        length_format_{has_integer_distances(cities()), file_.unit} {}

  void advance() override { solver_.advance(); }
  [[nodiscard]] bool finished() const override { return solver_.finished() && !is_interrupted(); }
  State pause() override { return solver_.pause(); }
  /// The search polls the stop request itself, and its ranks agree on the interruption.
  bool should_pause(PauseAgreement& /*agreement*/, const StopRequest& /*stop_request*/) override {
    return is_interrupted();
  }
  [[nodiscard]] const Result& result() const { return solver_.result(); }

  [[nodiscard]] Progress progress() const override {
    return {result().fraction_done, fmt::format("iteration {}, length {}", result().iterations,
                                                length_format_.text(result().length))};
  }

  [[nodiscard]] Snapshot fields() const override {
    const int count = cities().size();
    const Box owned{{}, {comm_.is_root() ? count : 0, 1, 1}};
    // Points on the globe are stored as (lat, lon), and viewers need (lon, lat).
    const BoxReader<double> positions = [&](const Box& box, std::span<double> to) {
      list_reader(cities().points)(box, to);
      for (std::size_t i = 0; i < to.size() && is_on_the_globe(cities()); i += 3)
        std::swap(to[i], to[i + 1]);
    };
    const std::string angle = cities().metric == Metric::geo ? "degrees.minutes" : "degrees";
    const BoxReader<std::int64_t> tour = [&](const Box& box, std::span<std::int64_t> to) {
      std::copy_n(result().tour.begin() + box.lower.x, to.size(), to.begin());
    };
    if (cities().points.empty()) return {ListGeometry{count, owned}, {{"tour", tour}}};
    return {PointGeometry{count, owned, positions, is_on_the_globe(cities()) ? angle : file_.unit},
            {{"tour", tour}}};
  }

  void add_records(Snapshot& snapshot) const override {
    if (!result().history.empty()) snapshot.tables = {history_table(result().history, file_.unit)};
    if (!file_.names.empty())
      snapshot.tables.push_back(
          {"cities", {numbering("index", file_.names.size()), {"name", file_.names}}});
  }

  [[nodiscard]] std::vector<std::filesystem::path> own_files() const override { return paths_; }
  void write_own_files() const override {
    comm_.on_root([&] {
      const std::vector<double> legs = leg_lengths(solver_.problem(), result().tour);
      for (const std::filesystem::path& path : paths_)
        write_tour(path, file_, result().tour, legs, solver_.problem().open);
    });
  }

  [[nodiscard]] Summary summary() const override {
    return summary_of(comm_, solver_.problem(), result(), file_, length_format_);
  }

 private:
  [[nodiscard]] bool is_interrupted() const { return result().ending == Ending::interrupted; }
  [[nodiscard]] const Cities& cities() const { return solver_.problem().cities; }

  Communicator comm_;
  CityFile file_;
  std::vector<std::filesystem::path> paths_;
  Solver solver_;
  LengthFormat length_format_;
};

}  // namespace halostep::tsp
