#include "mpi/window/window_hints.hpp"

#include "base/text.hpp"
#include "mpi/info/memory_kinds.hpp"

#include <algorithm>
#include <bit>

namespace tutti::mpi {
namespace {

std::optional<Count> number_in(std::string_view text) {
    const std::vector<std::string_view> words = split(text, " ");
    return words.size() == 1 ? parse_integer<Count>(words[0]) : std::nullopt;
}

bool is_ordering(std::string_view text) {
    const std::vector<std::string_view> words = split(text, ", ");
    const auto is_order = [](auto word) { return word == "rar" || word == "raw" || word == "war" || word == "waw"; };
    return text == "none" || (!words.empty() && std::all_of(words.begin(), words.end(), is_order));
}

} // namespace

Count requested_alignment(const Hints& hints) {
    const std::string_view text = hints.get(alignment_key).value_or("1");
    const Count alignment = number_in(text).value_or(0);
    if (alignment < 1 || !std::has_single_bit(static_cast<std::uint64_t>(alignment)))
        fail(ErrorClass::info_value, "{} is '{}', but must be a power of two", alignment_key, text);
    return alignment;
}

Hints default_window_hints() {
    Hints hints{{"accumulate_ordering", "rar,raw,war,waw"},
                {"accumulate_ops", "same_op_no_op"},
                {"mpi_accumulate_granularity", "0"},
                {"same_size", "false"},
                {"same_disp_unit", "false"}};
    hints.set(no_locks_key, "false");
    return hints;
}

void accept_window_hints(const Hints& given, Hints& kept) {
    for (const std::string_view key :
         std::initializer_list<std::string_view>{no_locks_key, "same_size", "same_disp_unit"})
        if (const std::optional<bool> flag = given.get_flag(key))
            kept.set(key, *flag ? "true" : "false");
    for (const auto& [key, value] : given.entries())
        if ((key == "accumulate_ordering" && is_ordering(value)) ||
            (key == "accumulate_ops" && (value == "same_op" || value == "same_op_no_op")) ||
            (key == "mpi_accumulate_granularity" && number_in(value) >= 0))
            kept.set(key, value);
    accept_asserted_memory_kinds(given, kept);
}

} // namespace tutti::mpi
