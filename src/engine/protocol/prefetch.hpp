#pragma once

#include "engine/protocol/receive.hpp"

namespace tutti::engine {

/// Takes in the data of an announced message that has no receive yet, so that its sender can go on. The message keeps
/// its place in line meanwhile. It destroys itself afterwards.
class Prefetch final : public Recycled, private Observer {
public:
    static void start(UnexpectedMessage& unexpected);

    /// The data goes to a receive that has matched the message meanwhile.
    void pass_to(Receive& receive) { receive_ = &receive; }
    void forget_unexpected() { unexpected_ = nullptr; }

private:
    Prefetch(UnexpectedMessage& unexpected, int& under_way)
        : under_way_(under_way), unexpected_(&unexpected), data_(unexpected.envelope.bytes) {}
    void finished() override;

    int& under_way_;
    UnexpectedMessage* unexpected_;
    Receive* receive_ = nullptr;
    std::vector<std::byte> data_;
    Receive transfer_;
};

} // namespace tutti::engine
