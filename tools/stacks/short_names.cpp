#include "stacks/short_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <memory>
#include <string_view>

namespace tutti::stacks {
namespace {

void erase_all(std::string& text, std::string_view part) {
    for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;)
        text.erase(at, part.size());
}

/// The length of the operator's name at the start of `text`, or 0. Its signs are no brackets, and its space no end of a
/// return type.
std::size_t operator_length(std::string_view text) {
    constexpr std::string_view word = "operator";
    if (!text.starts_with(word))
        return 0;
    const std::string_view rest = text.substr(word.size());
    if (rest.starts_with("()") || rest.starts_with("[]"))
        return word.size() + 2;
    if (rest.starts_with(' '))
        return std::min(text.find_first_of("<("), text.size());
    return word.size() + std::min(rest.find_first_not_of("+-*/%^&|~!=<>,"), rest.size());
}

/// Leaves out all that is in brackets, and what a space separates from the name.
std::string shorten(std::string name) {
    erase_all(name, "(anonymous namespace)::");
    for (const std::string_view qualifier : {" const", " volatile", " &&", " &"})
        erase_all(name, qualifier);
    std::string kept;
    int depth = 0;
    for (std::string_view rest = name; !rest.empty();) {
        const std::size_t length = operator_length(rest);
        const char letter = rest[0];
        if (length > 0)
            kept += depth == 0 ? rest.substr(0, length) : "";
        else if (letter == '<' || letter == '(' || letter == '[')
            ++depth;
        else if (letter == '>' || letter == ')' || letter == ']')
            depth = std::max(depth - 1, 0);
        else if (depth == 0 && letter != ' ')
            kept += letter;
        else if (depth == 0 && !rest.starts_with(" <"))
            kept.clear();
        rest.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return kept;
}

} // namespace

std::string short_name(const char* symbol) {
    // A version follows '@', and a compiler's mark for a clone or a cold part follows '.'.
    const std::string_view whole = symbol;
    std::string name(whole.substr(0, whole.find_first_of("@.", 1)));
    const std::unique_ptr<char, decltype(&std::free)> demangled(
        name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
    return demangled ? shorten(demangled.get()) : name;
}

} // namespace tutti::stacks
