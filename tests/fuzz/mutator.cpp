#include "target.hpp"

#include <array>
#include <cstring>

namespace tutti::fuzz {
namespace {

class Mutator {
public:
    Mutator(const Inputs& seeds, std::mt19937_64& random) : seeds_(seeds), random_(random) {}

    std::string run() {
        bytes_ = any_seed();
        for (std::size_t changes = 1 + below(1 + below(6)); changes > 0 && !bytes_.empty(); --changes)
            change(below(bytes_.size()));
        return bytes_;
    }

private:
    std::size_t below(std::size_t limit) { return random_() % limit; }
    const std::string& any_seed() { return seeds_[below(seeds_.size())]; }

    /// Most changes keep the length, so that the decoder gets past its framing.
    void change(std::size_t at) {
        switch (below(16)) {
        case 0:
            return bytes_.resize(at);
        case 1:
            bytes_.erase(at, 1 + below(16));
            return;
        case 2: {
            const std::string& donor = any_seed();
            bytes_.insert(at, donor, below(donor.size()), 1 + below(64));
            return;
        }
        case 3:
        case 4:
            bytes_[at] = static_cast<char>(bytes_[at] ^ 1 << below(8));
            return;
        case 5:
        case 6:
            bytes_[at] = static_cast<char>(below(2) == 0 ? below(24) : random_());
            return;
        default:
            return change_number(at, std::size_t{2} << below(3));
        }
    }

    /// Moves a number a little, or sets it near a power of two or the negative of one.
    void change_number(std::size_t at, std::size_t width) {
        at -= below(2) == 0 ? at % width : 0;
        width = std::min(width, bytes_.size() - at);
        std::uint64_t number = 0;
        std::memcpy(&number, &bytes_[at], width);
        const std::array<std::uint64_t, 5> bases{number, 0, std::uint64_t{1} << below(8 * width),
                                                 -(std::uint64_t{1} << below(8 * width)),
                                                 std::uint64_t{1} << (8 * width - 1)};
        number = bases.at(below(bases.size())) + (below(2) == 0 ? below(3) - 1 : below(33) - 16);
        std::memcpy(&bytes_[at], &number, width);
    }

    const Inputs& seeds_;
    std::mt19937_64& random_;
    std::string bytes_;
};

} // namespace

std::string mutate(const Inputs& seeds, std::mt19937_64& random) {
    return Mutator(seeds, random).run();
}

} // namespace tutti::fuzz
