#include "mpi/check/claim.hpp"

#include "base/immortal.hpp"
#include "datatype/cursor.hpp"
#include "mpi/check/report.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace tutti::mpi::check {
namespace {

using datatype::Buffer;
using Hull = std::pair<std::uintptr_t, std::uintptr_t>;
using Shelf = std::map<Hull, std::list<const Claim*>>;

/// The claims of one access, shelved by the bit width of their hulls' lengths. A hull that reaches an address then
/// starts shortly before it, so a search costs a logarithm however many claims there are.
std::map<int, Shelf>& shelves(Access access) {
    static Immortal<std::array<std::map<int, Shelf>, 2>> all;
    return (*all)[static_cast<std::size_t>(access)];
}

int width_of(const Hull& hull) {
    return static_cast<int>(std::bit_width(hull.second - hull.first));
}

std::uintptr_t address_in(const Buffer& buffer, Count displacement) {
    return reinterpret_cast<std::uintptr_t>(datatype::displace(buffer.base, displacement));
}

template <typename Visit>
void for_each_claim_near(const Hull& hull, Access access, Visit visit) {
    for (const auto& [width, shelf] : shelves(access)) {
        const std::uintptr_t longest = UINTPTR_MAX >> (64 - width);
        for (auto next = shelf.lower_bound({hull.first - std::min(hull.first, longest), 0});
             next != shelf.end() && next->first.first < hull.second; ++next)
            if (next->first.second > hull.first)
                std::ranges::for_each(next->second, visit);
    }
}

std::uint64_t checksum_of(const Buffer& buffer) {
    std::array<char, 16 * kib> piece; // NOLINT(cppcoreguidelines-pro-type-member-init): filled before it is read
    std::uint64_t sum = 0;
    for (Count done = 0; done < buffer.bytes(); done += std::ssize(piece)) {
        const auto bytes = static_cast<std::size_t>(std::min(std::ssize(piece), buffer.bytes() - done));
        datatype::pack(*buffer.type, buffer.base, done, std::as_writable_bytes(std::span(piece).first(bytes)));
        sum = mix(sum, std::hash<std::string_view>{}({piece.data(), bytes}));
    }
    return sum;
}

std::string describe(const Use& use) {
    return fmt::format("{} {} bytes at {:#x}", use.access == Access::read ? "sends" : "receives into",
                       use.buffer.bytes(), address_in(use.buffer, use.type->reach(use.buffer.count).low));
}

} // namespace

Seal::Seal(Use use, const Origin& origin)
    : use_(std::move(use)), origin_(origin), checksum_(checksum_of(use_.buffer)) {}

void Seal::verify(std::string_view mistake, std::string_view way_out) const {
    if (checksum_ != checksum_of(use_.buffer))
        report(Finding::changed_buffer, mistake,
               {line_of(origin_, describe(use_)), line_of(Origin::here(), "finds them changed")}, way_out);
}

Claim::Claim(Use use, const Origin& origin) : use_(std::move(use)), origin_(origin) {
    const datatype::Range reach = use_.type->reach(use_.buffer.count);
    hull_ = {address_in(use_.buffer, reach.low), address_in(use_.buffer, reach.high)};
    const auto refuse = [this](const Claim* earlier) { refuse_overlap(*earlier); };
    for_each_claim_near(hull_, Access::write, refuse);
    if (use_.access == Access::write)
        for_each_claim_near(hull_, Access::read, refuse);
    std::list<const Claim*>& alike = shelves(use_.access)[width_of(hull_)][hull_];
    entry_ = alike.insert(alike.end(), this);
}

Claim::~Claim() {
    Shelf& shelf = shelves(use_.access)[width_of(hull_)];
    const auto alike = shelf.find(hull_);
    alike->second.erase(entry_);
    if (alike->second.empty())
        shelf.erase(alike);
}

const std::vector<Claim::Span>& Claim::sorted_runs() const {
    if (runs_.empty()) {
        datatype::for_each_run(*use_.type, 0, use_.buffer.bytes(), [&](Count displacement, Count length) {
            runs_.emplace_back(address_in(use_.buffer, displacement), address_in(use_.buffer, displacement + length));
        });
        std::ranges::sort(runs_);
    }
    return runs_;
}

void Claim::refuse_overlap(const Claim& earlier) const {
    auto own = sorted_runs().begin();
    auto other = earlier.sorted_runs().begin();
    while (own != runs_.end() && other != earlier.runs_.end()) {
        if (own->second <= other->first)
            ++own;
        else if (other->second <= own->first)
            ++other;
        else
            return report(
                Finding::overlap,
                fmt::format("two buffers in flight overlap, at {:#x}", std::max(own->first, other->first)),
                {line_of(earlier.origin_, describe(earlier.use_)), line_of(origin_, describe(use_))},
                "complete the first operation before the second starts, or give each its own memory; within one "
                "call, use MPI_IN_PLACE or MPI_Sendrecv_replace");
    }
}

void Claim::seal() {
    if (use_.access == Access::read)
        seal_.emplace(use_, origin_);
}

void Claim::verify() const {
    if (seal_)
        seal_->verify("a send buffer changed while it was in flight",
                      "leave the buffer alone until a wait or a test has completed the request, or send a copy");
}

void Claims::take(std::span<const Use> uses, const Origin& origin) {
    for (const Use& use : uses)
        if (use.buffer.bytes() > 0)
            claims_.emplace_back(use, origin);
}

void Claims::seal() {
    for (Claim& claim : claims_)
        claim.seal();
}

void Claims::verify() const {
    for (const Claim& claim : claims_)
        claim.verify();
}

} // namespace tutti::mpi::check
