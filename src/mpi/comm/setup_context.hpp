#pragma once

#include "engine/match/context.hpp"
#include "engine/process_set.hpp"
#include "engine/protocol/payload.hpp"

#include <functional>
#include <string>

namespace tutti::mpi {

class Communicator;

/// A context for the few messages that make a communicator, where no receive of the program's can match them.
/// An id may serve again for a later meeting, since messages between two processes keep their order.
class SetupContext {
public:
    /// Its calls throw if a process that they need is lost, or if `parent`, which may be null, is revoked.
    SetupContext(engine::ContextId id, const Communicator* parent);

    /// Binomial tree: ceil(log2 p) steps. Every member passes the same number of bytes.
    /// One that has got them succeeds, whatever becomes of the others.
    void broadcast(const engine::ProcessSet& among, int root, const engine::Payload& data);
    /// The same for text whose length only the root knows.
    void broadcast(const engine::ProcessSet& among, int root, std::string& text);
    /// Only the root calls `make`. Every member gets what it returns, or throws what it throws.
    std::string share(const engine::ProcessSet& among, int root, const std::function<std::string()>& make);
    /// Gives the partner's text for ours.
    std::string swap(ProcessName partner, const std::string& text);

private:
    void swap(ProcessName partner, const engine::Payload& out, const engine::Payload& in);

    engine::OpenContext context_;
};

} // namespace tutti::mpi
