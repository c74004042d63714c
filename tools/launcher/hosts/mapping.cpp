#include "launcher/hosts/mapping.hpp"

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "runtime/job_control_block.hpp"

#include <algorithm>
#include <list>

namespace tutti::launcher {
namespace {

/// What the job has put on a host, through any list.
struct Load {
    int ranks = 0;
    /// Its place among the map's hosts, once it has a rank.
    int index = 0;
};
using Loads = std::map<std::string, Load>;

/// Deals out one list's slots, round after round.
class Dealer {
public:
    struct Candidate {
        const Host* host;
        Load* load;
        int slots;
        int limit;
    };

    Dealer(const HostList& list, const Mapping& mapping, Loads& loads) : order_(mapping.order) {
        for (const Host& host : list.hosts()) {
            const int slots = mapping.ranks_per_host > 0 ? mapping.ranks_per_host : host.slots;
            const int limit = std::min(host.max_slots, mapping.may_oversubscribe ? Host::unlimited : slots);
            open_.push_back({&host, &loads[lower_case(host.name)], slots, limit});
        }
        if (order_ == Mapping::Order::sequence) {
            const std::vector<Candidate> hosts = std::exchange(open_, {});
            for (const std::size_t index : list.mentions())
                open_.push_back(hosts[index]);
        }
    }

    Count free_slots() {
        if (order_ == Mapping::Order::sequence)
            return std::ssize(open_);
        if (is_full_)
            return 0;
        Count free = 0;
        for (const Candidate& candidate : open_)
            free += std::max(std::min(candidate.slots, candidate.limit) - candidate.load->ranks, 0);
        is_full_ = free == 0;
        return free;
    }

    /// Where the next rank goes, which the caller adds to the load. Null if every host is at its limit.
    const Candidate* next() {
        while (!open_.empty()) {
            if (waiting_.empty())
                start_round();
            while (!waiting_.empty()) {
                const Candidate candidate = waiting_.front();
                if (!has_room(candidate)) {
                    waiting_.pop_front();
                    continue;
                }
                last_ = candidate;
                if (order_ == Mapping::Order::sequence)
                    waiting_.pop_front();
                else if (order_ == Mapping::Order::node)
                    waiting_.splice(waiting_.end(), waiting_, waiting_.begin());
                return &last_;
            }
        }
        return nullptr;
    }

private:
    void start_round() {
        std::erase_if(open_, [](const Candidate& candidate) { return candidate.load->ranks >= candidate.limit; });
        // Other lists may have filled many rounds of these hosts.
        Count filled = runtime::most_ranks;
        for (const Candidate& candidate : open_)
            filled = std::min<Count>(filled, candidate.load->ranks / candidate.slots);
        round_ = std::max(round_, filled) + 1;
        waiting_.assign(open_.begin(), open_.end());
    }

    bool has_room(const Candidate& candidate) const {
        return candidate.load->ranks < candidate.limit &&
               (order_ == Mapping::Order::sequence || candidate.load->ranks < round_ * candidate.slots);
    }

    Mapping::Order order_;
    Count round_ = 0;
    bool is_full_ = false;
    /// The hosts below their limits, and those of them that may still have room in this round.
    std::vector<Candidate> open_;
    std::list<Candidate> waiting_;
    Candidate last_{};
};

} // namespace

RankMap map_ranks(std::span<const Demand> demands, const Mapping& mapping) {
    RankMap map;
    Loads loads;
    std::map<const HostList*, Dealer> dealers;
    for (const Demand& demand : demands) {
        Dealer& dealer = dealers.try_emplace(demand.hosts, *demand.hosts, mapping, loads).first->second;
        const Count first = std::ssize(map.host_of_rank);
        const Count count = demand.count > 0 ? demand.count : std::max<Count>(dealer.free_slots(), 1);
        if (first + count > runtime::most_ranks)
            fail(ErrorClass::arg, "a job of {} ranks passes the limit of {}", first + count, runtime::most_ranks);
        for (Count rank = first; rank < first + count; ++rank) {
            const Dealer::Candidate* candidate = dealer.next();
            if (!candidate)
                fail(ErrorClass::arg, "no slot is left for rank {} of {}: every host is at {}", rank, first + count,
                     mapping.may_oversubscribe ? "its max_slots" : "its slots, and oversubscription is off");
            if (candidate->load->ranks++ == 0) {
                candidate->load->index = static_cast<int>(map.hosts.size());
                map.hosts.push_back(*candidate->host);
            }
            map.host_of_rank.push_back(candidate->load->index);
        }
        if (mapping.numbers_by_host)
            std::sort(map.host_of_rank.begin() + first, map.host_of_rank.end());
        map.counts.push_back(static_cast<int>(count));
    }
    return map;
}

} // namespace tutti::launcher
