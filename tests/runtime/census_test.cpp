#include "runtime/pmi/census.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <map>

namespace tutti::runtime::foreign {
namespace {

/// One rank's launcher. The ranks take turns, each running from its start up to the fence that all have yet to pass.
class TurnTaker final : public Client {
public:
    struct AtFence {};
    using Store = std::map<std::pair<int, std::string>, std::string>;

    TurnTaker(Store& store, Identity identity, int open_fences)
        : store_(store), identity_(identity), open_fences_(open_fences) {}

    Identity identity() const override { return identity_; }
    void put(const std::string& key, const std::string& value) override {
        store_.try_emplace({identity_.rank, key}, value);
    }
    std::string get(int rank, const std::string& key) override {
        ++reads;
        return store_.at({rank, key});
    }
    void enter_fence() override {
        if (open_fences_-- == 0)
            throw AtFence();
    }
    bool leave_fence(os::Deadline /*deadline*/) override { return true; }
    void finish() override {}
    void abort(int /*status*/) override {}

    int reads = 0;

private:
    Store& store_;
    Identity identity_;
    int open_fences_;
};

struct Outcome {
    int fences = 0;
    int most_reads = 0;
};

Outcome check_census(int size, const std::function<int(int)>& node_of) {
    TurnTaker::Store store;
    for (int rank = 0; rank < size; ++rank) {
        TurnTaker launcher(store, {rank, size}, 0);
        Exchange(launcher).post("arrival", Arrival{node_of(rank) + 100U, 0, 0, "n" + std::to_string(node_of(rank))});
    }
    for (Outcome outcome{1};; ++outcome.fences) {
        std::optional<Census> census;
        std::vector<std::string> hosts;
        // Only every 32nd rank has more to do than rank 1.
        for (int rank = 0; rank < size; rank += rank == 0 ? 1 : 32 - rank % 32) {
            TurnTaker launcher(store, {rank, size}, outcome.fences);
            Exchange exchange(launcher);
            try {
                census = take_census(exchange, launcher.identity(), hosts);
            } catch (const TurnTaker::AtFence&) {
                continue;
            }
            outcome.most_reads = std::max(outcome.most_reads, launcher.reads);
        }
        if (!census)
            continue;
        for (int rank = 0; rank < size; ++rank)
            EXPECT_EQ(hosts.at(census->layout.node_of(rank)), "n" + std::to_string(node_of(rank)));
        return outcome;
    }
}

TEST(Census, FindsEveryLayout) {
    for (const int size : {1, 32, 33, 1025}) {
        check_census(size, [](int rank) { return rank / 5; });
        check_census(size, [](int rank) { return rank % 7; });
        check_census(size, [](int rank) { return rank * rank % 11; });
    }
}

TEST(Census, TakesFewReadsAndFences) {
    const auto by_blocks = [](int rank) { return rank / 128; };
    EXPECT_EQ(check_census(32, by_blocks).fences, 2);
    const Outcome large = check_census(16384, by_blocks);
    EXPECT_EQ(large.fences, 4);
    EXPECT_LE(large.most_reads, 100);
}

} // namespace
} // namespace tutti::runtime::foreign
