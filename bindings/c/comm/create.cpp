#include "c/comm/communicator.hpp"
#include "c/comm/group.hpp"
#include "c/errors/errhandler.hpp"
#include "c/info.hpp"
#include "mpi/comm/derive.hpp"
#include "mpi/comm/intercommunicator.hpp"
#include "mpi/comm/split_by_resource.hpp"
#include "mpi/request.hpp"

namespace tutti::c {
namespace {

Ref<Communicator> duplicate_with(Communicator& parent, MPI_Info info, mpi::Blocking blocking) {
    return with_hints(info, [&] { return mpi::duplicate(parent, blocking); });
}

Ref<Communicator> split_by_type(Communicator& parent, int type, int key, MPI_Info info) {
    switch (type) {
    case MPI_UNDEFINED:
        return mpi::split_by_colour(parent, mpi::no_colour, key);
    case MPI_COMM_TYPE_SHARED:
        return mpi::split_by_node(parent, key);
    case MPI_COMM_TYPE_HW_GUIDED:
        return mpi::split_by_hardware(parent, key, hints(info));
    case MPI_COMM_TYPE_RESOURCE_GUIDED:
        return mpi::split_by_resource(parent, key, hints(info));
    case MPI_COMM_TYPE_HW_UNGUIDED: {
        Ref<Communicator> part = mpi::split_by_next_level(parent, key);
        if (part && info != MPI_INFO_NULL)
            object<mpi::Info>(info).set(mpi::resource_type_key, *part->hints().get(mpi::resource_type_key));
        return part;
    }
    default:
        fail(ErrorClass::arg, "split_type is {}, which is no type of split", type);
    }
}

/// The whole of a call that makes a communicator with no parent, by `make(tag)`.
template <typename Make>
int from_groups(const char* tag, MPI_Info info, MPI_Errhandler errhandler, MPI_Comm* result, Make make) {
    return guarded_by<Communicator>(errhandler, [&](const Ref<mpi::Errhandler>& handler) {
        give_communicator(result, [&] {
            Ref<Communicator> made = with_hints(
                info, [&] { return make(text_within(tag, MPI_MAX_STRINGTAG_LEN, "stringtag", ErrorClass::arg)); });
            if (made)
                made->set_errhandler(handler);
            return made;
        });
    });
}

} // namespace

int Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* result) {
    return derive_communicator(comm, result,
                               [&](Communicator& parent) { return duplicate_with(parent, info, mpi::Blocking::yes); });
}

int Comm_dup(MPI_Comm comm, MPI_Comm* result) {
    return Comm_dup_with_info(comm, MPI_INFO_NULL, result);
}

// It sends nothing, so it is over at once.
int Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* result, MPI_Request* request) {
    return derive_communicator(comm, result, [&](Communicator& parent) {
        required(request, "request") = MPI_REQUEST_NULL;
        Ref<Communicator> copy = duplicate_with(parent, info, mpi::Blocking::no);
        *request = new_handle(Ref(&mpi::Request::already_done(0)));
        return copy;
    });
}

int Comm_idup(MPI_Comm comm, MPI_Comm* result, MPI_Request* request) {
    return Comm_idup_with_info(comm, MPI_INFO_NULL, result, request);
}

int Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm* result) {
    return derive_communicator(comm, result, [&](Communicator& parent) {
        return mpi::split_by_colour(
            parent, colour == MPI_UNDEFINED ? mpi::no_colour : non_negative(colour, "color", ErrorClass::arg), key);
    });
}

int Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* result) {
    return derive_communicator(comm, result, [&](Communicator& parent) {
        return with_hints(info, [&] { return split_by_type(parent, type, key, info); });
    });
}

int Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm* result) {
    return derive_communicator(
        comm, result, [&](Communicator& parent) { return mpi::create(parent, object<Group>(group).members()); });
}

int Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* result) {
    return derive_communicator(comm, result, [&](Communicator& parent) {
        return mpi::create_among(parent, object<Group>(group).members(), send_tag(tag));
    });
}

int Comm_create_from_group(MPI_Group group, const char* tag, MPI_Info info, MPI_Errhandler errhandler,
                           MPI_Comm* result) {
    return from_groups(tag, info, errhandler, result,
                       [&](std::string_view name) { return mpi::create_from_group(object<Group>(group), name); });
}

int Intercomm_create(MPI_Comm local, int local_leader, MPI_Comm peer, int remote_leader, int tag, MPI_Comm* result) {
    return derive_communicator(local, result, [&](Communicator& parent) {
        return mpi::create_intercommunicator(parent, local_leader, [&] {
            return mpi::bridge_over(object<Communicator>(peer), remote_leader, send_tag(tag));
        });
    });
}

int Intercomm_create_from_groups(MPI_Group local, int local_leader, MPI_Group remote, int remote_leader,
                                 const char* tag, MPI_Info info, MPI_Errhandler errhandler, MPI_Comm* result) {
    return from_groups(tag, info, errhandler, result, [&](std::string_view name) -> Ref<Communicator> {
        if (local == MPI_GROUP_EMPTY || remote == MPI_GROUP_EMPTY)
            return nullptr;
        return mpi::create_intercommunicator(object<Group>(local), local_leader, name, [&] {
            return mpi::bridge_to(object<Group>(remote), remote_leader, name);
        });
    });
}

int Intercomm_merge(MPI_Comm inter, int high, MPI_Comm* result) {
    return derive_communicator(inter, result, [&](Communicator& parent) { return mpi::merge(parent, high != 0); });
}

} // namespace tutti::c
