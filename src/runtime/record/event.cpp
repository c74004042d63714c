#include "runtime/record/event.hpp"

#include "base/error.hpp"

#include <climits>

namespace tutti::runtime {
namespace {

/// LEB128.
void put_varint(std::string& bytes, std::uint64_t number) {
    for (; number >= 128; number >>= 7)
        bytes += static_cast<char>(number | 128);
    bytes += static_cast<char>(number);
}

template <typename... Numbers>
void put_event(std::string& bytes, EventKind kind, Numbers... numbers) {
    put_varint(bytes, static_cast<std::uint64_t>(kind));
    (put_varint(bytes, static_cast<std::uint64_t>(numbers)), ...);
}

void put_text(std::string& bytes, std::string_view text) {
    put_varint(bytes, text.size());
    bytes += text;
}

class EventReader {
public:
    struct CutShort : std::exception {};

    explicit EventReader(std::string_view bytes) : rest_(bytes) {}

    bool is_at_end() const { return rest_.empty(); }

    void read_into(RankRecord& record) {
        const std::uint64_t kind = number();
        record.is_whole = false;
        switch (kind <= UINT8_MAX ? static_cast<EventKind>(kind) : EventKind{UINT8_MAX}) {
        case EventKind::site: {
            const std::uint64_t address = number();
            return record.sites.push_back({text(), {text(), address}});
        }
        case EventKind::misses:
            misses_ += number();
            return;
        case EventKind::outcome:
            return record.choices.push_back({std::exchange(misses_, 0), known_site(record), places()});
        case EventKind::match:
            return record.matches.push_back(
                {number(), known_site(record), small(), small(), small() - 1, number(), number()});
        case EventKind::cancellation:
            return record.cancellations.push_back(number());
        case EventKind::finalize:
            record.is_whole = true;
            return record.choices.push_back({std::exchange(misses_, 0)});
        }
        fail(ErrorClass::bad_file, "it has an event of the unknown kind {}", kind);
    }

private:
    std::string_view take(std::uint64_t count) {
        if (count > rest_.size())
            throw CutShort();
        return std::exchange(rest_, rest_.substr(count)).substr(0, count);
    }

    std::uint64_t number() {
        std::uint64_t value = 0;
        for (int shift = 0; shift < 64; shift += 7) {
            const auto byte = static_cast<std::uint8_t>(take(1)[0]);
            value |= std::uint64_t{byte & 127U} << shift;
            if (byte < 128)
                return value;
        }
        fail(ErrorClass::bad_file, "it has a number of more than 64 bits");
    }

    int small() {
        const std::uint64_t value = number();
        if (value > INT_MAX)
            fail(ErrorClass::bad_file, "it has a rank, tag or index of {}", value);
        return static_cast<int>(value);
    }

    std::uint64_t known_site(const RankRecord& record) {
        const std::uint64_t site = number();
        if (site == 0 || site >= record.sites.size())
            fail(ErrorClass::bad_file, "it names call {}, which it has not described", site);
        return site;
    }

    std::string text() { return std::string(take(number())); }

    std::vector<int> places() {
        std::vector<int> all;
        for (std::uint64_t left = number(); left > 0; --left)
            all.push_back(small());
        return all;
    }

    std::string_view rest_;
    std::uint64_t misses_ = 0;
};

} // namespace

void put_site(std::string& bytes, const CallSite& site) {
    put_event(bytes, EventKind::site, site.site.address);
    put_text(bytes, site.call);
    put_text(bytes, site.site.file);
}

void put_misses(std::string& bytes, std::uint64_t misses) {
    put_event(bytes, EventKind::misses, misses);
}

void put_outcome(std::string& bytes, std::uint64_t site, std::span<const int> outcome) {
    put_event(bytes, EventKind::outcome, site, outcome.size());
    for (const int place : outcome)
        put_varint(bytes, static_cast<std::uint64_t>(place));
}

void put_match(std::string& bytes, const Match& match) {
    put_event(bytes, EventKind::match, match.transfer, match.site, match.source, match.tag, match.sender + 1,
              match.send_site, match.round);
}

void put_cancellation(std::string& bytes, std::uint64_t transfer) {
    put_event(bytes, EventKind::cancellation, transfer);
}

void put_finalize(std::string& bytes) {
    put_event(bytes, EventKind::finalize);
}

RankRecord RankRecord::decode(std::string_view bytes) {
    RankRecord record;
    try {
        for (EventReader reader(bytes); !reader.is_at_end();)
            reader.read_into(record);
    } catch (const EventReader::CutShort&) {
        record.is_whole = false;
    }
    return record;
}

} // namespace tutti::runtime
