#include "coll/strays.hpp"

#include "coll/call_signature.hpp"
#include "engine/match/context.hpp"

namespace tutti::coll {
namespace {

std::atomic<bool> are_strays_excused = false;

} // namespace

void excuse_strays() {
    are_strays_excused = true;
}

std::string describe_stray(const CollectiveGroup& running) {
    if (are_strays_excused)
        return {};
    for (engine::Context* context : engine::contexts_with_unexpected()) {
        const engine::Envelope& envelope = context->find_unexpected(nullptr, engine::any_tag)->envelope;
        const CallSignature theirs = CallSignature::of(envelope.digest);
        const int sender = running.members().rank_of(envelope.source);
        if (context != &running.context() && theirs.collective != Collective::internal &&
            sender != engine::ProcessSet::absent)
            return fmt::format("mismatched collectives: world rank {} called {} and sent {} "
                               "bytes, which no call of world rank {} expected",
                               sender, theirs.describe(), envelope.bytes, running.rank());
    }
    return {};
}

} // namespace tutti::coll
