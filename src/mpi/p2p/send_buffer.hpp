#pragma once

#include "engine/progress/task.hpp"
#include "engine/protocol/send.hpp"

#include <optional>

namespace tutti::mpi {

/// The room that a program has attached, to a communicator, a session or the process, for buffered sends.
/// Copies are made on the heap and only counted against that room, so a full buffer is never one that is fragmented.
class SendBuffer {
public:
    struct Room {
        void* address = nullptr;
        Count bytes = 0;
        bool is_automatic = false;
    };

    constexpr SendBuffer() = default;
    SendBuffer(const SendBuffer&) = delete;
    SendBuffer& operator=(const SendBuffer&) = delete;
    /// Messages that are still under way go on.
    ~SendBuffer();

    static SendBuffer& of_process();

    bool is_attached() const { return room_.has_value(); }
    void attach(const Room& room);
    /// Waits for the messages in it. Gives an empty room if none was attached.
    Room detach();

    void send(engine::MatchQueues& to, int tag, const engine::Payload& payload, std::uint16_t digest);
    /// Ends when the messages that are in it now have left. The buffer must outlive the task.
    engine::Task flush();

private:
    struct Message final : engine::Observer, engine::DeferredTask {
        /// The buffer may serve other channels too.
        void finished() override { schedule(*this); }
        void run() override;

        SendBuffer* buffer = nullptr;
        std::uint64_t number = 0;
        Count bytes = 0;
        std::unique_ptr<std::byte[]> data;
        engine::Send send;
        ListLink<Message> in_buffer;
    };
    using Messages = IntrusiveList<Message, &Message::in_buffer>;
    struct Flush : engine::Activity {
        std::uint64_t last = 0;
        ListLink<Flush> link;
    };

    bool has_sent(std::uint64_t last) const { return under_way_.empty() || under_way_.front()->number > last; }

    std::optional<Room> room_;
    Count used_ = 0;
    std::uint64_t sent_ = 0;
    Messages under_way_;
    /// Oldest first.
    IntrusiveList<Flush, &Flush::link> flushes_;
};

} // namespace tutti::mpi
