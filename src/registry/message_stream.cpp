#include "registry/message_stream.hpp"

#include "base/wire.hpp"
#include "os/net/local_socket.hpp"

namespace tutti::registry {
namespace {

constexpr std::size_t header_size = sizeof(Verb) + sizeof(std::uint64_t) + sizeof(std::uint32_t);

void check_size(Count bytes) {
    if (bytes > largest_message)
        fail(ErrorClass::quota, "a message of {} bytes is past the registry's limit of {}", bytes, largest_message);
}

/// Drops the used front of a buffer once that is half of it, so that each byte is moved once on average.
void compact(std::string& buffer, std::size_t& used) {
    if (used > 0 && used >= buffer.size() / 2)
        buffer.substr(std::exchange(used, 0)).swap(buffer);
}

} // namespace

void MessageStream::queue(const Message& message) {
    check_size(std::ssize(message.body));
    outgoing_ += wire::encode(message);
}

void MessageStream::flush() {
    while (backlog() > 0) {
        const long count = os::send_some(socket_, std::string_view(outgoing_).substr(sent_), to_pass_);
        if (count == 0)
            break;
        // What a peer that has gone would have got is dropped; fill() finds that it has gone.
        sent_ += static_cast<std::size_t>(count > 0 ? count : backlog());
        to_pass_ = {};
    }
    compact(outgoing_, sent_);
}

void MessageStream::fill() {
    for (Count total = 0; is_open_ && total < mib;) {
        const long count = os::receive_some(socket_, incoming_, passed_);
        if (count == 0)
            return;
        is_open_ = count > 0;
        total += count;
    }
}

std::optional<Message> MessageStream::take() {
    const std::string_view unread = this->unread();
    if (unread.size() < header_size)
        return {};
    Message message;
    std::uint32_t size = 0;
    wire::Reader(unread).get_all(message.verb, message.ticket, size);
    check_size(size);
    if (unread.size() < header_size + size)
        return {};
    message.body = unread.substr(header_size, size);
    taken_ += header_size + size;
    compact(incoming_, taken_);
    return message;
}

Message refusal_of(std::uint64_t ticket, const Error& error) {
    return {Verb::refusal, ticket, wire::encode(Refusal{error.error_class(), error.what()})};
}

} // namespace tutti::registry
