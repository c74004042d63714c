#include "vmpi/census.hpp"

#include "base/announced_text.hpp"
#include "base/wire.hpp"
#include "engine/progress/awaiting.hpp"
#include "engine/progress/wait.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "runtime/job.hpp"

#include <algorithm>
#include <charconv>
#include <map>

namespace tutti::vmpi {
namespace {

void finish(const auto& transfer, const engine::MatchQueues& with) {
    const int rank = with.peer.name().rank;
    const engine::Awaiting awaiting([&] { return engine::WaitDetail{fmt::format("waiting for rank {}", rank)}; });
    engine::wait(transfer);
    if (transfer.is_cancelled())
        fail(ErrorClass::proc_failed, "rank {} has died", rank);
}

void send_text(engine::MatchQueues& to, const std::string& text) {
    const Count length = std::ssize(text);
    for (const engine::Payload part : {engine::Payload(&length, sizeof length), engine::Payload(text.data(), length)}) {
        engine::Send send;
        send.start(to, 0, part);
        finish(send, to);
    }
}

std::string receive_text(engine::MatchQueues& from) {
    const auto receive_into = [&](void* place, Count bytes) {
        engine::Receive receive;
        receive.start(from, 0, {place, bytes});
        finish(receive, from);
    };
    Count length = 0;
    receive_into(&length, sizeof length);
    std::string text = room_for_text(length);
    receive_into(text.data(), length);
    return text;
}

/// `later` covers the ranks that follow those of `census`.
void append(Census& census, Census later) {
    census.trampolines += later.trampolines;
    std::map<std::string, std::size_t> ids;
    for (const Partition& partition : census.partitions)
        ids.emplace(partition.name, ids.size());
    for (Partition& partition : later.partitions) {
        if (const auto known = ids.find(partition.name); known != ids.end()) {
            std::vector<std::int32_t>& ranks = census.partitions[known->second].ranks;
            ranks.insert(ranks.end(), partition.ranks.begin(), partition.ranks.end());
        } else {
            census.partitions.push_back(std::move(partition));
        }
    }
}

int trampoline_size(std::string_view text, int job_size) {
    const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
    double ratio = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), ratio);
    const bool is_in_range = ratio >= 0 && ratio <= 0.5;
    if (error != std::errc{} || end != digits.end() || !is_in_range)
        fail(ErrorClass::arg, "VMPI_RATIO is '{}', but must be a number from 0 to 0.5", text);
    if (job_size < 2)
        fail(ErrorClass::arg, "VMPI_RATIO cannot give a trampoline part of a job of one rank; start two or more");
    // In binary, 0.29 times 100 falls just short of 29.
    constexpr double rounding_error = 1e-15;
    return std::max(1, static_cast<int>(ratio * job_size * (1 + rounding_error)));
}

} // namespace

Census decode_census(std::string_view bytes, int first, int count) {
    auto census = wire::decode<Census>(bytes);
    bool is_sound = census.trampolines >= 0 && census.trampolines <= count;
    std::vector<bool> is_counted(static_cast<std::size_t>(count));
    for (const Partition& partition : census.partitions) {
        is_sound = is_sound && partition.size() > 0 && std::ranges::is_sorted(partition.ranks);
        for (const int rank : partition.ranks) {
            is_sound = is_sound && rank >= first && rank - first < count && !is_counted[rank - first];
            if (is_sound)
                is_counted[rank - first] = true;
        }
    }
    if (!is_sound || std::ranges::count(is_counted, true) != count)
        fail(ErrorClass::intern, "the census of ranks {} to {} does not count each of them once", first,
             first + count - 1);
    return census;
}

Census take_census(Census own, engine::ContextId id) {
    const ProcessName self = runtime::Job::current().self();
    const int size = runtime::Job::current().size();
    const engine::OpenContext context(id);
    const auto lane_at = [&](int distance) -> engine::MatchQueues& {
        return context->queues({self.job, self.rank + distance});
    };

    int reach = 1;
    for (; reach < size && (self.rank & reach) == 0; reach *= 2)
        if (const int child = self.rank + reach; child < size)
            append(own, decode_census(receive_text(lane_at(reach)), child, std::min(reach, size - child)));
    std::string text = wire::encode(own);
    if (self.rank != 0) {
        send_text(lane_at(-reach), text);
        text = receive_text(lane_at(-reach));
    }
    for (reach /= 2; reach > 0; reach /= 2)
        if (self.rank + reach < size)
            send_text(lane_at(reach), text);
    return decode_census(text, 0, size);
}

bool split_for_trampoline(Census& census) {
    if (census.trampolines == 0 || census.partitions.size() > 1)
        return false;
    Partition& program = census.partitions.front();
    if (census.trampolines < program.size())
        fail(ErrorClass::not_same, "only {} of the {} ranks have called VMPI_Set_trampoline", census.trampolines,
             program.size());
    const auto first_moved = program.ranks.end() - trampoline_size(census.ratio, program.size());
    Partition moved{census.trampoline_name, program.program, program.command_line, {first_moved, program.ranks.end()}};
    program.ranks.erase(first_moved, program.ranks.end());
    census.partitions.push_back(std::move(moved));
    return true;
}

} // namespace tutti::vmpi
