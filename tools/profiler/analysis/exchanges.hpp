#pragma once

#include "profiler/analysis/act.hpp"
#include "profiler/analysis/figures.hpp"
#include "profiler/analysis/sequencer.hpp"

#include <optional>
#include <span>

namespace tutti::profiler {

/// Follows one thread's messages, collectives and requests: what it exchanges with whom, and what it waits for.
class Exchanges {
public:
    struct Call {
        Span span;
        /// When it began to wait, which in a loop of tests is before the call.
        Nanoseconds waits_from = 0;
        /// The thread's since it started.
        Nanoseconds work = 0;
        /// Null while recording is off. The call is then only numbered.
        Usage* usage = nullptr;
    };

    Exchanges(ProcessName self, int thread, Sequencer& sequencer, ThreadFigures& figures)
        : self_(self), thread_(thread), sequencer_(sequencer), figures_(figures) {}

    void follow(const Call& call, std::span<const Act> acts);

private:
    struct Partner {
        Sequencer::Peer* peer = nullptr;
        PeerFigures* figures = nullptr;
        Nanoseconds work_at_send = 0;
        Nanoseconds work_at_post = 0;
        Nanoseconds work_at_receive = 0;
        /// What the counts of the opposite kind were at its last send and receive.
        Count receives_at_send = -1;
        Count sends_at_receive = -1;
    };

    struct Request {
        /// 0 in a free slot.
        std::uint32_t number = 0;
        /// Nothing for a receive.
        std::optional<Need> need;
        Count bytes = 0;
        /// Its work is all that the thread had done.
        Starter start;
        Nanoseconds work_at_collective = 0;
    };

    /// What the acts of the current call add up to.
    struct Tally {
        bool is_long = false;
        bool has_received = false;
        Count in_bursts = 0;
        /// At the start of the latest request that it completes; negative if there is none.
        Nanoseconds work_at_request = -1;
    };

    void send(const Call& call, const Act& act);
    void receive(const Call& call, const Act& act);
    void take_part(const Call& call, const Act& act);
    void complete(const Call& call, const Act& act);
    /// The call waits for it, unless it only starts a request.
    void need(const Call& call, const Act& act, const Need& need);
    void add_need(const Need& need);
    void conclude(const Call& call, std::span<const Act> acts);

    Partner& partner(ProcessName name);
    void count_message(const Call& call, Flow& flow, Count bytes);
    void open_request(const Call& call, const Act& act, const std::optional<Need>& need);
    /// Null if this thread did not start it.
    const Request* close_request(std::uint32_t number);

    ProcessName self_;
    int thread_;
    Sequencer& sequencer_;
    ThreadFigures& figures_;

    std::unordered_map<std::uint64_t, Partner> partners_;
    std::array<Partner*, 16> recent_partners_{};
    /// By number, modulo the size.
    std::vector<Request> requests_ = std::vector<Request>(16);
    /// A collective counts as both.
    Count sends_ = 0;
    Count receives_ = 0;
    Nanoseconds work_at_collective_ = 0;
    /// A probe does the waiting for the receive that follows it.
    std::optional<Span> probe_;
    Tally tally_;
    std::vector<Need> needs_;
};

} // namespace tutti::profiler
