#include "shmem/statics.hpp"

#include "base/immortal.hpp"
#include "coll/blocking.hpp"
#include "engine/runtime.hpp"
#include "memory/fork_copies.hpp"
#include "os/thread.hpp"

#include <link.h>
#include <unistd.h>

#include <algorithm>

namespace tutti::shmem {
namespace {

using Pages = std::span<std::byte>;

struct Executable {
    Executable() {
        const auto take_first = [](dl_phdr_info* info, std::size_t, void* self) {
            static_cast<Executable*>(self)->bias = static_cast<Count>(info->dlpi_addr);
            static_cast<Executable*>(self)->headers = {info->dlpi_phdr, info->dlpi_phnum};
            return 1;
        };
        ::dl_iterate_phdr(take_first, this);
    }

    Count start_of(const Elf64_Phdr& header) const { return bias + static_cast<Count>(header.p_vaddr); }
    Count end_of(const Elf64_Phdr& header) const { return start_of(header) + static_cast<Count>(header.p_memsz); }

    /// Without the leading part that the loader protects once it has relocated it.
    std::vector<Pages> writable_pages() const {
        const Count page = ::getpagesize();
        std::vector<Pages> found;
        for (const Elf64_Phdr& header : headers) {
            if (header.p_type != PT_LOAD || !(header.p_flags & PF_W))
                continue;
            Count start = start_of(header);
            for (const Elf64_Phdr& other : headers)
                if (other.p_type == PT_GNU_RELRO && start_of(other) <= start)
                    start = std::max(start, end_of(other));
            if (start < end_of(header))
                found.emplace_back(datatype::displace(nullptr, start & -page),
                                   round_up(end_of(header), page) - (start & -page));
        }
        return found;
    }

    Count bias = 0;
    std::span<const Elf64_Phdr> headers;
};

constinit Immortal<std::vector<Block>> blocks;

void make_blocks(const Space& space) {
    std::vector<Pages> ranges = Executable().writable_pages();
    // The PEs may run different programs.
    const std::vector<std::size_t> counts = coll::allgather_value(space.world(), ranges.size());
    ranges.resize(*std::min_element(counts.begin(), counts.end()));
    for (const Pages pages : ranges) {
        Block& block = blocks->emplace_back();
        if (space.shares_statics()) {
            block = space.allocate(std::ssize(pages), 1);
            if (!memory::move_into(pages, block.base))
                fail_with_errno(ErrorClass::no_mem, "cannot move the program's variables to shared memory");
            memory::copy_at_fork(pages);
        }
        space.publish(block, pages.data(), std::ssize(pages));
    }
}

} // namespace

bool can_share_statics(coll::CollectiveGroup& world) {
    static const bool can = [&] {
        // A peer may be writing a message straight into a variable, too.
        const bool is_sole_writer =
            os::count_program_threads() == 1 && !engine::current_runtime().has_unfinished_rendezvous();
        return std::ranges::count(coll::allgather_value<char>(world, is_sole_writer ? 1 : 0), 0) == 0;
    }();
    return can;
}

void add_statics(Space& space) {
    if (blocks->empty())
        make_blocks(space);
    for (const Block& block : *blocks)
        space.add(block);
}

bool is_constant(const void* address, std::size_t bytes) {
    const Executable executable;
    return std::any_of(executable.headers.begin(), executable.headers.end(), [&](const Elf64_Phdr& header) {
        const auto offset = reinterpret_cast<std::uintptr_t>(address) - executable.start_of(header);
        return header.p_type == PT_LOAD && !(header.p_flags & PF_W) && offset < header.p_memsz &&
               bytes <= header.p_memsz - offset;
    });
}

} // namespace tutti::shmem
