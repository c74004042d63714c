#include "coll/blocking.hpp"
#include "engine/receive.hpp"
#include "engine/send.hpp"
#include "engine/wait.hpp"

namespace tutti::coll {

/// Dissemination barrier: ceil(log2 p) rounds of one empty message.
void barrier(Domain& domain) {
    const auto lane = [&](int offset) -> engine::Lane& {
        return domain.context().lane(domain.members()[(domain.rank() + domain.size() + offset) % domain.size()]);
    };
    for (int distance = 1; distance < domain.size(); distance *= 2) {
        engine::Send send;
        engine::Receive receive;
        send.start(lane(distance), 0, {});
        receive.start(lane(-distance), 0, {});
        engine::wait(send);
        engine::wait(receive);
    }
}

} // namespace tutti::coll
