#include <halostep/io/text/xml_text.hpp>

#include <fmt/format.h>

#include <halostep/io/text/percent_encoding.hpp>

namespace halostep {

bool is_xml_text(std::string_view text) {
  while (!text.empty()) {
    const std::string_view letter = text.substr(0, utf8_character_length(text));
    const bool is_control = letter < " " && letter != "\t" && letter != "\n" && letter != "\r";
    if (letter.empty() || is_control || letter == "\uFFFE" || letter == "\uFFFF") return false;
    text.remove_prefix(letter.size());
  }
  return true;
}

std::string xml_escaped(std::string_view text) {
  std::string xml;
  for (const char c : text) {
    xml += std::string_view("&<>\"\t\n\r").find(c) == std::string_view::npos
               ? std::string(1, c)
               : fmt::format("&#{};", int{c});
  }
  return xml;
}

}  // namespace halostep
