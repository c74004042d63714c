#include "transport/tcp/frame_reader.hpp"

#include <algorithm>

namespace tutti::transport::tcp {

void FrameReader::fill_gap(std::size_t bytes, Recipient& recipient) {
    filled_ += bytes;
    if (filled_ < payload_.size())
        return;
    filled_ = 0;
    recipient.deliver(from_, {frame_.header(), std::exchange(payload_, {})});
    spare_.reset();
}

void FrameReader::consume(std::span<const std::byte> bytes, Recipient& recipient) {
    while (!bytes.empty()) {
        if (gap().empty()) {
            bytes = consume_frame(bytes, recipient);
        } else {
            const std::size_t taken = std::min(bytes.size(), gap().size());
            std::memcpy(gap().data(), bytes.data(), taken);
            fill_gap(taken, recipient);
            bytes = bytes.subspan(taken);
        }
    }
}

std::span<const std::byte> FrameReader::consume_frame(std::span<const std::byte> bytes, Recipient& recipient) {
    const std::size_t taken = std::min(bytes.size(), sizeof frame_ - frame_bytes_);
    std::memcpy(reinterpret_cast<std::byte*>(&frame_) + frame_bytes_, bytes.data(), taken);
    bytes = bytes.subspan(taken);
    frame_bytes_ = (frame_bytes_ + taken) % sizeof frame_;
    if (frame_bytes_ > 0)
        return bytes;

    if (frame_.length > largest_loan)
        fail(ErrorClass::intern, "rank {} sent a packet of {} bytes, and none is that long", from_.rank, frame_.length);
    if (frame_.length <= bytes.size()) {
        recipient.deliver(from_, {frame_.header(), bytes.first(frame_.length)});
        return bytes.subspan(frame_.length);
    }
    std::byte* place = recipient.landing_place(frame_.header(), frame_.length);
    if (!place) {
        spare_ = std::make_unique_for_overwrite<std::byte[]>(frame_.length);
        place = spare_.get();
    }
    payload_ = {place, frame_.length};
    return bytes;
}

} // namespace tutti::transport::tcp
