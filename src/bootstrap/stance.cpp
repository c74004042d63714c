#include "bootstrap/stance.hpp"

#include "base/error.hpp"
#include "base/wire.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <climits>

namespace tutti::bootstrap {
namespace {

/// The arena is sparse, so only the bytes that a stance fills cost memory.
constexpr Count stance_bytes = 64 * kib;

std::string own_program() {
    std::string path(PATH_MAX, '\0');
    path.resize(static_cast<std::size_t>(std::max<ssize_t>(::readlink("/proc/self/exe", path.data(), path.size()), 0)));
    return path;
}

} // namespace

Site Site::of_call(const void* return_address) {
    Dl_info symbol{};
    link_map* object = nullptr;
    if (!return_address || !::dladdr1(return_address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP))
        return {};
    // The address itself may belong to the next line; the byte before it is part of the call.
    return {*object->l_name ? object->l_name : own_program(),
            reinterpret_cast<std::uintptr_t>(return_address) - 1 - object->l_addr};
}

Serial start_survey(const NodeShare& share) {
    return ++share.board()->survey;
}

void post_stance(NodeShare& share, int rank, Serial survey, const Stance& stance) {
    Board::Rank& row = share.row(rank);
    const std::string bytes = wire::encode(stance);
    if (row.stance_offset == 0)
        row.stance_offset = share.arena().allocate(stance_bytes);
    const os::Mapping page = share.arena().map(row.stance_offset, stance_bytes);
    row.survey = 0;
    row.stance_size = static_cast<std::uint32_t>(bytes.copy(reinterpret_cast<char*>(page.data()), stance_bytes));
    row.survey = survey;
}

std::optional<Stance> read_stance(const NodeShare& share, int rank, Serial survey) {
    const Board::Rank& row = share.row(rank);
    const Serial answered = row.survey;
    if (answered < survey)
        return {};
    try {
        const os::Mapping page = share.arena().map(row.stance_offset, stance_bytes);
        const std::string bytes(reinterpret_cast<const char*>(page.data()),
                                std::min<std::size_t>(row.stance_size, stance_bytes));
        // Someone else's survey may have made the rank write again meanwhile.
        std::atomic_thread_fence(std::memory_order_acquire);
        return row.survey == answered ? std::optional(wire::decode<Stance>(bytes)) : std::nullopt;
    } catch (const Error&) {
        return {};
    }
}

} // namespace tutti::bootstrap
