#include "profile/recording.hpp"

#include "base/immortal.hpp"
#include "base/text_hash.hpp"
#include "engine/process_set.hpp"
#include "profile/recorder.hpp"

#include <pthread.h>

#include <cstdlib>
#include <mutex>

[[gnu::tls_model("initial-exec")]] __thread bool tutti_internal_unrecorded = false;

namespace tutti::profile {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local Recorder* own_recorder = nullptr;

/// A thread that ends leaves its recorder to the next, so a process has no more than it has threads at once.
class Recorders {
public:
    static Recorders& get() {
        static Immortal<Recorders> recorders;
        return *recorders;
    }

    Recorders() {
        ::pthread_key_create(&lease_, [](void* recorder) { get().take_back(static_cast<Recorder*>(recorder)); });
        // A child must not write in its parent's trace buffer.
        ::pthread_atfork(nullptr, nullptr, [] { tutti_internal_unrecorded = true; });
    }

    Recorder* lend(std::string_view profiler) {
        const std::lock_guard lock(mutex_);
        if (spare_.empty())
            spare_.push_back(new Recorder(profiler));
        Recorder* recorder = spare_.back();
        spare_.pop_back();
        recorder->follow_this_thread();
        ::pthread_setspecific(lease_, recorder);
        return recorder;
    }

private:
    void take_back(Recorder* recorder) {
        recorder->leave_this_thread();
        const std::lock_guard lock(mutex_);
        spare_.push_back(recorder);
        own_recorder = nullptr;
    }

    pthread_key_t lease_{};
    std::mutex mutex_;
    std::vector<Recorder*> spare_;
};

/// A program that cannot reach the profiler runs as it would without it, and the report tells that its rank is missing.
[[gnu::cold, gnu::noinline]] Recorder* find_recorder() try {
    const char* profiler = std::getenv(profiler_variable);
    return profiler ? own_recorder = Recorders::get().lend(profiler) : nullptr;
} catch (const std::exception&) {
    return nullptr;
}

} // namespace

Recording::Recording(const char* name, Category category, const void* site) noexcept
    : recorder_(own_recorder ? own_recorder : find_recorder()) {
    tutti_internal_unrecorded = true;
    if (recorder_)
        recorder_->begin(name, category, site);
}

Recording::~Recording() {
    if (!recorder_)
        return;
    recorder_->end();
    tutti_internal_unrecorded = !recorder_->is_heard();
}

void Recording::note(Deed deed, const Act& act) const {
    recorder_->note(deed, act);
}

void Recording::retract() const {
    recorder_->retract();
}

void Recording::note(Deed deed, Act act, const engine::ProcessSet& members) const {
    act.peer = act.peer >= 0 && act.peer < members.size() ? recorder_->rank_of(members[act.peer]) : nobody;
    recorder_->note(deed, act);
}

bool Recording::is_tracing() const {
    return recorder_->is_tracing();
}

void Recording::introduce(std::uint64_t context, ContextKind kind, std::string_view name,
                          const engine::ProcessSet& local, const engine::ProcessSet* remote) const {
    // A program may name a communicator after its first use.
    if (!recorder_->is_unlisted(mix_text(context, name)))
        return;
    const auto ranks_of = [this](const engine::ProcessSet* members) {
        std::vector<std::int32_t> ranks(members ? static_cast<std::size_t>(members->size()) : 0);
        for (int rank = 0; rank < std::ssize(ranks); ++rank)
            ranks[rank] = recorder_->rank_of((*members)[rank]);
        return ranks;
    };
    recorder_->list_members(context, {kind, std::string(name), ranks_of(&local), ranks_of(remote)});
}

} // namespace tutti::profile
