#pragma once

#include "engine/match/context.hpp"
#include "engine/process_set.hpp"
#include "engine/progress/activity.hpp"
#include "engine/progress/progress.hpp"

#include <map>
#include <optional>
#include <tuple>

namespace tutti::fault {

using engine::ContextId;
using engine::ProcessSet;

/// What one member brings to an agreement, or what all take from it. Ranks ascend.
struct Ballot {
    /// Combined by bitwise and.
    std::uint64_t flags = UINT64_MAX;
    /// Combined by intersection.
    std::vector<std::int32_t> acknowledged;
    /// Combined by union. The agreement fills it in.
    std::vector<std::int32_t> lost;

    static auto wire(auto& self) { return std::tie(self.flags, self.acknowledged, self.lost); }
};

/// Gives all members the same outcome, whichever of them die and whenever. Two round trips, and 4p packets at one
/// member: the chair, which is the first that is not lost.
///
///   vote ----------------------->   to the chair, and again to each new one
///   <------------------- propose   once all have voted or are lost; a chair that holds a proposal repeats it instead
///   accept --------------------->
///   <-------------------- commit   once all have accepted or are lost
///
/// Nobody commits until all the living hold the proposal, so every later chair holds it too. And a proposal shows that
/// all have begun, so a process that is asked about one that it does not know has finished, and can say `commit`.
class Agreement final : public engine::Activity, private engine::DeferredTask {
public:
    /// One process's agreements.
    struct Table {
        struct EarlyVote {
            ProcessName from;
            Ballot ballot;
        };

        std::map<ContextId, Agreement*> undecided;
        std::multimap<ContextId, EarlyVote> early_votes;
    };

    /// Every member passes the same id, which no other agreement uses. No context is involved, so none can be revoked.
    void start(Ref<const ProcessSet> members, ContextId id, Ballot own = {});
    /// When it is done, this process knows of all that the outcome calls lost.
    const Ballot& outcome() const { return proposal_; }

    static void on_packet(engine::Peer& from, const engine::Packet& packet);
    /// Follows the news that some processes are lost.
    static void take_failures();

private:
    enum class Step : std::int32_t { vote, vote_with_proposal, propose, accept, commit };
    class ControlMessage;
    static constexpr int nobody = -1;

    void send(int rank, Step step, const Ballot& ballot = {});
    void send_to_all(Step step, const Ballot& ballot = {});
    void take(int rank, Step step, Ballot ballot);
    void advance();
    /// Moves the cursor past those that have answered or are lost. True if that is everyone.
    bool have_all_answered(const std::vector<bool>& answered);
    void propose();
    void commit();
    bool is_ready() override;
    void run() override { finish(); }

    Ref<const ProcessSet> members_;
    ContextId id_ = 0;
    Ballot own_;
    Ballot tally_;
    Ballot proposal_;
    int proposer_ = nobody;
    int chair_ = nobody;
    std::vector<bool> voted_;
    std::vector<bool> accepted_;
    int cursor_ = 0;
    int unsent_messages_ = 0;
};

/// Whether a barrier among these processes has to be an agreement, because one of them may survive a failure. The
/// answer is the same in each.
bool may_outlive_each_other(const ProcessSet& members);

} // namespace tutti::fault
