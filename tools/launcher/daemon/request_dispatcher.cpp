#include "launcher/daemon/request_dispatcher.hpp"

#include "os/net/local_socket.hpp"
#include "runtime/hang/report.hpp"

namespace tutti::launcher {

using registry::Verb;

void RequestDispatcher::handle(const ControlMessage& control) {
    if (control.topic == Topic::hang_up)
        return replica_.drop_client(wire::decode<std::uint64_t>(control.body));
    const auto request = wire::decode<runtime::Request>(control.body);
    try {
        carry_out(control.job, request);
    } catch (const Error& error) {
        refuse({request.client, request.message.ticket}, error);
    }
}

void RequestDispatcher::carry_out(JobId job, const runtime::Request& request) {
    const Asker asker{request.client, request.message.ticket};
    const registry::Client client{request.client, request.process};
    const std::string& body = request.message.body;
    if (request.message.verb == Verb::command)
        return reply(asker, wire::encode(replica_.execute(client, wire::decode<registry::Command>(body))));
    if (!supervisor_.find(job))
        fail(ErrorClass::proc_aborted, "job {:08x} has ended", job);
    switch (request.message.verb) {
    case Verb::describe:
        return describe(asker, job, false);
    case Verb::state_query:
        branch_.send(every_daemon, Topic::state_query, 0, Querier::tool);
        return loop_.after(runtime::query_time, [this, asker, job] { describe(asker, job, true); });
    case Verb::abort: {
        const auto abort = wire::decode<runtime::Abort>(body);
        const bool is_first = !supervisor_.find(job)->is_failing;
        const std::string message = fmt::format("{}: {}", supervisor_.name_of(request.process), abort.message);
        supervisor_.fail_job(job, {runtime::exit_status_for(abort.status), abort.message.empty() ? "" : message});
        return reply(asker, wire::encode(is_first));
    }
    case Verb::stacks:
        supervisor_.add_failure_stacks(job, wire::decode<runtime::Stacks>(body));
        return reply(asker);
    case Verb::fetch_events:
        return reply(asker, records_.events_of(request.process.rank, wire::decode<std::uint64_t>(body)));
    case Verb::resume:
        branch_.send(every_daemon, Topic::resume, job);
        return reply(asker);
    case Verb::spawn:
        return spawn(asker, job, wire::decode<runtime::JobPlan>(body));
    case Verb::publish:
        publish(client, wire::decode<runtime::Publication>(body));
        return reply(asker);
    default:
        fail(ErrorClass::arg, "the launcher takes no request {}", static_cast<int>(request.message.verb));
    }
}

void RequestDispatcher::reply(Asker asker, std::string body) {
    branch_.answer(asker.client, {Verb::reply, asker.ticket, std::move(body)});
}

void RequestDispatcher::refuse(Asker asker, const Error& error) {
    branch_.answer(asker.client, registry::refusal_of(asker.ticket, error));
}

void RequestDispatcher::describe(Asker asker, JobId job, bool with_stacks) {
    const Inquiry inquiry{.wants_ranks = true, .querier = Querier::tool, .wants_stacks = with_stacks};
    census_.take(inquiry, [this, asker, job](const Census& census) {
        if (supervisor_.find(job))
            reply(asker, wire::encode(supervisor_.describe(job, census)));
        else
            refuse(asker, Error(ErrorClass::proc_aborted, fmt::format("job {:08x} has ended", job)));
    });
}

void RequestDispatcher::spawn(Asker asker, JobId parent, runtime::JobPlan plan) {
    const auto tell_parent = [this, asker](JobId job, const std::optional<Failure>& failure) {
        if (failure)
            refuse(asker, Error(ErrorClass::spawn, failure->message));
        else
            reply(asker, wire::encode(job));
    };
    supervisor_.spawn(std::move(plan), parent, runtime::daemon_of(asker.client), tell_parent);
}

void RequestDispatcher::publish(const registry::Client& client, const runtime::Publication& publication) {
    settle();
    Name name{{client.process, runtime::service_key(publication.service)},
              os::listen_locally(runtime::service_socket_name(publication.service))};
    if (!name.listener)
        fail(ErrorClass::service, "the name '{}' is published already", publication.service);
    replica_.execute(client, {{registry::Action::put, name.key, {registry::Type::text, publication.port}}});
    names_.push_back(std::move(name));
}

void RequestDispatcher::settle() {
    names_.remove_if([this](const Name& name) { return !replica_.contains(name.key); });
}

void RequestDispatcher::for_each_name(const std::function<void(const os::Descriptor&, JobId)>& visit) const {
    for (const Name& name : names_)
        visit(name.listener, name.key.owner.job);
}

} // namespace tutti::launcher
