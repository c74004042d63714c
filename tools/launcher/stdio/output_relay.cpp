#include "launcher/stdio/output_relay.hpp"

#include <unistd.h>

namespace tutti::launcher {
namespace {

constexpr Count output_window = 512 * kib;

} // namespace

void OutputRelay::handle(const ControlMessage& message) {
    wire::Reader reader(message.body);
    std::int32_t stream = 0;
    reader.get(stream);
    if (message.topic == Topic::output) {
        std::vector<OutputPiece> pieces;
        reader.get(pieces);
        for (OutputPiece& piece : pieces) {
            flow(stream).owed[message.from] += std::ssize(piece.text);
            output_.relay(stream, std::move(piece));
        }
    } else if (message.topic == Topic::output_credit) {
        Count bytes = 0;
        reader.get(bytes);
        flow(stream).in_flight -= bytes;
    } else {
        output_.sinks().standard(stream).close();
    }
}

void OutputRelay::settle() {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        if (!branch_.is_root())
            send_up(stream);
        repay(stream);
    }
}

void OutputRelay::send_up(int stream) {
    Count& in_flight = flow(stream).in_flight;
    const auto room = static_cast<std::size_t>(std::max<Count>(output_window - in_flight, 0));
    const std::vector<OutputPiece> pieces = output_.sinks().standard(stream).take(room);
    for (const OutputPiece& piece : pieces)
        in_flight += std::ssize(piece.text);
    if (!pieces.empty())
        branch_.send(branch_.shape().parent_of(branch_.self()), Topic::output, 0, stream, pieces);
}

void OutputRelay::repay(int stream) {
    const Sink& sink = output_.sinks().standard(stream);
    if (Output::is_full(sink))
        return;
    for (const auto& [child, bytes] : std::exchange(flow(stream).owed, {}))
        if (sink.is_closed())
            branch_.send(child, Topic::output_closed, 0, stream);
        else
            branch_.send(child, Topic::output_credit, 0, stream, bytes);
}

} // namespace tutti::launcher
