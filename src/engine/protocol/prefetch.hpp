#pragma once

#include "engine/protocol/receive.hpp"

namespace tutti::engine {

/// Takes in the data of an announced message that has no receive yet, so that its sender can go on. The message keeps
/// its place in line meanwhile. It destroys itself afterwards.
class Prefetch final : public Recycled, private Observer {
public:
    static void start(UnexpectedMessage& unexpected);
    /// How many are under way.
    static int count() { return under_way; }

    /// The data goes to a receive that has matched the message meanwhile.
    void pass_to(Receive& receive) { receive_ = &receive; }
    void forget_unexpected() { unexpected_ = nullptr; }

private:
    explicit Prefetch(UnexpectedMessage& unexpected) : unexpected_(&unexpected), data_(unexpected.envelope.bytes) {}
    void finished() override;

    UnexpectedMessage* unexpected_;
    Receive* receive_ = nullptr;
    std::vector<std::byte> data_;
    Receive transfer_;

    static inline constinit int under_way = 0;
};

} // namespace tutti::engine
