#include "launcher/supervision/census.hpp"

#include <algorithm>

namespace tutti::launcher {

void Census::merge(Census other) {
    tally.is_complete &= other.tally.is_complete;
    tally.are_all_stuck &= other.tally.are_all_stuck;
    tally.ranks += other.tally.ranks;
    tally.packet_balance += other.tally.packet_balance;
    tally.idle_epochs += other.tally.idle_epochs;
    for (const JobCensus& part : other.jobs) {
        const auto found = std::ranges::find(jobs, part.job, &JobCensus::job);
        JobCensus& sum = found != jobs.end() ? *found : jobs.emplace_back(JobCensus{part.job});
        sum.inside_mpi += part.inside_mpi;
        sum.finished += part.finished;
        sum.absent = sum.absent < 0 ? part.absent : sum.absent;
    }
    std::ranges::move(other.ranks, std::back_inserter(ranks));
    stillness.are_all_still &= other.stillness.are_all_still;
    stillness.idle_epochs += other.stillness.idle_epochs;
    for (runtime::JobStacks& part : other.stacks) {
        const auto found = std::ranges::find(stacks, part.job, &runtime::JobStacks::job);
        runtime::JobStacks& sum = found != stacks.end() ? *found : stacks.emplace_back(runtime::JobStacks{part.job});
        runtime::merge(sum.stacks, std::move(part.stacks));
    }
}

void CensusTaker::take(const Inquiry& inquiry, Handler handler) {
    handlers_[++last_serial_] = std::move(handler);
    branch_.send(root_daemon, Topic::inquiry, 0, last_serial_, inquiry);
}

void CensusTaker::handle(const ControlMessage& message) {
    wire::Reader reader(message.body);
    Serial serial = 0;
    reader.get(serial);
    if (message.topic == Topic::inquiry) {
        Inquiry inquiry;
        reader.get(inquiry);
        begin(serial, inquiry);
    } else {
        Census part;
        reader.get(part);
        add_part(serial, message.from, std::move(part));
    }
}

void CensusTaker::add_part(Serial serial, DaemonId from, Census part) {
    if (const auto found = pending_.find(serial); found != pending_.end()) {
        found->second.census.merge(std::move(part));
        found->second.awaited.erase(from);
    }
    finish_if_whole(serial);
}

void CensusTaker::begin(Serial serial, const Inquiry& inquiry) {
    Pending& pending = pending_[serial] = {.awaited = {branch_.self()}};
    for (const DaemonId child : branch_.children()) {
        if (!is_up_(child)) {
            pending.census.tally.is_complete = false;
            continue;
        }
        pending.awaited.insert(child);
        branch_.send(child, Topic::inquiry, 0, serial, inquiry);
    }
    count_here_(inquiry, [this, serial](const Census& own) { add_part(serial, branch_.self(), own); });
}

void CensusTaker::do_without(DaemonId child) {
    for (auto next = pending_.begin(); next != pending_.end();) {
        auto& [serial, pending] = *next++;
        pending.census.tally.is_complete &= pending.awaited.erase(child) == 0;
        finish_if_whole(serial);
    }
}

void CensusTaker::finish_if_whole(Serial serial) {
    if (!pending_.contains(serial) || !pending_.at(serial).awaited.empty())
        return;
    const Census census = std::move(pending_.extract(serial).mapped().census);
    if (branch_.is_root())
        handlers_.extract(serial).mapped()(census);
    else
        branch_.send(branch_.shape().parent_of(branch_.self()), Topic::census, 0, serial, census);
}

} // namespace tutti::launcher
