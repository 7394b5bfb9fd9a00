#pragma once

#include <functional>

#include <halostep/apps/commands/spgemm/input.hpp>
#include <halostep/apps/commands/spgemm/report.hpp>
#include <halostep/apps/run/output.hpp>
#include <halostep/apps/run/stepper.hpp>
#include <halostep/core/detail/device/host.hpp>
#include <halostep/io/sparse/hdf5_csr.hpp>
#include <halostep/io/sparse/matrix_market.hpp>

namespace halostep::spgemm {

class SpgemmStepper final : public Stepper {
 public:
  SpgemmStepper(const Context& context, Problem problem, const Options& options,
                const Output& output)
      : comm_(context.comm),
        threads_(context.device.threads()),
        options_(with_cache_chosen(context, options)),
        matrix_market_file_(output.format() == Output::Format::matrix ? output.path() : ""),
        // A GPU delivers large blocks, many times faster than one thread can store them.
        rows_(context.device.is_gpu() ? threads_ : 1),
        solver_(comm_.handle(), context.device, std::move(problem),
                output.wanted() || context.caller.uses_result
                    ? Sink(std::bind_front(&SpgemmStepper::store_rows, this))
                    : Sink(),
                options_) {}

  void advance() override { solver_.advance(); }
  [[nodiscard]] bool finished() const override { return solver_.finished(); }
  [[nodiscard]] bool advances_in_step() const override { return false; }
  [[nodiscard]] Progress progress() const override {
    return {solver_.result().fraction_done, "of the product"};
  }

  [[nodiscard]] Snapshot fields() const override { return {.lists = csr_lists(comm_, rows_)}; }
  void write_own_files() const override {
    if (!matrix_market_file_.empty())
      write_matrix_market(comm_, threads_, matrix_market_file_, rows_, solver_.result().columns);
  }

  [[nodiscard]] Summary summary() const override { return summary_of(options_, solver_.result()); }

 private:
  /// Collective.
  static Options with_cache_chosen(const Context& context, Options options) {
    if (options.cache_bytes == automatic_cache)
      options.cache_bytes = Solver::suggested_cache_bytes(context.comm.handle(), context.device);
    return options;
  }

  /// The product's size is not known beforehand, so the free memory is watched as it grows.
  void store_rows(const RowBlock& block) {
    constexpr std::int64_t entries_per_check = 1 << 20;
    constexpr std::int64_t min_free_bytes = 256 << 20;
    // No other process takes from a rank's own limit, so that needs room only for one more check.
    constexpr std::int64_t min_process_bytes = 16 * entries_per_check;
    const std::int64_t before = rows_.entries();
    rows_.append(block);
    if (rows_.entries() / entries_per_check == before / entries_per_check) return;
    if (host::process_available_bytes() < min_process_bytes) {
      throw machine_error(fmt::format(
          "at row {} the product fills the memory that ulimit -v or ulimit -d allows; raise that "
          "limit, use more ranks, or leave out --output to learn its size",
          block.first + 1));
    }
    if (host::shared_available_bytes() > min_free_bytes) return;
    throw machine_error(
        fmt::format("the product fills this host's memory at row {}; use more hosts, or leave out "
                    "--output to learn its size",
                    block.first + 1));
  }

  Communicator comm_;
  int threads_;
  Options options_;
  std::filesystem::path matrix_market_file_;  ///< empty unless the output is one
  RowBlockStore rows_;
  Solver solver_;
};

}  // namespace halostep::spgemm
