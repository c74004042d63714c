#include "engine/protocol/prefetch.hpp"

#include "engine/channel.hpp"

namespace tutti::engine {

void Prefetch::start(UnexpectedMessage& unexpected) {
    const Notice rts{unexpected.envelope.bytes, unexpected.send_token, 0, unexpected.address};
    unexpected.make_room();
    if (unexpected.from.is_lost())
        return;
    auto* prefetch = unexpected.prefetch =
        new Prefetch(unexpected, unexpected.from.channel().flow_control().prefetches);
    ++prefetch->under_way_;
    prefetch->transfer_.observe(*prefetch);
    prefetch->transfer_.start(unexpected.from, rts, {prefetch->data_.data(), rts.bytes});
}

void Prefetch::finished() {
    if (unexpected_) {
        unexpected_->prefetch = nullptr;
        if (!transfer_.is_cancelled())
            unexpected_->append(data_);
    } else if (receive_ && transfer_.is_cancelled()) {
        receive_->lose(transfer_.envelope().source);
    } else if (receive_) {
        receive_->finish_with(data_);
    }
    --under_way_;
    delete this;
}

} // namespace tutti::engine
