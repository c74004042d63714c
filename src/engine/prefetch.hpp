#pragma once

#include "engine/receive.hpp"

namespace tutti::engine {

/// Takes in the data of an announced message that has no receive yet, so that its sender can go on. The message keeps
/// its place in line meanwhile. It destroys itself afterwards.
class Prefetch final : public Recycled, private Observer {
public:
    static void start(Arrival& arrival);
    /// How many are under way.
    static int count() { return under_way; }

    /// The data goes to a receive that has matched the message meanwhile.
    void pass_to(Receive& receive) { receive_ = &receive; }
    void forget_arrival() { arrival_ = nullptr; }

private:
    explicit Prefetch(Arrival& arrival) : arrival_(&arrival), data_(arrival.envelope.bytes) {}
    void finished() override;

    Arrival* arrival_;
    Receive* receive_ = nullptr;
    std::vector<std::byte> data_;
    Receive transfer_;

    static inline constinit int under_way = 0;
};

} // namespace tutti::engine
