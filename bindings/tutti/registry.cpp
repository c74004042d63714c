#include "conversions.hpp"

#include "engine/progress/descriptor_wait.hpp"
#include "library/library.hpp"
#include "registry/proxy.hpp"
#include "runtime/job.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <span>

struct tutti_watch { // NOLINT(readability-identifier-naming): named by tutti.h
    tutti::registry::Watch watch;
};

namespace tutti::c_api {
namespace {

using registry::Action;

thread_local std::array<char, 256> last_error;

int guarded(const auto& body) {
    try {
        body();
        return TUTTI_OK;
    } catch (const std::exception& exception) {
        std::snprintf(last_error.data(), last_error.size(), "%s", exception.what());
        const auto* error = dynamic_cast<const Error*>(&exception);
        return error ? to_c(error->error_class()) : TUTTI_ERR_OTHER;
    }
}

template <typename T>
T& required(T* pointer, std::string_view name) {
    if (!pointer)
        fail(ErrorClass::arg, "the argument '{}' is null", name);
    return *pointer;
}

registry::Proxy& proxy() {
    return runtime::Job::current().launcher();
}

os::Deadline deadline_after(double seconds) {
    constexpr double as_good_as_forever = 1e9;
    if (std::isnan(seconds))
        fail(ErrorClass::arg, "the timeout is not a number");
    if (seconds < 0 || seconds > as_good_as_forever)
        return os::never;
    return os::Clock::now() + std::chrono::ceil<os::Clock::duration>(std::chrono::duration<double>(seconds));
}

/// The rank that is to write the value may first need this one's messages to move. Other threads keep out of the
/// engine, where one that only watches the registry would slow down those that communicate.
std::optional<registry::Event> next_event(registry::Watch& watch, os::Deadline deadline) {
    if (!library::is_running_from_this_thread())
        return watch.next(deadline);
    const engine::Call call(library::lock, "a wait in the registry", nullptr);
    std::optional<registry::Event> event;
    engine::wait_on_descriptor([&](os::Deadline nap_end) {
        event = watch.next(std::min(nap_end, deadline));
        return event || os::Clock::now() >= deadline;
    });
    return event;
}

tutti_entry* next_entry(registry::Watch& watch, double timeout) {
    const std::optional<registry::Event> event = next_event(watch, deadline_after(timeout));
    if (!event)
        fail(ErrorClass::pending, "nothing came for '{}' before the timeout", watch.operation().key.name);
    return to_c({*event}).release();
}

/// The caller gets results only once nothing can fail any more.
void execute(std::span<tutti_operation> operations) {
    for (tutti_operation& operation : operations)
        operation = {operation.action, operation.owner, operation.key, operation.value};
    registry::Command command;
    std::vector<std::unique_ptr<tutti_watch>> watches;
    for (const tutti_operation& operation : operations) {
        registry::Operation& request = command.emplace_back(from_c(operation));
        auto& watch = watches.emplace_back();
        if (request.action == Action::subscribe || request.action == Action::trigger) {
            watch = std::make_unique<tutti_watch>(tutti_watch{{proxy(), request}});
            request = watch->watch.operation();
        }
    }
    const std::vector<registry::Entries> found = proxy().execute(command);
    std::vector<OwnedEntries> blocks(operations.size());
    for (std::size_t index = 0; index < operations.size(); ++index)
        blocks[index] = to_c(found.at(index));
    for (std::size_t index = 0; tutti_operation & operation : operations) {
        operation.found = blocks[index].release();
        operation.found_count = found[index].size();
        operation.watch = watches[index++].release();
    }
}

tutti_operation execute_one(tutti_operation operation) {
    execute({&operation, 1});
    return operation;
}

int start_watch(const tutti_operation& operation, tutti_watch** watch) {
    return guarded([&] {
        tutti_watch*& result = required(watch, "watch");
        result = execute_one(operation).watch;
    });
}

} // namespace
} // namespace tutti::c_api

using namespace tutti::c_api;

const char* tutti_last_error() {
    return last_error.data();
}

void tutti_free(tutti_entry* entries) {
    FreeEntries()(entries);
}

int tutti_self(tutti_owner* self, int* job_size) {
    return guarded([&] {
        const auto& job = tutti::runtime::Job::current();
        if (self)
            *self = {job.self().job, job.self().rank};
        if (job_size)
            *job_size = job.size();
    });
}

int tutti_put(tutti_owner owner, const char* key, const tutti_value* value) {
    return guarded([&] { execute_one({TUTTI_PUT, owner, key, required(value, "value")}); });
}

int tutti_get(tutti_owner owner, const char* key, double timeout, tutti_entry** entry) {
    return guarded([&] {
        tutti_entry*& result = required(entry, "entry");
        const tutti_operation get{TUTTI_GET, owner, key};
        if (timeout == 0) {
            result = execute_one(get).found;
            return;
        }
        auto watch = tutti::registry::Watch::start(proxy(), {Action::await, from_c(get).key});
        result = next_entry(watch, timeout);
    });
}

int tutti_delete(tutti_owner owner, const char* key) {
    return guarded([&] { execute_one({TUTTI_DELETE, owner, key}); });
}

int tutti_add(tutti_owner owner, const char* key, int64_t amount, int64_t* sum) {
    return guarded([&] {
        const OwnedEntries found(execute_one({TUTTI_ADD, owner, key, {TUTTI_INTEGER, amount}}).found);
        if (sum)
            *sum = found->value.integer;
    });
}

int tutti_list(tutti_owner owner, const char* prefix, tutti_entry** entries, size_t* count) {
    return guarded([&] {
        auto results = std::tie(required(entries, "entries"), required(count, "count"));
        const tutti_operation list = execute_one({TUTTI_LIST, owner, prefix});
        results = std::tie(list.found, list.found_count);
    });
}

int tutti_clean_up(tutti_owner owner) {
    return guarded([&] { execute_one({TUTTI_CLEAN_UP, owner}); });
}

int tutti_subscribe(tutti_owner owner, const char* prefix, tutti_watch** watch) {
    return start_watch({TUTTI_SUBSCRIBE, owner, prefix}, watch);
}

int tutti_trigger(tutti_owner owner, const char* key, int64_t count, tutti_watch** watch) {
    return start_watch({TUTTI_TRIGGER, owner, key, {TUTTI_INTEGER, count}}, watch);
}

int tutti_watch_next(tutti_watch* watch, double timeout, tutti_entry** entry) {
    return guarded([&] {
        tutti_entry*& result = required(entry, "entry");
        result = next_entry(required(watch, "watch").watch, timeout);
    });
}

void tutti_watch_free(tutti_watch* watch) {
    delete watch;
}

int tutti_execute(tutti_operation* operations, size_t count) {
    return guarded([&] {
        if (count > 0)
            execute({&required(operations, "operations"), count});
    });
}
