#include "runtime/pmi/exchange.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "os/system.hpp"

#include <cstdio>

namespace tutti::runtime::foreign {
namespace {

/// Twice as many hexadecimal digits fit the 256 characters that every launcher allows a value.
constexpr std::size_t piece_bytes = 120;
constexpr char more_follows = '+';
constexpr char last_piece = '-';

std::string key_of(std::string_view topic, int piece) {
    return fmt::format("tutti-{}-{}", topic, piece);
}

} // namespace

void Exchange::post_bytes(std::string_view topic, std::string_view bytes) {
    for (int piece = 0; piece == 0 || !bytes.empty(); ++piece) {
        std::string word(1, bytes.size() > piece_bytes ? more_follows : last_piece);
        for (const char byte : bytes.substr(0, piece_bytes))
            word += fmt::format("{:02x}", static_cast<unsigned char>(byte));
        launcher_.put(key_of(topic, piece), word);
        bytes.remove_prefix(std::min(bytes.size(), piece_bytes));
    }
}

std::string Exchange::read_bytes(int rank, std::string_view topic) {
    std::string bytes;
    for (int piece = 0;; ++piece) {
        const std::string word = launcher_.get(rank, key_of(topic, piece));
        bool is_sound = word.size() % 2 == 1 && (word[0] == more_follows || word[0] == last_piece);
        for (std::size_t at = 1; is_sound && at < word.size(); at += 2) {
            const auto byte = parse_integer<unsigned char>(std::string_view(word).substr(at, 2), 16);
            is_sound = byte.has_value();
            bytes += static_cast<char>(byte.value_or(0));
        }
        if (!is_sound)
            fail(ErrorClass::other, "the launcher has garbled the '{}' of rank {}", topic, rank);
        if (word[0] == last_piece)
            return bytes;
    }
}

void Exchange::meet() {
    launcher_.enter_fence();
    if (launcher_.leave_fence(os::Clock::now() + std::chrono::seconds(settings().link_timeout)))
        return;
    // Two speak for all, since one may be the rank that is missing.
    if (const Client::Identity identity = launcher_.identity();
        identity.rank == 0 || identity.rank == identity.size - 1)
        std::fputs(fmt::format("tutti: rank {} on {}: still waiting, after {} s, for all {} ranks to call MPI_Init\n",
                               identity.rank, os::host_name(), settings().link_timeout, identity.size)
                       .c_str(),
                   stderr);
    while (!launcher_.leave_fence(os::never)) {
    }
}

} // namespace tutti::runtime::foreign
