#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/spgemm/input.hpp>
#include <halostep/apps/commands/spgemm/stepper.hpp>
#include <halostep/apps/run/device_choice.hpp>
#include <halostep/apps/run/output.hpp>

namespace halostep {
namespace spgemm {
namespace {

constexpr const char* description = R"(
Give A and B, or only A for its square. A MATRIX is a Matrix Market file, or SciPy's CSR arrays in
HDF5, as FILE.h5 or FILE.h5:/GROUP. The matrices and the product are spread over the ranks' host
memory, and each device works through them inside --cache. Columns come out sorted, and an entry
that cancels to 0 stays.

Example:
  mpirun -n 2 halostep spgemm A.mtx B.mtx --cache 1G -o C.h5
)";

/// The multiplications of a product: the sum over k of the entries in column k of A times those in
/// row k of B. Indices that are `max_bins` apart share a bin, which makes it an upper bound for a
/// larger matrix. Collective.
double count_multiplications(const Communicator& comm, const Problem& problem) {
  constexpr int max_bins = 1 << 20;
  const int bins = std::clamp(comm.max(problem.a.columns), 1, max_bins);
  // The solver has yet to check the indices, so they may be negative.
  const auto bin_of = [&](std::int64_t index) { return static_cast<std::size_t>(index) % bins; };
  std::vector<double> in_a(bins);
  for (const int column : problem.a.indices) ++in_a[bin_of(column)];
  comm.sum_in_place(in_a);

  const SparseRows& b = problem.b ? *problem.b : problem.a;
  const std::int64_t first_row = row_range_of(comm, b.rows()).first;
  double own = 0;
  if (problem.transpose_b) {
    for (const int column : b.indices) own += in_a[bin_of(column)];
  } else {
    for (int row = 0; row < b.rows(); ++row)
      own += in_a[bin_of(first_row + row)] * static_cast<double>(b.indptr[row + 1] - b.indptr[row]);
  }
  return comm.sum(own);
}

/// In multiplications. Collective.
JobSize size_of(const Communicator& comm, const Problem& problem) {
  constexpr double break_even = 2e8;
  // An entry of A fetches a row of B, which is likely to miss the cache.
  constexpr double multiplications_per_entry = 30;
  const double fetching =
      multiplications_per_entry * comm.sum(static_cast<double>(problem.a.indices.size()));
  return {fetching >= break_even ? fetching : fetching + count_multiplications(comm, problem),
          break_even};
}

Job start(Context& context, SpgemmSettings& settings) {
  const Request request = read_request(context, settings);
  const auto output = std::make_shared<Output>(context, settings.output, 0, Output::Format::matrix);
  Problem problem = read_problem(context, request);
  if (!context.placement.is_settled) settle_device(context, size_of(context.comm, problem));
  const auto stepper =
      std::make_shared<SpgemmStepper>(context, std::move(problem), request.options, *output);
  return {stepper, output};
}

}  // namespace
}  // namespace spgemm

Command spgemm_command() {
  Command command =
      Command::of("spgemm", "Multiply sparse matrices, which may be larger than the GPU",
                  spgemm::description, spgemm::start);
  command.overlaps_streams = true;
  return command;
}

}  // namespace halostep
