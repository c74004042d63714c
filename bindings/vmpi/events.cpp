// mpiexec --analyser: a watched program's end of the stream of its events, and the analyser's.
#include "base/immortal.hpp"
#include "engine/runtime.hpp"
#include "os/procfs.hpp"
#include "profile/subscriber.hpp"
#include "runtime/hang/wait_state.hpp"
#include "runtime/world.hpp"
#include "stream_end.hpp"

#include <unistd.h>

#include <mutex>

namespace tutti::c_vmpi {
namespace {

using profile::Deed;
using runtime::Job;

constexpr std::size_t events_per_block = 256;
/// A block that is not full goes with the first call that ends this many seconds after its first event.
constexpr double longest_delay = 0.1;

vmpi::StreamTerms event_terms(const vmpi::Partitions& partitions) {
    return {partitions.id_for(vmpi::Partitions::Use::events), events_per_block * sizeof(VMPI_Event), 8};
}

std::optional<VMPI_Event_kind> kind_of(Deed deed) {
    switch (deed) {
    case Deed::sent:
        return VMPI_EVENT_SEND;
    case Deed::received:
        return VMPI_EVENT_RECEIVE;
    case Deed::put:
        return VMPI_EVENT_PUT;
    case Deed::got:
        return VMPI_EVENT_GET;
    case Deed::met:
    case Deed::joined:
        return VMPI_EVENT_COLLECTIVE;
    case Deed::accessed_file:
        return VMPI_EVENT_FILE;
    default:
        return {};
    }
}

/// A watched process's side. It joins the partitions after the call that starts the library, and leaves in the one that
/// ends it.
class Publisher {
public:
    static Publisher& get() {
        static Immortal<Publisher> publisher;
        return *publisher;
    }

    void publish(const profile::FinishedCall& call) {
        const std::lock_guard lock(mutex_);
        if (!has_started_ && library::lock.runtime && library::lock.runtime->is_running()) {
            const engine::Call inside(library::lock, call.name, call.site);
            start();
        }
        if (!stream_)
            return;
        VMPI_Event event = blank_event_of(call);
        event.begin = 1e-9 * static_cast<double>(call.begin);
        event.end = 1e-9 * static_cast<double>(call.end);
        if (std::ranges::count(call.events, Deed::failed, &profile::Event::deed) == 0)
            add_deeds(call, event);
        events_.push_back(event);
        if (events_.size() >= events_per_block || event.end - events_.front().end >= longest_delay) {
            const engine::Call inside(library::lock, call.name, call.site);
            flush();
        }
    }

private:
    void start() {
        has_started_ = true;
        vmpi::Partitions partitions(own_census(os::command_line_of(::getpid())));
        const int analyser = partitions.id_of(runtime::analyser_ranks(Job::current()).first);
        stream_.emplace(partitions.map_to(analyser, std::nullopt, true), event_terms(partitions), VMPI_STREAM_WRITE);
        library::before_last_finish = [] { get().finish(); };
    }

    /// No other thread is in a call by now.
    void finish() {
        const std::lock_guard lock(mutex_);
        flush();
        if (stream_)
            stream_->close();
        stream_.reset();
    }

    const VMPI_Event& blank_event_of(const profile::FinishedCall& call) {
        const auto [entry, is_new] = blanks_.try_emplace({call.site, call.name});
        VMPI_Event& event = entry->second;
        if (is_new) {
            event = {.kind = VMPI_EVENT_CALL, .peer = profile::nobody};
            std::string_view(call.name).copy(event.call, sizeof event.call - 1);
            const std::string site = runtime::Site::of_call(call.site).offset_text();
            site.copy(event.site, sizeof event.site - 1, site.size() - std::min(site.size(), sizeof event.site - 1));
        }
        return event;
    }

    void add_deeds(const profile::FinishedCall& call, const VMPI_Event& whole) {
        for (bool is_of_other_job = false; const profile::Event& each : call.events) {
            if (const std::optional<VMPI_Event_kind> kind = kind_of(each.deed)) {
                VMPI_Event& event = events_.emplace_back(whole);
                event.kind = *kind;
                event.bytes = each.bytes;
                event.peer = is_of_other_job ? profile::nobody : each.peer;
                event.tag = *kind == VMPI_EVENT_SEND || *kind == VMPI_EVENT_RECEIVE ? each.tag : 0;
            }
            is_of_other_job = each.deed == Deed::named_job;
        }
    }

    /// In a job that survives failures, the program goes on without an analyser that has died.
    void flush() try {
        const std::vector<VMPI_Event> events = std::exchange(events_, {});
        events_.reserve(2 * events_per_block);
        for (std::size_t at = 0; stream_ && at < events.size(); at += events_per_block)
            stream_->write(
                std::as_bytes(std::span(events).subspan(at, std::min(events_per_block, events.size() - at))));
    } catch (const Error& error) {
        if (error.error_class() != ErrorClass::proc_failed)
            throw;
        stream_.reset();
    }

    std::mutex mutex_;
    bool has_started_ = false;
    std::optional<VMPI_Stream> stream_;
    std::vector<VMPI_Event> events_;
    std::map<std::pair<const void*, const char*>, VMPI_Event> blanks_;
};

void publish(const profile::FinishedCall& call) noexcept try {
    Publisher::get().publish(call);
} catch (const vmpi::ToldElsewhere&) {
    Job::current().abort(1, "");
} catch (const std::exception& error) {
    Job::current().abort(1, fmt::format("cannot send events to the analyser: {}", error.what()));
}

[[gnu::constructor]] void offer_events() {
    profile::subscriber = publish;
}

} // namespace
} // namespace tutti::c_vmpi

using namespace tutti;
using namespace tutti::c_vmpi;

int VMPI_Subscribe(VMPI_Map_mode mode, VMPI_Map* map, VMPI_Stream** stream) {
    const RecordedCall call(__func__, Category::setup);
    return guarded(__func__, [&] {
        static constinit bool has_subscribed = false;
        required(stream, "stream") = nullptr;
        const vmpi::Partitions& all = partitions();
        const runtime::RankRange analyser = runtime::analyser_ranks(Job::current());
        if (!analyser.holds(Job::current().self().rank))
            fail(ErrorClass::other, "only the program that has mpiexec's --analyser gets events");
        if (all.id_of(analyser.first) != all.own_id())
            fail(ErrorClass::other, "of the analyser's partitions, only the first gets events");
        if (std::exchange(has_subscribed, true))
            fail(ErrorClass::other, "the events can be subscribed to once");
        std::vector<int> watched;
        for (int id = 0; id < std::ssize(all.all()); ++id)
            if (!analyser.holds(all.all()[id].ranks.front()))
                std::ranges::copy(extend_map(id, mode, map), std::back_inserter(watched));
        *stream = hand_out(std::make_unique<VMPI_Stream>(watched, event_terms(all), VMPI_STREAM_READ));
    });
}
