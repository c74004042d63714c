#pragma once

#include "mpi/p2p/receive.hpp"

namespace tutti::mpi {

/// A message that a matched probe has taken out of matching. The predefined one is from proc_null.
class Message final : public Object<Message, Kind::message, Handled, ChannelPools<Message>>, public Recycled {
public:
    static constexpr const char* noun = "message";
    static constexpr ErrorClass invalid = ErrorClass::request;

    Message(Communicator* on, std::unique_ptr<engine::UnexpectedMessage> unexpected)
        : on_(on), unexpected_(std::move(unexpected)) {}

    static Message* make_predefined(Index index);

    /// Null for the message from proc_null.
    Communicator* communicator() const { return on_.get(); }

    int channel() const { return on_ ? on_->channel() : 0; }
    Ref<Request> start_receive(const Buffer& buffer);

private:
    Ref<Communicator> on_;
    std::unique_ptr<engine::UnexpectedMessage> unexpected_;
};

/// Looks for a message that a receive from `rank` with `tag` would match. False if there is none yet.
bool probe(Communicator& on, int rank, int tag, Blocking blocking, Status& status);
/// The same, and takes the message. Null if there is none yet.
Ref<Message> matched_probe(Communicator& on, int rank, int tag, Blocking blocking, Status& status);

} // namespace tutti::mpi
