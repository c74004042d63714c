#include "fault/ulfm/agreement.hpp"

#include "base/wire.hpp"
#include "fault/monitor.hpp"

#include <algorithm>

namespace tutti::fault {
namespace {

using engine::dead_processes, engine::Header, engine::is_lost, engine::Packet, engine::PacketKind, engine::Peer;
using Ranks = std::vector<std::int32_t>;

Agreement::Table& table() {
    return Monitor::current().agreements;
}

Ranks lost_ranks(const ProcessSet& members) {
    Ranks ranks = ranks_among(dead_processes(), members);
    std::ranges::sort(ranks);
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    return ranks;
}

Ranks either(const Ranks& some, const Ranks& others) {
    Ranks all;
    std::ranges::set_union(some, others, std::back_inserter(all));
    return all;
}

void combine(Ballot& tally, const Ballot& vote) {
    tally.flags &= vote.flags;
    tally.lost = either(tally.lost, vote.lost);
    std::erase_if(tally.acknowledged, [&](int rank) { return !std::ranges::binary_search(vote.acknowledged, rank); });
}

bool are_sound(const Ranks& ranks, int size) {
    return std::ranges::is_sorted(ranks) && (ranks.empty() || (ranks.front() >= 0 && ranks.back() < size));
}

} // namespace

/// One packet of an agreement. It destroys itself once it has left.
class Agreement::ControlMessage final : public engine::Outgoing {
public:
    static void post(Peer& to, ContextId id, Step step, const Ballot& ballot = {}, int* unsent = nullptr) {
        std::string text = wire::encode(ballot);
        if (constexpr std::size_t most = transport::shm::Writer::max_payload; text.size() > most)
            fail(ErrorClass::no_mem, "{} members are lost, but an agreement can name only {}", ballot.lost.size(),
                 most / (2 * sizeof(std::int32_t)) - 2);
        const Header header{id, static_cast<std::int32_t>(step), 0, PacketKind::agreement};
        to.queue().send_in_order(*new ControlMessage(header, std::move(text), unsent));
    }

    bool try_flush(Peer& peer) override {
        return peer.try_send(header_, {text_.data(), std::ssize(text_)}, 0, std::ssize(text_));
    }
    void flushed() override {
        if (unsent_)
            --*unsent_;
        delete this;
    }

private:
    ControlMessage(Header header, std::string text, int* unsent)
        : header_(header), text_(std::move(text)), unsent_(unsent) {
        if (unsent_)
            ++*unsent_;
    }

    Header header_;
    std::string text_;
    int* unsent_;
};

void Agreement::start(Ref<const ProcessSet> members, ContextId id, Ballot own) {
    members_ = std::move(members);
    id_ = id;
    own.lost = lost_ranks(*members_);
    own_ = tally_ = std::move(own);
    voted_.assign(members_->size(), false);
    begin();
    table().undecided.emplace(id, this);
    while (auto early = table().early_votes.extract(id))
        take(members_->rank_of(early.mapped().from), Step::vote, std::move(early.mapped().ballot));
    advance();
}

void Agreement::on_packet(Peer& from, const Packet& packet) {
    const ContextId id = packet.header.context;
    const auto step = static_cast<Step>(packet.header.tag);
    auto ballot = wire::decode<Ballot>({reinterpret_cast<const char*>(packet.payload.data()), packet.payload.size()});
    if (const auto found = table().undecided.find(id); found != table().undecided.end()) {
        Agreement& agreement = *found->second;
        agreement.take(agreement.members_->rank_of(from.name()), step, std::move(ballot));
        if (step == Step::commit)
            agreement.commit();
        else
            agreement.advance();
    } else if (step == Step::vote) {
        table().early_votes.emplace(id, Table::EarlyVote{from.name(), std::move(ballot)});
    } else if (step == Step::vote_with_proposal || step == Step::propose) {
        ControlMessage::post(from, id, Step::commit);
    }
}

void Agreement::take_failures() {
    for (auto next = table().undecided.begin(); next != table().undecided.end();)
        (next++)->second->advance();
}

void Agreement::send(int rank, Step step, const Ballot& ballot) {
    ControlMessage::post(engine::main_channel().peer((*members_)[rank]), id_, step, ballot, &unsent_messages_);
}

void Agreement::send_to_all(Step step, const Ballot& ballot) {
    for (int rank = members_->own_rank() + 1; rank < members_->size(); ++rank)
        send(rank, step, ballot);
}

void Agreement::take(int rank, Step step, Ballot ballot) {
    const int size = members_->size();
    if (rank == ProcessSet::absent || !are_sound(ballot.lost, size) || !are_sound(ballot.acknowledged, size))
        fail(ErrorClass::intern, "a packet of an agreement is garbled");
    if (step == Step::vote || step == Step::vote_with_proposal) {
        // Its sender may know sooner than this process that it is to be the chair.
        voted_[rank] = true;
        combine(tally_, ballot);
    } else if (step == Step::propose && rank > proposer_) {
        proposer_ = rank;
        proposal_ = std::move(ballot);
        send(rank, Step::accept);
    } else if (step == Step::accept && !accepted_.empty()) {
        accepted_[rank] = true;
    }
}

void Agreement::advance() {
    const int own_rank = members_->own_rank();
    int chair = std::max(chair_, 0);
    while (chair != own_rank && is_lost((*members_)[chair]))
        ++chair;
    if (std::exchange(chair_, chair) != chair && chair != own_rank)
        send(chair, proposer_ == nobody ? Step::vote : Step::vote_with_proposal, own_);
    if (chair != own_rank)
        return;
    if (proposer_ == nobody ? have_all_answered(voted_) : proposer_ != own_rank)
        propose();
    if (proposer_ == own_rank && have_all_answered(accepted_))
        commit();
}

bool Agreement::have_all_answered(const std::vector<bool>& answered) {
    cursor_ = std::max(cursor_, members_->own_rank() + 1);
    while (cursor_ < members_->size() && (answered[cursor_] || is_lost((*members_)[cursor_])))
        ++cursor_;
    return cursor_ == members_->size();
}

void Agreement::propose() {
    if (proposer_ == nobody) {
        proposal_ = tally_;
        proposal_.lost = either(tally_.lost, lost_ranks(*members_));
    }
    proposer_ = members_->own_rank();
    accepted_.assign(members_->size(), false);
    cursor_ = 0;
    send_to_all(Step::propose, proposal_);
}

void Agreement::commit() {
    if (proposer_ == members_->own_rank()) {
        send_to_all(Step::commit);
    } else {
        // Those that have taken this process for the chair wait for nobody else.
        for (int rank = 0; rank < members_->size(); ++rank)
            if (voted_[rank])
                send(rank, Step::commit);
    }
    table().undecided.erase(id_);
    schedule_when_ready(*this);
}

bool Agreement::is_ready() {
    return unsent_messages_ == 0 &&
           std::ranges::all_of(proposal_.lost, [this](int rank) { return is_lost((*members_)[rank]); });
}

bool may_outlive_each_other(const ProcessSet& members) {
    // Another job may have been started with other flags.
    return engine::survives_failures() || !members.other_jobs().empty();
}

} // namespace tutti::fault
