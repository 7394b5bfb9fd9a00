#include <halostep/apps/run/command.hpp>

#include <cstdio>

namespace halostep {

void Context::show_message(const std::string& message) const {
  // Unlike fmt::print, this does not throw. A log that cannot be written must not end the run.
  if (caller.shows_messages && comm.is_root())
    std::fprintf(stderr, "halostep: %s\n", message.c_str());
}

void Context::show_warnings() const {
  if (!caller.shows_messages) return;
  for (const std::string& warning : settings.take_new_warnings()) show_message(warning);
}

}  // namespace halostep
