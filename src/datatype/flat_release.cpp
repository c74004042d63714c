#include "datatype/flat_release.hpp"

#include <vector>

namespace tutti::datatype {

void release_flat(Ref<const RefCounted> reference) noexcept {
    // The outermost call drops, one by one, what the destructors beneath it hand over.
    static thread_local std::vector<Ref<const RefCounted>>* handed_over = nullptr;
    if (!reference)
        return;
    if (handed_over) {
        handed_over->push_back(std::move(reference));
        return;
    }
    std::vector<Ref<const RefCounted>> pending;
    handed_over = &pending;
    reference = nullptr;
    while (!pending.empty()) {
        const Ref<const RefCounted> next = std::move(pending.back());
        pending.pop_back();
    }
    handed_over = nullptr;
}

} // namespace tutti::datatype
