#include <halostep/apps/commands/commands.hpp>
#include <halostep/apps/commands/option/book/book_stepper.hpp>
#include <halostep/apps/commands/option/job_size.hpp>
#include <halostep/apps/commands/option/stepper.hpp>
#include <halostep/apps/run/output.hpp>
#include <halostep/core/detail/device/profile_range.hpp>

namespace halostep {
namespace option {
namespace {

constexpr const char* description = R"(
The assets follow Black and Scholes's model. Rates are continuous and yearly, and 0.2 means 20%.
In a formula, t is the time in years from today. If some rows of a book are bad, the others are still
priced and written, and the exit code is 2.

Examples:
  halostep option --spot 36 --strike 40 --rate 0.06 --volatility 0.2 --maturity 1
  halostep option --payoff basket-put --spot 100,100 --strike 100 --rate 0.03 --volatility 0.2,0.3 \
      --correlation 0.5 --maturity 0.25 -o basket.h5
  halostep option --payoff "s1 - s2 - k" --spot 110,100 --strike 5 --volatility "0.2 + 0.1*t,0.3" \
      --maturity 1 --greeks
)";

Job start_book(Context& context, OptionSettings& settings) {
  Book book = read_book(context.comm, settings);
  const auto output = std::make_shared<Output>(context, settings.output, 0, Output::Format::table);
  BookPlan plan = plan_book(context.comm, book);
  settle_device(context, plan.size);
  return {std::make_shared<BookStepper>(
              context, std::move(book), std::move(plan),
              output->format() == Output::Format::table ? output->path() : std::filesystem::path()),
          output};
}

Job start(Context& context, OptionSettings& settings) {
  if (settings.book.given()) return start_book(context, settings);
  Request request = context.comm.collective_try([&] {
    const ProfileRange range("option: read input");
    return read_request(settings);
  });
  settle_device(context, size_of(request));
  const auto output = std::make_shared<Output>(context, settings.output, 0);
  context.comm.collective_try([&] { request.find_volatility(); });
  return {std::make_shared<OptionStepper>(context, std::move(request)), output};
}

}  // namespace
}  // namespace option

Command option_command() {
  return Command::of("option",
                     "Price an American, Bermudan or European option on up to three assets",
                     option::description, option::start);
}

}  // namespace halostep
