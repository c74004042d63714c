#pragma once

#include "c/handles.hpp"
#include "mpi/p2p/probe.hpp"
#include "mpi/window/window.hpp"

// Which channels a call needs: see engine::Call. A bad handle needs all, as its error does.
namespace tutti::c {

/// For a call that only reads what all channels share.
struct AnyChannel {
    engine::ChannelSet operator()() const {
        return engine::only_channel(std::countr_zero(engine::this_thread.inside.load(std::memory_order_relaxed)));
    }
};

struct ChannelOfCommunicator {
    engine::ChannelSet operator()() const {
        const auto* on = mpi::Communicator::find(abi::index_of<Kind::comm>(handle));
        return on ? engine::only_channel(on->channel()) : engine::every_channel;
    }

    MPI_Comm handle;
};

struct ChannelOfWindow {
    engine::ChannelSet operator()() const {
        const auto* window = mpi::Window::find(abi::index_of<Kind::win>(handle));
        return window ? engine::only_channel(window->channel()) : engine::every_channel;
    }

    MPI_Win handle;
};

struct ChannelOfMessage {
    engine::ChannelSet operator()() const {
        const Index index = handle ? abi::index_of<Kind::message>(*handle) : mpi::null_index;
        return engine::only_channel(mpi::ChannelPools<mpi::Message>::channel_of(index));
    }

    const MPI_Message* handle;
};

struct ChannelsOfRequests {
    engine::ChannelSet operator()() const {
        engine::ChannelSet needed = 0;
        for (int place = 0; handles && place < count; ++place) {
            const Index index = abi::index_of<Kind::request>(handles[place]);
            if (index == mpi::null_index)
                continue;
            const engine::ChannelSet own = engine::only_channel(mpi::ChannelPools<mpi::Request>::channel_of(index));
            needed |= own;
            if (!engine::holds(own))
                continue;
            if (const mpi::Request* request = mpi::Request::find(index); !request || !request->keeps_to_channel())
                return engine::every_channel;
        }
        return needed ? needed : AnyChannel{}();
    }

    int count;
    const MPI_Request* handles;
};

} // namespace tutti::c
