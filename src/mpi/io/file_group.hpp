#pragma once

#include "coll/collective_group.hpp"
#include "engine/progress/task.hpp"
#include "engine/progress/turn.hpp"

#include <optional>

namespace tutti::mpi::io {

/// The first error that a process meets in a collective call, kept until all can hear of it.
class Trouble {
public:
    explicit operator bool() const { return error_.has_value(); }
    const Error& error() const { return *error_; }

    /// Runs the step, unless an earlier one has failed.
    template <typename Step>
    void attempt(Step step) {
        try {
            if (!error_)
                step();
        } catch (const Error& error) {
            error_ = error;
        } catch (const std::bad_alloc&) {
            error_.emplace(ErrorClass::no_mem, "out of memory");
        }
    }

    /// The same for a task.
    template <typename Start>
    engine::Task attempt_task(Start start) {
        std::exception_ptr failure;
        try {
            if (!error_)
                co_await start();
        } catch (...) {
            failure = std::current_exception();
        }
        if (failure)
            attempt([&] { std::rethrow_exception(failure); });
    }

private:
    std::optional<Error> error_;
};

/// The processes that opened a file together. Their collective calls on it run one at a time, in the order made, so
/// one that has many steps needs no tags to keep apart from the next.
class FileGroup {
public:
    FileGroup(Ref<const engine::ProcessSet> members, engine::ContextId id);

    const engine::ProcessSet& members() const { return group_.members(); }
    int size() const { return group_.size(); }
    int rank() const { return group_.rank(); }
    /// The leader acts where one process acts for all.
    bool is_leader() const { return rank() == 0; }
    /// The same for all members, and for no other file.
    engine::ContextId id() const { return id_; }
    engine::MatchQueues& queues(int rank) const { return context_->queues(members()[rank]); }

    engine::Turns& turns() { return turns_; }

    // These tasks run within a turn.

    template <typename Plain>
    engine::Task gather(const Plain& own, std::vector<Plain>& all) {
        all.assign(size(), own);
        return gather_in_place(all.data(), sizeof own);
    }
    /// If any member has trouble, all throw: its own error, or else that of the first who has one.
    engine::Task agree(const Trouble& trouble);

    // These block, after the turns that were given before.

    /// Runs the step, and fails everywhere if it fails anywhere. No member returns before all have run it.
    template <typename Step>
    void together(Step step) {
        finish_turns();
        Trouble trouble;
        trouble.attempt(step);
        engine::run(agree(trouble));
    }

    /// The leader runs the step, and all get its result or its error.
    template <typename Step>
    auto ask_leader(Step step) {
        decltype(step()) answer{};
        by_leader([&] { answer = step(); });
        engine::run(broadcast(&answer, sizeof answer, 0));
        return answer;
    }

    template <typename Step>
    void by_leader(Step step) {
        together([&] {
            if (is_leader())
                step();
        });
    }

    std::vector<Count> gather(Count own);
    /// Throws ErrorClass::not_same everywhere unless all pass one value. No member returns before all have called.
    void require_same(Count value, const char* name);

private:
    void finish_turns() const;
    engine::Task gather_in_place(void* all, Count bytes_each);
    engine::Task broadcast(void* data, Count bytes, int root);

    engine::ContextId id_;
    coll::CollectiveGroup group_;
    engine::OpenContext context_;
    engine::Turns turns_;
};

} // namespace tutti::mpi::io
