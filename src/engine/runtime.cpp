#include "engine/runtime.hpp"

#include "base/settings.hpp"
#include "engine/progress/wait.hpp"
#include "transport/shm/cross_memory.hpp"

#include <algorithm>

namespace tutti::engine {

static_assert(most_channels == transport::shm::most_inboxes &&
              most_channels == std::tuple_size_v<decltype(runtime::JobControlBlock::Header::inbox_offsets)>);

Runtime::Runtime(runtime::Job& job, Lock& lock, int channels)
    : job_(job), lock_(lock), self_(job.self()), liveness_(job.own_share().control_block()->survives_failures),
      transports_(TransportChoice::parse(settings().transports)),
      own_segment_(job.own_share().arena(), job.own_share().size()), doorbell_(*address_of(self_).doorbell),
      sleepers_(doorbell_.program), progress_thread_(lock, doorbell_), main_(*this, 0, nullptr) {
    runtime::NodeShare& share = job.own_share();
    transport::shm::allow_cross_memory(doorbell_, self_, share.control_block()->ancestor_pid);
    share.row(self_.rank).channels = liveness_.survives_failures() ? 1 : channels;
    if (!transports_.uses_shared_memory || !share.holds_whole_job())
        open_network();
    lock.runtime = this;
}

void Runtime::start() {
    job_.announce_started();
    ++models_;
}

void Runtime::finish() {
    if (models_ == 1) {
        if (transport::Transport* network = main_.network(); network && network->say_farewell())
            wait_until([&] { return !network->has_backlog(); });
        progress_thread_.stop();
    }
    --models_;
    job_.announce_finished();
}

Channel& Runtime::choose_channel(const ProcessSet& members, std::uint64_t turn) {
    const runtime::NodeShare& share = job_.own_share();
    int channels = share.row(self_.rank).channels;
    if (channels == 1 || !shares_arena(members))
        return main_;
    for (int rank = 0; rank < members.size(); ++rank)
        channels = std::min<int>(channels, share.row(members[rank].rank).channels);
    if (channels <= 1)
        return main_;
    const int index = 1 + static_cast<int>(turn % (channels - 1));
    if (!further_[index])
        open_channel(index);
    return *further_[index];
}

void Runtime::open_channel(int index) {
    Lock::leave();
    lock_.enter(every_channel, Entry::borrow);
    if (further_[index])
        return;
    runtime::NodeShare& share = job_.own_share();
    const Count bytes = transport::shm::Segment::bytes_for(share.size());
    std::atomic<Count>& offset = share.control_block()->inbox_offsets[index];
    if (Count none = 0; offset == 0)
        if (const Count own = share.arena().allocate(bytes); !offset.compare_exchange_strong(none, own))
            share.arena().discard(own, bytes);
    further_[index] = std::make_unique<Channel>(
        *this, index,
        std::make_unique<transport::shm::Segment>(share.arena(), share.size(), share.arena().map(offset, bytes)));
    lock_.open_channel(index);
}

bool Runtime::has_unfinished_rendezvous() {
    return is_any_held_channel([](Channel& each) { return each.rendezvous_receives().is_any_unfinished(); });
}

bool Runtime::has_announced_sends() {
    return is_any_held_channel([](Channel& each) { return !each.rendezvous_sends().empty(); });
}

transport::shm::Address Runtime::address_of(ProcessName name) {
    runtime::NodeShare* share = job_.node_share(name.job);
    const int slot = share ? share->slot_of(name.rank) : -1;
    if (slot < 0)
        return {};
    const transport::shm::Segment& segment =
        name.job == self_.job ? own_segment_
                              : other_segments_.try_emplace(name.job, share->arena(), share->size()).first->second;
    return segment.address_of(slot, share->control_block()->survives_failures);
}

bool Runtime::shares_arena(const ProcessSet& processes) const {
    if (!transports_.uses_shared_memory)
        return processes.size() == 1;
    for (int rank = 0; rank < processes.size(); ++rank)
        if (processes[rank].job != self_.job || job_.own_share().slot_of(processes[rank].rank) < 0)
            return false;
    return true;
}

bool Runtime::try_forget(JobId job) {
    if (!main_.try_forget(job))
        return false;
    other_segments_.erase(job);
    return true;
}

void Runtime::open_network() {
    if (main_.network() || transports_.network == NetworkKind::none)
        return;
    if (!modex_)
        modex_ = std::make_unique<runtime::Modex>(job_.launcher(), self_);
    sleepers_.open_socket();
    main_.set_network(transports_.open_network(job_, *modex_));
    progress_thread_.watch_network();
    modex_->commit();
}

void Runtime::count_network_packets(ProcessName peer, Count packets) {
    // Each pair of jobs has a weight of its own, so that traffic with a job that the launcher cannot see never
    // makes up for a packet in flight.
    const std::uint64_t weight = mix(peer.job ^ self_.job, 1) | 1;
    std::atomic<std::uint64_t>& balance = job_.own_share().row(self_.rank).packet_balance;
    balance.store(balance.load(std::memory_order_relaxed) + weight * static_cast<std::uint64_t>(packets),
                  std::memory_order_relaxed);
}

Channel& main_channel() {
    return current_runtime().main_channel();
}

ContextId fresh_context_id() {
    return current_runtime().fresh_context_id();
}

} // namespace tutti::engine
