#include "launcher/options/words.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cctype>

namespace tutti::launcher {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";

/// The bytes of the space at the front of `text`; 0 if there is none.
std::size_t space_at(std::string_view text) {
    if (text.starts_with(no_break_space))
        return no_break_space.size();
    return !text.empty() && std::isspace(static_cast<unsigned char>(text.front())) != 0 ? 1 : 0;
}

Word take_word(std::string_view& rest) {
    const std::string_view start = rest;
    Word word{.opens_with_sign = rest.starts_with('=')};
    while (!rest.empty() && space_at(rest) == 0) {
        const char first = rest.front();
        rest.remove_prefix(1);
        word.closes_with_sign = first == '=';
        if (first != '"' && first != '\'') {
            word.text += first;
            continue;
        }
        const std::size_t end = rest.find(first);
        if (end == std::string_view::npos)
            fail(ErrorClass::arg, "the quote {} is not closed", first);
        word.text += rest.substr(0, end);
        rest.remove_prefix(end + 1);
    }
    word.is_separator = start.substr(0, start.size() - rest.size()) == ":";
    return word;
}

} // namespace

std::vector<Word> split_words(std::string_view line) {
    std::vector<Word> words;
    for (;;) {
        while (const std::size_t space = space_at(line))
            line.remove_prefix(space);
        if (line.empty() || line.starts_with('#') || (words.empty() && line.starts_with("//")))
            return words;
        if (line == "\\")
            fail(ErrorClass::arg, "a line cannot be continued with '\\'; put the program on one line");
        words.push_back(take_word(line));
    }
}

std::string take_joined(Words& words) {
    std::size_t count = 1;
    std::string text = words.front().text;
    for (; count < words.size(); ++count) {
        // In "-x NAME= program" and "-x NAME= -n 2", the value is empty.
        const bool is_value =
            words[count - 1].closes_with_sign &&
            (words[count - 1].opens_with_sign || (count + 1 < words.size() && !words[count].text.starts_with('-')));
        if (!is_value && !words[count].opens_with_sign)
            break;
        text += words[count].text;
    }
    words = words.subspan(count);
    return text;
}

} // namespace tutti::launcher
