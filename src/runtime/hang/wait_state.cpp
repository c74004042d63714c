#include "runtime/hang/wait_state.hpp"

#include "base/error.hpp"
#include "base/wire.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <climits>

namespace tutti::runtime {
namespace {

/// The arena is sparse, so only the bytes that a wait state fills cost memory.
constexpr Count wait_state_bytes = 64 * kib;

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

std::string Site::offset_text() const {
    if (file.empty())
        return address == 0 ? "" : fmt::format("{:#x}", address);
    return fmt::format("{}+{:#x}", file.substr(file.rfind('/') + 1), address);
}

Serial start_state_query(const NodeShare& share) {
    return ++share.control_block()->state_query;
}

void post_wait_state(NodeShare& share, int rank, Serial state_query, const WaitState& wait_state) {
    JobControlBlock::Rank& row = share.row(rank);
    const std::string bytes = wire::encode(wait_state);
    if (row.wait_state_offset == 0)
        row.wait_state_offset = share.arena().allocate(wait_state_bytes);
    const memory::Mapping page = share.arena().map(row.wait_state_offset, wait_state_bytes);
    row.state_query = 0;
    row.wait_state_size =
        static_cast<std::uint32_t>(bytes.copy(reinterpret_cast<char*>(page.data()), wait_state_bytes));
    row.state_query = state_query;
}

std::optional<WaitState> read_wait_state(const NodeShare& share, int rank, Serial state_query) {
    const JobControlBlock::Rank& row = share.row(rank);
    const Serial answered = row.state_query;
    if (answered < state_query)
        return {};
    try {
        const memory::Mapping page = share.arena().map(row.wait_state_offset, wait_state_bytes);
        const std::string bytes(reinterpret_cast<const char*>(page.data()),
                                std::min<std::size_t>(row.wait_state_size, wait_state_bytes));
        // Someone else's state query may have made the rank write again meanwhile.
        std::atomic_thread_fence(std::memory_order_acquire);
        return row.state_query == answered ? std::optional(wire::decode<WaitState>(bytes)) : std::nullopt;
    } catch (const Error&) {
        return {};
    }
}

} // namespace tutti::runtime
