#include "profiler/analysis/figures.hpp"

namespace tutti::profiler {

void Usage::add(const Usage& other) {
    const Nanoseconds longer = std::max(longest, other.longest);
    std::apply([&](auto&... own) { std::apply([&](auto... more) { ((own += more), ...); }, wire(other)); },
               wire(*this));
    longest = longer;
}

std::vector<Span> ThreadFigures::last_calls() const {
    std::vector<Span> last;
    for (Count call = std::max<Count>(all_calls - std::ssize(recent_calls), 0); call < all_calls; ++call)
        last.push_back(recent_calls[call % recent_calls.size()]);
    return last;
}

} // namespace tutti::profiler
