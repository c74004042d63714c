#include "mpi/comm/derive.hpp"

#include "base/text_hash.hpp"
#include "coll/blocking.hpp"
#include "mpi/comm/group_algebra.hpp"
#include "mpi/comm/setup_context.hpp"
#include "mpi/wait_detail.hpp"

#include <algorithm>

namespace tutti::mpi {
namespace {

struct Choice {
    std::int64_t colour;
    int key;
    int rank;
};

/// The members of one group that chose the colour, by key and then by rank. Null if there are none.
Members chosen(const Members& group, std::span<Choice> choices, std::int64_t colour) {
    const auto end =
        std::remove_if(choices.begin(), choices.end(), [&](const Choice& each) { return each.colour != colour; });
    const auto precedes = [](const Choice& one, const Choice& other) {
        return std::tie(one.key, one.rank) < std::tie(other.key, other.rank);
    };
    if (end == choices.begin())
        return nullptr;
    if (end == choices.end() && std::is_sorted(choices.begin(), end, precedes))
        return group;
    std::sort(choices.begin(), end, precedes);
    std::vector<ProcessName> names(end - choices.begin());
    std::transform(choices.begin(), end, names.begin(), [&](const Choice& each) { return (*group)[each.rank]; });
    return make_ref<ProcessSet>(std::move(names));
}

void require_subset(const Communicator& parent, const ProcessSet& subset) {
    if (const int strangers = subset.size() - count_common(subset, *parent.local()); strangers > 0)
        fail(ErrorClass::group, "group holds {} processes that are not in the communicator's own group", strangers);
}

/// The first member makes an id and tells the others.
engine::ContextId agree_on_id(const ProcessSet& members, std::uint64_t occasion, const Communicator* parent) {
    engine::ContextId id = members.own_rank() == 0 ? engine::fresh_context_id() : 0;
    SetupContext(mix(occasion, members.hash()), parent).broadcast(members, 0, {&id, sizeof id});
    return id;
}

} // namespace

Ref<Communicator> make_child(const Communicator& parent, Members local, Members remote, engine::ContextId id,
                             engine::Channel& channel) {
    auto child = make_ref<Communicator>(std::move(local), std::move(remote), id, parent.session(), channel);
    child->inherit_errhandler(parent);
    return child;
}

void wait_for_members(Communicator& of) {
    const engine::Awaiting awaiting([&] { return wait_detail_of(of); });
    try {
        coll::barrier(of.whole_group());
    } catch (const Error&) {
        // A member that has left may die or revoke at once, and the result does not depend on it.
        if (!of.whole_group().context().is_revoked())
            throw;
    }
}

Ref<Communicator> clone(Communicator& parent, Blocking blocking) {
    parent.require_intact();
    if (blocking == Blocking::yes)
        wait_for_members(parent);
    const engine::ContextId id = parent.next_derived_id();
    const bool have_all_started = blocking == Blocking::yes || parent.channel() != 0;
    return make_child(parent, parent.local(), parent.is_inter() ? parent.remote() : nullptr, id,
                      have_all_started ? parent.channel_for_child(*parent.local()) : engine::main_channel());
}

Ref<Communicator> duplicate(Communicator& parent, Blocking blocking) {
    Ref<Communicator> copy = clone(parent, blocking);
    copy->set_topology(parent.topology());
    try {
        parent.attributes().copy_to(copy->attributes(), parent.index());
    } catch (const Error&) {
        // What has been copied so far is the program's to release, and its callbacks need a handle.
        copy->make_handle();
        copy->free();
        throw;
    }
    return copy;
}

Ref<Communicator> split_by_colour(Communicator& parent, std::int64_t colour, int key) {
    const engine::ContextId id = mix(parent.next_derived_id(), colour);
    const engine::Awaiting awaiting([&] { return wait_detail_of(parent); });
    std::vector<Choice> all = coll::allgather_value(parent.whole_group(), Choice{colour, key, parent.rank()});
    if (colour == no_colour)
        return nullptr;
    const auto part = [&](const Members& group) {
        return chosen(group, std::span(all).subspan(parent.start_in_whole(*group), group->size()), colour);
    };
    Members remote = parent.is_inter() ? part(parent.remote()) : nullptr;
    if (parent.is_inter() && !remote)
        return nullptr;
    const Members local = part(parent.local());
    return make_child(parent, local, std::move(remote), id, parent.channel_for_child(*local));
}

Ref<Communicator> make_subset(Communicator& parent, const Members& subset) {
    parent.require_intact();
    const engine::ContextId id = mix(parent.next_derived_id(), subset->hash());
    wait_for_members(parent);
    if (subset->own_rank() == ProcessSet::absent)
        return nullptr;
    return make_child(parent, subset, nullptr, id, parent.channel_for_child(*subset));
}

Ref<Communicator> create(Communicator& parent, const Members& subset) {
    require_subset(parent, *subset);
    if (!parent.is_inter())
        return make_subset(parent, subset);
    return split_by_colour(parent, subset->own_rank() == ProcessSet::absent ? no_colour : 0, subset->own_rank());
}

Ref<Communicator> create_among(Communicator& parent, const Members& subset, int tag) {
    parent.require_intra();
    require_subset(parent, *subset);
    if (subset->own_rank() == ProcessSet::absent)
        return nullptr;
    Ref<Communicator> child = make_child(
        parent, subset, nullptr, agree_on_id(*subset, mix(parent.id_for(SideContext::create_group), tag), &parent));
    wait_for_members(*child);
    return child;
}

Ref<Communicator> create_from_group(const Group& group, std::string_view tag) {
    const Members& members = group.members();
    if (members->own_rank() == ProcessSet::absent)
        return nullptr;
    auto made =
        make_ref<Communicator>(members, nullptr, agree_on_id(*members, hash_tag(tag), nullptr), group.session());
    wait_for_members(*made);
    return made;
}

std::uint64_t hash_tag(std::string_view tag) {
    return mix_text(tag.size(), tag);
}

} // namespace tutti::mpi
