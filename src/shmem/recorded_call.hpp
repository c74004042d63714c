#pragma once

#include "profile/recording.hpp"
#include "shmem/api.hpp"

namespace tutti::shmem {

using profile::Category;
using profile::Deed;

constexpr std::size_t bytes_in(const Strides& strides) {
    return bytes_of(bytes_of(strides.count, strides.block), strides.size);
}

/// Records an OpenSHMEM call for the profiler: see profile::Recording. Like api.hpp, it is for that library alone.
class [[gnu::visibility("default")]] RecordedCall {
public:
    RecordedCall(Caller caller, Category category) noexcept;
    /// A transfer, with a PE of the world.
    RecordedCall(Caller caller, Deed deed, int pe, std::size_t bytes) noexcept;
    /// A collective. `root` is negative if it has none.
    RecordedCall(Caller caller, Deed deed, const Party& party, int root, std::size_t bytes) noexcept;
    /// shmem_pcontrol.
    RecordedCall(Caller caller, int level) noexcept;
    ~RecordedCall();

private:
    profile::Recording recording_;
};

} // namespace tutti::shmem
