#include "profiler/report/formats.hpp"

#include "page_text.hpp"

namespace tutti::profiler {

std::string as_page(Page kind, std::string_view json) {
    const std::string_view page_text = kind == Page::profile ? profile_page : comparison_page;
    constexpr std::string_view gap = "{{REPORT}}";
    const std::size_t start = page_text.find(gap);
    std::string page(page_text.substr(0, start));
    // With no '<' in it, no name can end the element that holds the JSON. The script sets names only as text.
    for (const char letter : json) {
        if (letter == '<')
            page += "\\u003c";
        else
            page += letter;
    }
    return page.append(page_text.substr(start + gap.size()));
}

} // namespace tutti::profiler
