#pragma once

#include "coll/collective_group.hpp"
#include "vmpi/census.hpp"
#include "vmpi/pairing.hpp"

#include <map>
#include <optional>

namespace tutti::vmpi {

/// An error that all ranks of a collective call have met, in those that leave it to another to tell the user.
class ToldElsewhere : public Error {
public:
    explicit ToldElsewhere(const Error& error) : Error(error) {}
};

/// A job, divided into partitions.
class Partitions {
public:
    /// Collective over the job. `own` is this rank's census.
    explicit Partitions(Census own);

    const std::vector<Partition>& all() const { return all_; }
    int own_id() const { return own_id_; }
    int id_of(int rank) const;
    Ref<const engine::ProcessSet> own_members() const { return members_of({own_id_}); }
    /// Whether partition 1 is a trampoline's.
    bool has_trampoline() const { return has_trampoline_; }

    enum class Use : std::uint8_t { census, job, partition, map, stream, events };
    /// The same on every rank, and different in each division of the job.
    engine::ContextId id_for(Use use, std::uint64_t which = 0) const {
        return mix(mix(id_, static_cast<std::uint64_t>(use)), which);
    }

    int new_tag();
    /// Collective over this partition and the target. Gives this rank's partners, as job ranks. A rank that has nowhere
    /// to put them says so in `has_map`, and so makes the call fail for all. With no mode, the target's holds.
    std::vector<int> map_to(int target, std::optional<MapMode> mode, bool has_map);

private:
    /// Above the tags that every MPI must allow, and so those that a portable program chooses itself.
    static constexpr int first_tag = 32768;
    static constexpr int last_tag = 65535;

    Ref<const engine::ProcessSet> members_of(std::initializer_list<int> ids) const;

    engine::ContextId id_;
    std::vector<Partition> all_;
    int own_id_ = 0;
    bool has_trampoline_ = false;
    int next_tag_ = first_tag;
    /// For each target so far: the larger partition's ranks, and then the smaller's.
    std::map<int, coll::CollectiveGroup> pairs_;
};

} // namespace tutti::vmpi
