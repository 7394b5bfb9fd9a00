#pragma once

#include <string>
#include <string_view>

namespace halostep {

/// Whether XML can hold a text: it must be UTF-8 without most control characters.
bool is_xml_text(std::string_view text);
/// Such a text, for an element or an attribute.
std::string xml_escaped(std::string_view text);

}  // namespace halostep
