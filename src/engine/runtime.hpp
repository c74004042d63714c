#pragma once

#include "engine/channel.hpp"
#include "engine/hooks.hpp"
#include "engine/liveness.hpp"
#include "engine/progress/progress_thread.hpp"
#include "engine/transport_choice.hpp"
#include "runtime/job.hpp"
#include "runtime/modex.hpp"

#include <map>

namespace tutti::engine {

/// One process's engine: its job, its channels and its progress thread. It lasts, so the layers above can end and
/// start again.
class Runtime {
public:
    /// The thread must be inside `lock`. Communicators may use up to `channels`.
    Runtime(runtime::Job& job, Lock& lock, int channels = 1);
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;

    /// MPI and OpenSHMEM each start it for themselves.
    void start();
    /// The last to call this leaves no thread behind.
    void finish();
    /// How many of them are running.
    int model_count() const { return models_; }
    bool is_running() const { return models_ > 0; }

    runtime::Job& job() const { return job_; }
    Lock& lock() const { return lock_; }
    Hooks& hooks() const { return *hooks_; }
    void set_hooks(std::unique_ptr<Hooks> hooks) { hooks_ = std::move(hooks); }
    Liveness& liveness() { return liveness_; }
    const TransportChoice& transports() const { return transports_; }
    transport::shm::Doorbell& doorbell() const { return doorbell_; }
    Sleepers& sleepers() { return sleepers_; }
    ProgressThread& progress_thread() { return progress_thread_; }

    memory::SharedHeap& shared_heap() { return shared_heap_; }

    /// It alone has a network, and leads to other jobs.
    Channel& main_channel() { return main_; }
    /// It must be open.
    Channel& channel(int index) { return index == 0 ? main_ : *further_[index]; }
    /// The channel for a communicator. The answer is the same in each member, if all have started and pass the same
    /// `turn`. Other threads may get in meanwhile.
    Channel& choose_channel(const ProcessSet& members, std::uint64_t turn);

    /// `visit` may leave the lock.
    template <typename Visit>
    [[gnu::always_inline]] void for_each_held_channel(Visit visit) {
        const unsigned open = lock_.open_channels();
        for (int index = 0; open >> index; ++index)
            if (open & this_thread.inside.load(std::memory_order_relaxed) & only_channel(index))
                visit(channel(index));
    }
    template <typename Test>
    bool is_any_held_channel(Test test) {
        bool found = false;
        for_each_held_channel([&](Channel& each) { found = found || test(each); });
        return found;
    }
    /// Whether any receive has matched an announced message and still lacks data.
    bool has_unfinished_rendezvous();
    /// Whether any send has announced its message and is not done.
    bool has_announced_sends();

    /// The first inbox of a process. Empty for one on another node.
    transport::shm::Address address_of(ProcessName name);
    /// Whether data may pass between all of these processes through their job's arena. The answer is the same in each.
    bool shares_arena(const ProcessSet& processes) const;
    /// Frees all that is kept for another job, or else as much as it can and returns false.
    bool try_forget(JobId job);

    /// Lets processes on other nodes reach this one. It opens a port, so it happens at the start only in a job that
    /// spans nodes or is told to use a network.
    void open_network();
    /// Notes packets that this process has given to a network or, if negative, taken from one.
    void count_network_packets(ProcessName peer, Count packets);

    /// An id that no process has made before.
    ContextId fresh_context_id() { return mix(self_.bits(), ++context_ids_); }

private:
    void open_channel(int index);

    runtime::Job& job_;
    Lock& lock_;
    const ProcessName self_;
    std::unique_ptr<Hooks> hooks_ = std::make_unique<Hooks>();
    Liveness liveness_;
    TransportChoice transports_;
    /// This job's is apart, since every channel reads it.
    transport::shm::Segment own_segment_;
    memory::SharedHeap shared_heap_{job_.own_share().arena()};
    std::map<JobId, transport::shm::Segment> other_segments_;
    transport::shm::Doorbell& doorbell_;
    Sleepers sleepers_;
    ProgressThread progress_thread_;
    std::unique_ptr<runtime::Modex> modex_;
    Channel main_;
    std::array<std::unique_ptr<Channel>, most_channels> further_;
    std::uint64_t context_ids_ = 0;
    int models_ = 0;
};

} // namespace tutti::engine
