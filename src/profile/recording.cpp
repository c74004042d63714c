#include "profile/recording.hpp"

#include "base/immortal.hpp"
#include "base/text_hash.hpp"
#include "engine/process_set.hpp"
#include "profile/recorder.hpp"
#include "runtime/profiler.hpp"
#include "runtime/world.hpp"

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

    Recorder* lend() {
        const std::lock_guard lock(mutex_);
        if (spare_.empty())
            spare_.push_back(new Recorder);
        Recorder* recorder = spare_.back();
        spare_.pop_back();
        recorder->follow_this_thread();
        ::pthread_setspecific(lease_, recorder);
        return recorder;
    }

private:
    void take_back(Recorder* recorder) {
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
    if (!std::getenv(runtime::profiler_variable) && !std::getenv(runtime::analyser_variable))
        return nullptr;
    own_recorder = Recorders::get().lend();
    return own_recorder->is_wanted() ? own_recorder : nullptr;
} catch (const std::exception&) {
    return nullptr;
}

std::vector<MemberRun> runs_of(const engine::ProcessSet* members) {
    std::vector<MemberRun> runs;
    for (int rank = 0; members && rank < members->size(); ++rank) {
        const ProcessName name = (*members)[rank];
        if (runs.empty() || name != ProcessName{runs.back().first.job, runs.back().first.rank + runs.back().count})
            runs.push_back({name});
        ++runs.back().count;
    }
    return runs;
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
    tutti_internal_unrecorded = !recorder_->is_wanted();
}

void Recording::note(Deed deed, const Act& act) const {
    recorder_->note(deed, act);
}

void Recording::note(Deed deed, Act act, const engine::ProcessSet& members) const {
    if (act.peer >= 0 && act.peer < members.size())
        return recorder_->note(deed, act, members[act.peer]);
    act.peer = nobody;
    recorder_->note(deed, act);
}

bool Recording::is_tracing() const {
    return recorder_->is_tracing();
}

void Recording::introduce(std::uint64_t context, ContextKind kind, std::string_view name,
                          const engine::ProcessSet& local, const engine::ProcessSet* remote) const {
    // A program may name a communicator after its first use.
    if (recorder_->is_unlisted(mix_text(context, name)))
        recorder_->define(Deed::listed_members, context,
                          wire::encode(Membership{kind, std::string(name), runs_of(&local), runs_of(remote)}));
}

void Recording::name_partition(std::string_view name) const {
    recorder_->define(Deed::named_partition, 0, wire::encode(name));
}

void Recording::control(int level) const {
    if (std::uint32_t seen = switches; (level == 0 || level == 1) && (seen % 2 == 0) != (level == 1))
        switches.compare_exchange_strong(seen, seen + 1);
    if (level == 1)
        recorder_->follow_switches();
}

} // namespace tutti::profile
