#pragma once

#include "launcher/record_keeper.hpp"
#include "launcher/supervision/supervisor.hpp"

namespace tutti::launcher {

/// Answers, at the root, the requests that the daemons' servers pass on: the registry's, and those about whole jobs.
class RequestDispatcher {
public:
    RequestDispatcher(EventLoop& loop, runtime::Branch& branch, CensusTaker& census, Supervisor& supervisor,
                      registry::Replica& replica, const RecordKeeper& records)
        : loop_(loop), branch_(branch), census_(census), supervisor_(supervisor), replica_(replica), records_(records) {
    }

    void handle(const ControlMessage& message);
    /// Drops the names whose values have gone. Not to be called during a turn of the loop.
    void settle();
    /// The sockets of the published names, and whose they are.
    void for_each_name(const std::function<void(const os::Descriptor&, JobId)>& visit) const;

private:
    /// A published name, which is kept for as long as its value is in the registry.
    struct Name {
        registry::Key key;
        os::Descriptor listener;
    };
    /// Whom to answer.
    struct Asker {
        std::uint64_t client = 0;
        std::uint64_t ticket = 0;
    };

    void carry_out(JobId job, const runtime::Request& request);
    void reply(Asker asker, std::string body = {});
    void refuse(Asker asker, const Error& error);
    void describe(Asker asker, JobId job, bool with_stacks);
    void spawn(Asker asker, JobId parent, runtime::JobPlan plan);
    void publish(const registry::Client& client, const runtime::Publication& publication);

    EventLoop& loop_;
    runtime::Branch& branch_;
    CensusTaker& census_;
    Supervisor& supervisor_;
    registry::Replica& replica_;
    const RecordKeeper& records_;
    std::list<Name> names_;
};

} // namespace tutti::launcher
