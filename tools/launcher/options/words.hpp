#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::launcher {

/// A word of the command line, or of an application file.
struct Word {
    std::string text;
    /// Whether it is the ':' between two programs.
    bool is_separator = false;
    /// In a file: whether it starts or ends with an '=' that is not in quotes.
    bool opens_with_sign = false;
    bool closes_with_sign = false;
};
using Words = std::span<const Word>;

/// Splits a line of an application file at its spaces. Quotes hold words together, and a word that starts with '#'
/// starts a comment. Nothing is expanded.
std::vector<Word> split_words(std::string_view line);

/// Removes the first word, with those that only spaces round an '=' part from it, and returns them as one.
std::string take_joined(Words& words);

} // namespace tutti::launcher
