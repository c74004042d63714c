#include "mpi/p2p/send_buffer.hpp"

#include "base/immortal.hpp"
#include "engine/progress/wait.hpp"

namespace tutti::mpi {

SendBuffer::~SendBuffer() {
    for (Message* message = under_way_.front(); message; message = Messages::next(*message))
        message->buffer = nullptr;
}

SendBuffer& SendBuffer::of_process() {
    static constinit Immortal<SendBuffer> buffer;
    return *buffer;
}

void SendBuffer::attach(const Room& room) {
    if (room_)
        fail(ErrorClass::buffer, "a buffer is already attached; detach it first");
    room_ = room;
}

SendBuffer::Room SendBuffer::detach() {
    engine::run(flush());
    return std::exchange(room_, std::nullopt).value_or(Room{});
}

void SendBuffer::send(engine::MatchQueues& to, int tag, const engine::Payload& payload, std::uint16_t digest) {
    if (!room_)
        fail(ErrorClass::buffer, "no buffer is attached; attach one with MPI_Buffer_attach");
    const auto fits = [&] { return room_->is_automatic || payload.size() <= room_->bytes - used_; };
    while (!fits() && engine::progress()) {
    }
    if (!fits())
        fail(ErrorClass::buffer, "the message has {} bytes, but only {} of the attached buffer's {} are free",
             payload.size(), room_->bytes - used_, room_->bytes);
    if (engine::try_send_at_once(to, tag, payload, digest))
        return;

    auto data = std::make_unique_for_overwrite<std::byte[]>(payload.size());
    payload.read(0, std::span(data.get(), payload.size()));
    auto* message = new Message;
    message->buffer = this;
    message->number = ++sent_;
    message->bytes = payload.size();
    message->data = std::move(data);
    used_ += message->bytes;
    under_way_.push_back(*message);
    message->send.observe(*message);
    message->send.start(to, tag, {message->data.get(), message->bytes}, engine::SendMode::standard, digest);
    message->send.overlap();
}

engine::Task SendBuffer::flush() {
    if (has_sent(sent_))
        co_return;
    Flush flush;
    flush.last = sent_;
    flush.begin();
    flushes_.push_back(flush);
    co_await flush;
}

void SendBuffer::Message::run() {
    if (buffer) {
        buffer->used_ -= bytes;
        buffer->under_way_.erase(*this);
        for (Flush* flush = nullptr; (flush = buffer->flushes_.front()) && buffer->has_sent(flush->last);) {
            buffer->flushes_.erase(*flush);
            flush->finish();
        }
    }
    delete this;
}

} // namespace tutti::mpi
