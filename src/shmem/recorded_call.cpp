#include "shmem/recorded_call.hpp"

#include "shmem/runtime.hpp"

namespace tutti::shmem {

RecordedCall::RecordedCall(Caller caller, Category category) noexcept : recording_(caller.name, category, caller.site) {
    recorded_site = caller.site;
}

RecordedCall::RecordedCall(Caller caller, Deed deed, int pe, std::size_t bytes) noexcept
    : RecordedCall(caller, Category::one_sided) {
    if (!recording_.is_on() || !Runtime::instance)
        return;
    const engine::ProcessSet& members = Runtime::instance->world().members();
    const std::uint64_t window = members[0].bits();
    if (recording_.is_tracing())
        recording_.introduce(window, profile::ContextKind::window, "symmetric memory", members, nullptr);
    recording_.note(deed, {window, static_cast<Count>(bytes), pe}, members);
}

RecordedCall::RecordedCall(Caller caller, int level) noexcept : RecordedCall(caller, Category::setup) {
    if (recording_.is_on())
        recording_.control(std::max(level, 0));
}

RecordedCall::RecordedCall(Caller caller, Deed deed, const Party& party, int root, std::size_t bytes) noexcept
    : RecordedCall(caller, Category::collective) {
    if (!recording_.is_on())
        return;
    guarded(caller, [&](Runtime& runtime) {
        if (const Team* team = runtime.teams.find(party)) {
            const engine::ProcessSet& members = team->group.members();
            // The teams that one split makes share an id.
            const std::uint64_t context = team->group.context().id() + members[0].bits();
            recording_.note(deed, {context, static_cast<Count>(bytes), root}, members);
        }
    });
}

RecordedCall::~RecordedCall() {
    recorded_site = nullptr;
}

} // namespace tutti::shmem
