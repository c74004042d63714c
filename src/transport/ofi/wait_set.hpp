#pragma once

#include "os/net/socket_set.hpp"
#include "transport/transport.hpp"

#include <fcntl.h>

#include <algorithm>
#include <map>

namespace tutti::transport::ofi {

/// Makes one answer to Transport::arm out of those of several parts, whose descriptors never change.
class WaitSet {
public:
    int combine(std::span<const int> answers) {
        if (std::ranges::count(answers, Transport::is_busy) > 0)
            return Transport::is_busy;
        if (!set_)
            set_.emplace();
        for (const int descriptor : answers) {
            if (os::Descriptor& copy = watched_[descriptor]; !copy) {
                copy = os::Descriptor::checked(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "watch a network");
                set_->watch(copy, nullptr, EPOLLIN);
            }
        }
        return set_->descriptor().get();
    }

private:
    std::optional<os::SocketSet> set_;
    std::map<int, os::Descriptor> watched_;
};

} // namespace tutti::transport::ofi
