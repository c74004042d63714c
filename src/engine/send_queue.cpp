#include "engine/send_queue.hpp"

#include "engine/channel.hpp"

namespace tutti::engine {

void SendQueue::send_in_order(Outgoing& item) {
    if (!peer_.is_lost() && in_order_.empty() && item.try_flush(peer_))
        item.flushed();
    else
        enqueue(in_order_, item);
}

void SendQueue::enqueue(Items& items, Outgoing& item) {
    if (peer_.is_lost()) [[unlikely]]
        return item.dropped();
    items.push_back(item);
    if (!std::exchange(is_in_backlog_, true))
        peer_.channel().add_backlog(*this);
}

bool SendQueue::flush(Items& items) {
    while (Outgoing* item = items.front()) {
        if (!item->try_flush(peer_))
            return false;
        items.erase(*item);
        item->flushed();
    }
    return true;
}

bool SendQueue::flush() {
    // An item that leaves may add another.
    is_in_backlog_ = !flush(in_order_) || !flush(background_) || !in_order_.empty();
    return !is_in_backlog_;
}

void SendQueue::drop_all() {
    for (Items* items : {&in_order_, &background_}) {
        while (Outgoing* item = items->front()) {
            items->erase(*item);
            item->dropped();
        }
    }
}

} // namespace tutti::engine
