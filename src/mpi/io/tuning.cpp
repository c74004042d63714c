#include "mpi/io/tuning.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <array>

namespace tutti::mpi::io {
namespace {

template <typename T>
struct Key {
    std::string_view name;
    T Tuning::*field;
};

constexpr std::array<Key<Count>, 4> numbers{{{"cb_buffer_size", &Tuning::window_bytes},
                                             {"cb_nodes", &Tuning::aggregators},
                                             {"ind_rd_buffer_size", &Tuning::read_sieve_bytes},
                                             {"ind_wr_buffer_size", &Tuning::write_sieve_bytes}}};
constexpr std::array<Key<Choice>, 4> choices{{{"romio_cb_read", &Tuning::collective_read},
                                              {"romio_cb_write", &Tuning::collective_write},
                                              {"romio_ds_read", &Tuning::sieve_read},
                                              {"romio_ds_write", &Tuning::sieve_write}}};
constexpr std::array<std::string_view, 3> choice_names{"automatic", "enable", "disable"};

constexpr Count largest_buffer = 1024 * mib;
constexpr int most_aggregators_by_default = 32;

std::string_view word(const Hints& hints, std::string_view key) {
    const std::vector<std::string_view> words = split(hints.get(key).value_or(""), " ");
    return words.size() == 1 ? words[0] : "";
}

} // namespace

// In the page cache a call costs as much as copying a few KiB, and buffers are best kept within the CPU's cache.
// Elsewhere a call may be a round trip to a server.
Tuning::Tuning(int members, bool is_local, Striping striping)
    : window_bytes(is_local ? mib : 16 * mib),
      aggregators(std::min<Count>(members, std::max<Count>(striping.factor, most_aggregators_by_default))),
      read_sieve_bytes(is_local ? 256 * kib : 4 * mib), write_sieve_bytes(is_local ? 256 * kib : 4 * mib),
      sparse_read(is_local ? 4 * kib : mib), sparse_write(is_local ? 64 * kib : mib), is_local(is_local),
      striping(striping), is_striping_known(striping.unit > 0) {}

void Tuning::apply(const Hints& hints, int members) {
    for (const Key<Count>& key : numbers)
        if (const Count value = parse_integer<Count>(word(hints, key.name)).value_or(0); value > 0)
            this->*key.field = std::min(value, largest_buffer);
    aggregators = std::min<Count>(aggregators, members);
    if (const Count unit = striping_in(hints).unit; unit > 0 && !is_striping_known)
        striping.unit = unit;
    if (striping.unit > 0 && window_bytes > striping.unit)
        window_bytes -= window_bytes % striping.unit;

    if (const std::optional<bool> is_wanted = hints.get_flag("collective_buffering"))
        collective_read = collective_write = *is_wanted ? Choice::automatic : Choice::disable;
    for (const Key<Choice>& key : choices) {
        const auto* name = std::find(choice_names.begin(), choice_names.end(), word(hints, key.name));
        if (name != choice_names.end())
            this->*key.field = static_cast<Choice>(name - choice_names.begin());
    }
    // Elsewhere a mapping is written back in whole pages, or is not kept coherent.
    if (!is_local)
        sieve_write = Choice::disable;
}

Hints Tuning::to_hints() const {
    const bool buffers = collective_read != Choice::disable || collective_write != Choice::disable;
    Hints hints{{"collective_buffering", buffers ? "true" : "false"}};
    for (const Key<Count>& key : numbers)
        hints.set(key.name, std::to_string(this->*key.field));
    for (const Key<Choice>& key : choices)
        hints.set(key.name, choice_names[static_cast<std::size_t>(this->*key.field)]);
    if (striping.unit != 0)
        hints.set("striping_unit", std::to_string(striping.unit));
    if (striping.factor != 0)
        hints.set("striping_factor", std::to_string(striping.factor));
    return hints;
}

Striping striping_in(const Hints& hints) {
    const Count unit = parse_integer<Count>(word(hints, "striping_unit")).value_or(0);
    const Count factor = parse_integer<Count>(word(hints, "striping_factor")).value_or(0);
    return {unit > 0 && unit <= 2 * largest_buffer ? unit : 0, factor >= Striping::all_servers ? factor : 0};
}

std::optional<int> permissions_in(const Hints& hints) {
    const std::optional<int> bits = parse_integer<int>(word(hints, "file_perm"), 8);
    return bits && *bits >= 0 && *bits <= 07777 ? bits : std::nullopt;
}

} // namespace tutti::mpi::io
