#include "mpi/communicator.hpp"

#include "coll/blocking.hpp"
#include "engine/wait.hpp"

namespace tutti::mpi {
namespace {

// Folded into a communicator's id. Derived ids count up from 1, and never get this far.
constexpr std::uint64_t local_collectives = -1;
constexpr std::uint64_t whole_collectives = -2;

} // namespace

Communicator::Communicator(Members local, Members remote, engine::ContextId id, Ref<Session> session)
    : local_(std::move(local)), remote_(remote ? remote : local_), context_(id), is_inter_(remote),
      session_(std::move(session)) {}

coll::Domain& Communicator::make_domain() {
    domain_ = std::make_unique<coll::Domain>(local_, mix(id(), local_collectives));
    return *domain_;
}

coll::Domain& Communicator::whole_domain() {
    if (!is_inter_)
        return domain();
    if (!whole_domain_) {
        const bool is_local_first = (*local_)[0] < (*remote_)[0];
        std::vector<ProcessName> names = (is_local_first ? local_ : remote_)->names();
        const std::vector<ProcessName> rest = (is_local_first ? remote_ : local_)->names();
        names.insert(names.end(), rest.begin(), rest.end());
        whole_domain_ = std::make_unique<coll::Domain>(make_ref<engine::ProcessSet>(std::move(names)),
                                                       mix(id(), whole_collectives));
    }
    return *whole_domain_;
}

// After the first barrier every envelope has reached its receiver's queue. The second keeps each sender here until
// its receivers have their data, which matters for requests that the program freed instead of completing.
void Communicator::settle() {
    for (int round = 0; round < 2; ++round) {
        engine::finish_transfers();
        coll::barrier(whole_domain());
    }
}

} // namespace tutti::mpi
