// A command's run, driven from Python. The solver works without the GIL, in the calling thread.

#include <atomic>
#include <thread>

#include <halostep/apps/python/native/datasets.hpp>
#include <halostep/apps/python/native/process.hpp>
#include <halostep/apps/python/native/values.hpp>
#include <halostep/apps/run_command.hpp>
#include <halostep/comm/detail/mpi/memory_check.hpp>
#include <halostep/core/detail/device/gpu.hpp>

namespace halostep::python {
namespace {

/// How often a run takes the GIL, to let Python handle signals and to show its progress.
constexpr double poll_seconds = 0.1;

/// Keeps the first exception that Python raises during a run, such as KeyboardInterrupt. Unwinding
/// at once would leave the other ranks waiting, so the run first stops as it does for a signal.
class Interruption {
 public:
  /// From now on, only this thread calls Python.
  void watch_this_thread() { thread_ = std::this_thread::get_id(); }

  /// Whether the run should stop. Any thread may ask, without the GIL.
  bool poll() {
    if (std::this_thread::get_id() == thread_ && since_poll_.seconds() >= poll_seconds) {
      call_python([] {
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      });
      since_poll_ = {};
    }
    return is_raised_ || is_exiting();
  }

  void raise() { is_raised_ = true; }

  /// Takes the GIL for `work`, and keeps its exception.
  template <class Work>
  void call_python(const Work& work) {
    const py::gil_scoped_acquire gil;
    try {
      work();
    } catch (const py::error_already_set& error) {
      if (!is_raised_.exchange(true)) exception_ = error.value();
    }
  }

  [[nodiscard]] bool is_raised() const { return is_raised_; }
  /// A rank that was stopped by another one gets a KeyboardInterrupt. It needs the GIL.
  py::object take() {
    if (is_exiting()) return py::handle(PyExc_SystemExit)();
    return exception_ ? std::move(exception_) : py::handle(PyExc_KeyboardInterrupt)();
  }

 private:
  std::thread::id thread_;
  Stopwatch since_poll_;
  std::atomic<bool> is_raised_ = false;
  py::object exception_;
};

py::list texts_of(std::span<const std::string> messages) {
  py::list texts;
  for (const std::string& message : messages) texts.append(to_text(message));
  return texts;
}

/// Refuses, before the solve, a result whose fields will not fit beside the solver. Collective.
void require_room_on_host(const Communicator& comm, const Snapshot& snapshot) {
  const DistributedData data = snapshot.data();
  double bytes_per_node = 0;
  for (const DistributedField& field : data.fields)
    bytes_per_node += Encoding().bytes_of(field) * field.components;
  require_memory(comm, Device::cpu(1),
                 bytes_per_node * static_cast<double>(data.layout.owned.size()),
                 "the result's copy of the fields");
}

class PythonRun {
 public:
  PythonRun(const std::string& command, py::list options, std::optional<int> comm,
            std::optional<int> gpu, std::int64_t every, const py::object& allocate_on_gpu)
      : options_(std::move(options)), every_(every) {
    const Turn turn;
    interruption_.watch_this_thread();
    Caller caller{.wants_stop = [this] { return interruption_.poll(); },
                  .abandons_on_stop = true,
                  .step_interval = every,
                  .gpu_index = gpu};
    invocation_ = std::make_unique<Invocation>(command);
    for (const py::handle each : options_) {
      const auto option = each.cast<py::tuple>();
      set_option(settings(), option[0].cast<std::string>(), option[2],
                 option[1].cast<std::string>());
    }
    const bool copies_to_host = allocate_on_gpu.is_none();
    {
      const py::gil_scoped_release unlocked;
      const Communicator ranks = communicator_of(comm);
      if (ranks.size() == 1) cache_ = &gpu_memory_cache();
      const gpu::CacheScope scope(cache_);
      run_ = std::make_unique<CommandRun>(ranks, *invocation_, std::move(caller));
      if (copies_to_host && run_->loop() != nullptr)
        require_room_on_host(ranks, run_->loop()->stepper().fields());
    }
    if (run_->context().device.is_gpu()) gpu_index_ = gpu::selected();
    copier_ = std::make_unique<DatasetCopier>(run_->context().device, allocate_on_gpu);
  }
  PythonRun(const PythonRun&) = delete;
  PythonRun& operator=(const PythonRun&) = delete;
  ~PythonRun() {
    try {
      close();
    } catch (const std::exception&) {
      return;  // the members free what is left
    }
  }

  /// As Ctrl-C does. It needs no Turn.
  void interrupt() { interruption_.raise(); }

  py::list take_warnings() { return texts_of(resume().context().settings.take_new_warnings()); }

  /// Runs to the next step that the caller wants to see, or to the end, which gives false.
  bool advance(bool stops_at_steps, const py::object& show_progress) {
    const Turn turn;
    RunLoop* loop = resume().loop();
    const gpu::CacheScope scope(cache_);
    if (loop == nullptr) return false;
    const bool shows_progress = !show_progress.is_none() && !settings().general().quiet.value();
    const py::gil_scoped_release unlocked;
    for (Stopwatch since_shown;;) {
      const bool is_new = std::exchange(is_step_unseen_, false) && loop->is_at_new_step();
      if (is_new && stops_at_steps && is_wanted(*loop) && !loop->is_stopped()) return true;
      if (loop->is_over()) return false;
      loop->advance();
      is_step_unseen_ = true;
      const Stepper& stepper = loop->stepper();
      if (loop->is_at_new_step() && stepper.steps_are_frames()) keep_frame(stepper.fields());
      if (shows_progress && since_shown.seconds() >= poll_seconds) {
        const Progress progress = stepper.progress();
        interruption_.call_python(
            [&] { show_progress(progress.fraction, to_text(progress.text)); });
        since_shown = {};
      }
    }
  }

  py::dict state() {
    const Turn turn;
    CommandRun& run = resume();
    const Snapshot snapshot = without_gil([&] { return run.loop()->step_snapshot(); });
    return copy(snapshot, file_rules());
  }

  /// The run must be over, unless it `stops` here.
  py::dict finish(bool stops) {
    const Turn turn;
    CommandRun& run = resume();
    const gpu::CacheScope scope(cache_);
    const py::dict rules = file_rules();
    const std::size_t warnings_seen = settings().warnings().size();
    Outcome outcome = without_gil([&] {
      if (stops) run.loop()->stop();
      return run.finish();
    });
    py::dict result = copy(outcome.result.value_or(Snapshot{}), rules);
    if (!outcome.result) result["layout"] = py::none();
    describe(outcome, std::span(outcome.warnings).subspan(warnings_seen), result);
    const bool is_interrupted = without_gil([&] {
      outcome = {};
      return run.context().comm.max(interruption_.is_raised() || is_exiting());
    });
    result["interruption"] = is_interrupted ? interruption_.take() : py::none();
    return result;
  }

  void close() {
    if (!run_) return;
    const Turn turn(false);
    std::unique_ptr<CommandRun> run = std::move(run_);
    copier_.reset();
    without_gil([&] {
      run.reset();
      invocation_.reset();
      gpu_memory_cache().free_unused();
    });
  }

 private:
  template <class Work>
  static std::invoke_result_t<Work> without_gil(const Work& work) {
    const py::gil_scoped_release unlocked;
    return work();
  }

  [[nodiscard]] Settings& settings() const { return *invocation_->settings; }

  /// The caller may have changed to another thread, or selected another GPU, since the last call.
  CommandRun& resume() {
    if (!run_) throw std::runtime_error("the run has been closed");
    require_mpi_not_finalized();
    interruption_.watch_this_thread();
    if (gpu_index_) gpu::select(*gpu_index_);
    return *run_;
  }

  [[nodiscard]] bool is_wanted(const RunLoop& loop) const {
    return loop.stepper().steps_done() % every_ == 0;
  }

  void keep_frame(const Snapshot& snapshot) {
    const py::gil_scoped_acquire gil;
    copier_->keep_frame(snapshot);
  }

  /// What Result.save needs to know of the run, besides the layout.
  [[nodiscard]] py::dict file_rules() const {
    py::list inputs;
    for (const OptionRecord* option : settings().options()) {
      for (const std::filesystem::path& file : option->input_files)
        inputs.append(to_text(absolute(file).string()));
    }
    py::dict rules;
    rules["inputs"] = inputs;
    if (const RunLoop* loop = run_->loop())
      rules["text_format"] = static_cast<int>(loop->output().text_format());
    return rules;
  }

  [[nodiscard]] py::dict copy(const Snapshot& snapshot, const py::dict& rules) const {
    py::dict result = copier_->copy(snapshot);
    result["layout"].attr("update")(rules);
    return result;
  }

  /// The program prints the summary's warning only if there is no failure, and so does this.
  static void describe(const Outcome& outcome, std::span<const std::string> new_warnings,
                       const py::dict& result) {
    const Summary& summary = outcome.summary;
    py::list warnings = texts_of(new_warnings);
    if (summary.failure_reason.empty() && !summary.warning.empty())
      warnings.append(to_text(summary.warning));
    result["warnings"] = warnings;
    result["json"] = summary.values.empty() ? "{}" : summary.json();
    result["text"] = to_text(summary.text());
    result["has_bad_input"] = summary.has_bad_input;
    result["failure"] =
        to_text(summary.has_bad_input ? fmt::to_string(fmt::join(summary.input_errors, "\n"))
                                      : summary.failure_reason);
  }

  py::list options_;  ///< keeps the caller's arrays alive
  std::int64_t every_;
  Interruption interruption_;
  std::unique_ptr<Invocation> invocation_;
  std::unique_ptr<CommandRun> run_;
  std::unique_ptr<DatasetCopier> copier_;
  std::optional<int> gpu_index_;
  gpu::MemoryCache* cache_ = nullptr;
  bool is_step_unseen_ = true;
};

}  // namespace

void define_run(py::module_& module) {
  py::class_<PythonRun>(module, "Run", py::module_local())
      .def(py::init<const std::string&, py::list, std::optional<int>, std::optional<int>,
                    std::int64_t, const py::object&>())
      .def("interrupt", &PythonRun::interrupt)
      .def("take_warnings", &PythonRun::take_warnings)
      .def("advance", &PythonRun::advance)
      .def("state", &PythonRun::state)
      .def("finish", &PythonRun::finish)
      .def("close", &PythonRun::close);
}

}  // namespace halostep::python
