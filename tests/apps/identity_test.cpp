// No option can change a command's problem without changing its checkpoint's identity.

#include <halostep/apps/options/identity.hpp>

#include <map>

#include <gmock/gmock.h>

#include <halostep/apps/commands/commands.hpp>

#include "apps/command_support.hpp"

namespace halostep::test {
namespace {

/// Another value for an option, and what both runs need in addition for it to be allowed.
struct Change {
  std::string option;
  OptionValue value;
  OptionValues needs{};
};

/// A small job, the field of its result that holds the answer, and a change of each option.
struct Job {
  OptionValues options;
  std::string answer;
  std::vector<Change> changes;
};

Job obstacle_job() {
  const auto array = [](double value) {
    return array_of({9, 8, 7}, [&](Index3 node) { return node == Index3{4, 4, 4} ? value : -1; });
  };
  const auto coarse = [](Index3 shape) { return array_of(shape, [](Index3) { return 1; }); };
  return {{{"grid", "9x8x7"},
           {"obstacle", "-0.02"},
           {"source", "-1 - t"},
           {"steps", "2"},
           {"dt", "0.05"},
           {"tolerance", "1e-12"}},
          "u",
          {{"grid", "9"},
           {"domain", "0,2"},
           {"obstacle", "-0.01"},
           {"upper-obstacle", "0"},
           {"source", "-2"},
           {"source", array(1), {{"source", array(2)}}},
           {"boundary", "1"},
           {"zero-flux", "x0"},
           {"zero-flux", "wall", {{"level-set", "x - 0.8"}}},
           {"flux", "x0=1"},
           {"flux", "y1=1", {{"flux", "x0=1"}}},
           {"transfer", "x0=1", {{"flux", "x0=1"}}},
           {"periodic", "x"},
           {"initial", "1"},
           {"initial", coarse({5, 4, 3}), {{"initial", coarse({3, 4, 5})}}},
           {"exact", "1"},
           {"level-set", "x - 0.8"},
           {"diffusion", "2"},
           {"diffusion", "1 + x"},
           {"diffusion-x", "2"},
           {"diffusion-y", "2"},
           {"diffusion-z", "2"},
           {"convection", "1,0,0"},
           {"convection", "y,0,0", {{"convection", "x,0,0"}}},
           {"convection-x", "1"},
           {"convection-y", "1"},
           {"convection-z", "1"},
           {"reaction", "1"},
           {"reaction", array(1), {{"reaction", array(2)}}},
           {"steps", "3"},
           {"dt", "0.1"},
           {"time-scheme", "bdf2"},
           {"start-time", "1"},
           {"method", "jacobi"},
           {"exchange", "async"},
           {"relaxation", "1.2"},
           {"tolerance", "1e-11"},
           {"error-tolerance", "1e-10"},
           {"max-iterations", "1000"},
           {"petsc-options", ""}}};
}

Job particles_job() {
  const auto pair = [](double charge) {
    using Values = std::vector<double>;
    return ColumnTable{{{"x", Values{-1, 1, 0}},
                        {"y", Values{0, 0, 1}},
                        {"z", Values{0, 0, 3}},
                        {"mass", Values{1, 2, 3}},
                        {"charge", Values{charge, 0, 0}}}};
  };
  return {{{"input", pair(1)}, {"gravitational-constant", "1"}, {"steps", "2"}, {"dt", "0.01"}},
          "position",
          {{"input", pair(2)},
           {"steps", "3"},
           {"dt", "0.02"},
           {"start-time", "1"},
           {"softening", "1"},
           {"periodic", "10"},
           {"method", "fast"},
           {"tolerance", "1e-4"},
           {"electric-field", "1,0,0"},
           {"magnetic-field", "0,0,1"},
           {"electric-field-x", "1"},
           {"electric-field-y", "x"},
           {"electric-field-z", "t"},
           {"magnetic-field-x", "1"},
           {"magnetic-field-y", "x"},
           {"magnetic-field-z", "t"},
           {"no-interactions", "true"},
           {"relativistic", "true"},
           {"order", "4"},
           {"dipole", "5,5,5,0,0,1"},
           {"gravitational-constant", "2"},
           {"precision", "single"}}};
}

/// Twelve cities round a rectangle, whose shortest tour any search finds. The answer is its length.
Job tsp_job() {
  const auto rectangle = [](double height) {
    std::vector<double> x;
    std::vector<double> y;
    for (int city = 0; city < 12; ++city) {
      x.push_back(city % 6);
      y.push_back(city < 6 ? 0 : height);
    }
    return ColumnTable{{{"x", x}, {"y", y}}};
  };
  return {
      {{"input", rectangle(1.5)}, {"iterations", "4"}, {"colonies", "1"}, {"local-search", "lk"}},
      "",
      {{"input", rectangle(2.5)},
       {"matrix", "true", {{"input", "both.csv"}}},
       {"open", "true"},
       {"start", "2"},
       {"end", "3"},
       {"initial-tour", "start.tour"},
       {"name-column", "x"},
       {"method", "mmas"},
       {"colonies", "2"},
       {"migration", "best"},
       {"crossover", "edge-assembly"},
       {"lock-step", "true"},
       {"seed", "2"},
       {"local-search", "3opt"},
       {"candidates", "6"},
       {"acceptance", "better"},
       {"ants", "3"},
       {"alpha", "2"},
       {"beta", "3"},
       {"persistence", "0.5"},
       {"search-time", "1000"},
       {"iterations", "6"},
       {"target", "13"}}};
}

Job automaton_job() {
  const auto states = [](int x) {
    return array_of({9, 8, 7}, [&](Index3 node) { return node == Index3{x, 4, 4}; });
  };
  return {{{"rule", "excitable:2,3"}, {"grid", "9x8x7"}, {"steps", "3"}, {"stimulus", "0,0,0"}},
          "state",
          {{"input", "pair.rle3", {{"input", "one.rle3"}}},
           {"rule", "excitable:1,3"},
           {"steps", "4"},
           {"grid", "9"},
           {"edges", "dead"},
           {"position", "2,2,2", {{"input", "one.rle3"}}},
           {"fill", "0.2", {{"fill", "0.1"}}},
           {"fill-size", "3", {{"fill", "0.5"}}},
           {"initial", states(3), {{"initial", states(4)}}},
           {"stimulus", "4,4,4"},
           {"stimulus-interval", "1"},
           {"seed", "2", {{"fill", "0.1"}}},
           {"method", "hashlife", {{"edges", "dead"}}},
           {"memory", "64M"},
           {"window", "1,5"}}};
}

Job tissue_job() {
  const auto model = [](const std::string& rate) {
    return ConfigText{"[type cell]\nstart = r == 0\ndivide = " + rate};
  };
  return {{{"config", model("0.9")}, {"grid", "7"}, {"steps", "3"}},
          "cell_type",
          {{"config", model("0.5")}, {"steps", "4"}, {"grid", "8"}, {"seed", "2"}}};
}

Job replicate_job() {
  return {{{"input", "queue"}, {"length", "9"}, {"replications", "12"}},
          "values",
          {{"input", "walk"},
           {"replications", "20"},
           {"length", "10"},
           {"arrival-rate", "0.5"},
           {"service-rate", "2"},
           {"confidence", "0.9"},
           {"seed", "2"},
           {"mapping", "thread"}}};
}

const std::map<std::string, Job (*)()> jobs{
    {"obstacle", obstacle_job},   {"particles", particles_job}, {"tsp", tsp_job},
    {"automaton", automaton_job}, {"tissue", tissue_job},       {"replicate", replicate_job}};

std::vector<std::string> commands_with_checkpoints() {
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    if (command.make_settings()->has_checkpoints()) names.push_back(command.name);
  }
  return names;
}

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest's way to give a fixture a parameter
class EachOption : public CommandTest, public testing::WithParamInterface<std::string> {
 protected:
  /// The command's job, with the changes of the options that several commands share.
  [[nodiscard]] Job job() const {
    Job own = jobs.at(GetParam())();
    for (const Change& shared : {Change{"process-grid", fmt::format("1x{}x1", comm.size())},
                                 Change{"halo-route", "pinned"}}) {
      if (settings().find(shared.option) != nullptr) own.changes.push_back(shared);
    }
    return own;
  }

  [[nodiscard]] const Settings& settings() const { return *invocation_.settings; }

  [[nodiscard]] std::vector<double> answer_of(const Job& job, const OptionValues& options) const {
    const Outcome outcome = run(GetParam(), options);
    EXPECT_EQ(outcome.exit_code, ExitCode::done);
    if (job.answer.empty()) return {outcome.summary.get<double>("length")};
    return gathered(outcome, job.answer);
  }

 private:
  Invocation invocation_{GetParam()};
};

TEST_P(EachOption, HasAChangeToTry) {
  ASSERT_TRUE(jobs.contains(GetParam())) << "add a Job for this command to " << __FILE__;
  const std::vector<Change> changes = job().changes;
  for (const OptionRecord* option : settings().options()) {
    if (!settings().groups()[option->group].is_in_config) continue;
    EXPECT_GT(std::ranges::count(changes, option->name, &Change::option), 0)
        << "add another value of --" << option->name << " to its command's Job in " << __FILE__;
  }
}

TEST_P(EachOption, IsRefusedOnResumingOrLeadsToTheAnswerOfANewRun) {
  write("both.csv", "x,y\n0,1\n1,0\n");  // two cities, as points or as a matrix
  write("start.tour", "TOUR_SECTION\n1 3 5 7 9 11 2 4 6 8 10 12 -1\n");
  write("one.rle3", "3D version=1 size=7\nx=1 y=1 z=1\no!\n");
  write("pair.rle3", "3D version=1 size=7\nx=2 y=1 z=1\n2o!\n");
  const Job own = job();
  for (int number = 0; const Change& change : own.changes) {
    SCOPED_TRACE("--" + change.option);
    const OptionValues checkpoint{{"checkpoint", fmt::format("{}.h5", number++)},
                                  {"resume", "true"}};
    const OptionValues before = with(own.options, change.needs);
    const OptionValues after = with(before, {{change.option, change.value}});
    std::ignore = answer_of(own, with(before, checkpoint));

    const OptionRecord& option = *settings().find(change.option);
    if (option.identity_role != IdentityRole::may_change || option.name == "config") {
      EXPECT_THAT(error_of(GetParam(), with(after, checkpoint)),
                  testing::HasSubstr("is the checkpoint of another problem"));
      EXPECT_EQ(error_of(GetParam(), with(before, checkpoint)), "");
      continue;
    }
    const std::vector<double> resumed = answer_of(own, with(after, checkpoint));
    EXPECT_FALSE(resumed.empty());
    EXPECT_THAT(resumed, testing::Pointwise(testing::DoubleNear(1e-9), answer_of(own, after)));
  }
}

INSTANTIATE_TEST_SUITE_P(, EachOption, testing::ValuesIn(commands_with_checkpoints()),
                         [](const auto& command) { return command.param; });

/// As a command would be after a release has added options to it.
struct GrownSettings : Settings {
  OptionGroup problem = group("Problem");
  Option<double> mass = problem.add("mass", as::number("M"), "1", "");
  Option<double> drag = problem.add("drag", as::number("K"), "0", "");
  Option<double> tolerance =
      problem.add("tolerance", as::number("TOL"), "1", "", may_change_on_resume);
  Option<std::filesystem::path> walls = problem.add("walls", as::file("FILE"), "", "");
};

class ANewOption : public CommandTest {
 protected:
  [[nodiscard]] std::string text() const { return identity_text(identity_of(comm, settings)); }

  GrownSettings settings;
};

TEST_F(ANewOption, IsInTheIdentityUnlessItsDeclarationSaysOtherwise) {
  settings.set("drag", "1/4");
  settings.set("tolerance", "2");
  EXPECT_EQ(text(), "mass = 1\ndrag = 0.25\nwalls = none\n");
}

TEST_F(ANewOption, ThatNamesAFileNeedsAChecksumFromItsReader) {
  settings.set("walls", "walls.csv");
  EXPECT_THROW(std::ignore = text(), std::logic_error);
  settings.walls.identify_as(checksum_text(255));
  EXPECT_THAT(text(), testing::HasSubstr("walls = data with checksum 00000000000000ff"));
}

TEST_F(ANewOption, FitsAnOlderCheckpointOnlyAtItsDefault) {
  const auto resume = [&] {
    require_same_identity("old.h5", "mass = 1\n", identity_of(comm, settings));
  };
  EXPECT_NO_THROW(resume());
  settings.set("drag", "2");
  EXPECT_THAT(resume, testing::ThrowsMessage<Error>(
                          testing::HasSubstr("for drag it has the default, and this run 2")));
}

}  // namespace
}  // namespace halostep::test
