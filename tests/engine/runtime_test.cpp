#include "engine/runtime.hpp"

#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"

#include <gtest/gtest.h>

#include <list>
#include <numeric>
#include <thread>

namespace tutti::engine {
namespace {

constexpr JobId job_id = 7;

/// Runs the ranks of a job as threads of this process, each with a runtime of its own.
void run_job(int size, void (*rank_main)(int rank)) {
    struct Process {
        std::optional<runtime::Job> job;
        Lock lock;
        std::optional<Runtime> runtime;
    };
    // A runtime lasts as long as its process.
    static auto& processes = *new std::list<Process>;
    memory::SharedArena arena = memory::SharedArena::create(job_id);
    runtime::JobControlBlock::create(arena, runtime::Layout::on_one_node(size), 0);
    std::vector<std::jthread> threads;
    for (int rank = 0; rank < size; ++rank) {
        Process& process = processes.emplace_back();
        process.job.emplace(std::pair(ProcessName{job_id, rank},
                                      runtime::NodeShare(memory::SharedArena(arena.descriptor().duplicate()))));
        threads.emplace_back([&process, rank, rank_main] {
            const Call call(process.lock, "a test", nullptr);
            process.runtime.emplace(*process.job, process.lock);
            rank_main(rank);
            finish_transfers();
        });
    }
}

TEST(Runtime, TwoInOneProcessSwapMessagesOfEverySize) {
    run_job(2, [](int rank) {
        const OpenContext context(1);
        MatchQueues& other = context->queues({job_id, 1 - rank});
        Count messages = 0;
        for (int count = 1; count < 1 << 20; count *= 7, ++messages) {
            std::vector<int> sent(count);
            std::vector<int> received(count);
            std::iota(sent.begin(), sent.end(), rank);
            Send send;
            Receive receive;
            send.start(other, count, {sent.data(), count * Count{sizeof(int)}});
            receive.start(other, count, {received.data(), count * Count{sizeof(int)}});
            wait(send);
            wait(receive);
            std::iota(sent.begin(), sent.end(), 1 - rank);
            EXPECT_TRUE(received == sent);
        }
        EXPECT_EQ(main_channel().counters().messages_sent, messages);
    });
}

TEST(ProcessSet, AListThatIsAStrideEqualsThatStride) {
    run_job(1, [](int /*rank*/) {
        const ProcessSet stride({7, 9}, -3, 3);
        const ProcessSet list({{7, 9}, {7, 6}, {7, 3}});
        EXPECT_TRUE(stride == list);
        EXPECT_EQ(stride.hash(), list.hash());
        EXPECT_EQ(stride.rank_of({7, 3}), 2);
        for (const ProcessName outsider : {ProcessName{7, 0}, {7, 12}, {7, 5}, {8, 6}})
            EXPECT_EQ(stride.rank_of(outsider), ProcessSet::absent);
    });
}

TEST(ProcessSet, FindsMembersOfSeveralJobs) {
    run_job(1, [](int /*rank*/) {
        const std::vector<ProcessName> names{{9, 0}, {7, 1}, {7, 2}, {9, 3}};
        const ProcessSet set(names);
        EXPECT_EQ(set.names(), names);
        for (int rank = 0; rank < set.size(); ++rank)
            EXPECT_EQ(set.rank_of(names[rank]), rank);
        EXPECT_EQ(set.rank_of({7, 3}), ProcessSet::absent);
        EXPECT_EQ(set.own_rank(), ProcessSet::absent);
    });
}

} // namespace
} // namespace tutti::engine
