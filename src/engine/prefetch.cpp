#include "engine/prefetch.hpp"

namespace tutti::engine {

void Prefetch::start(Arrival& arrival) {
    const Notice announcement{arrival.envelope.bytes, arrival.send_token};
    arrival.make_room();
    if (arrival.from.is_lost())
        return;
    auto* prefetch = arrival.prefetch = new Prefetch(arrival);
    ++under_way;
    prefetch->transfer_.observe(*prefetch);
    prefetch->transfer_.start(arrival.from, announcement, {prefetch->data_.data(), announcement.bytes});
}

void Prefetch::finished() {
    if (arrival_) {
        arrival_->prefetch = nullptr;
        if (!transfer_.is_cancelled())
            arrival_->append(data_);
    } else if (receive_ && transfer_.is_cancelled()) {
        receive_->lose(transfer_.envelope().source);
    } else if (receive_) {
        receive_->finish_with(data_);
    }
    --under_way;
    delete this;
}

} // namespace tutti::engine
