#pragma once

#include "base/wire.hpp"
#include "runtime/pmi/client.hpp"

namespace tutti::runtime::foreign {

/// Passes records of any length between ranks, through a launcher that takes only short words.
class Exchange {
public:
    explicit Exchange(Client& launcher) : launcher_(launcher) {}

    void post(std::string_view topic, const auto& record) { post_bytes(topic, wire::encode(record)); }
    /// Waits until every rank has come here. All that they posted before can then be read.
    void meet();
    template <typename Record>
    Record read(int rank, std::string_view topic) {
        return wire::decode<Record>(read_bytes(rank, topic));
    }

private:
    void post_bytes(std::string_view topic, std::string_view bytes);
    std::string read_bytes(int rank, std::string_view topic);

    Client& launcher_;
};

} // namespace tutti::runtime::foreign
