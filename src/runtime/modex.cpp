#include "runtime/modex.hpp"

#include "base/wire.hpp"
#include "registry/cache.hpp"
#include "runtime/dynamic/tunnel.hpp"

namespace tutti::runtime {

using registry::Action;
using registry::contact_key;

void Modex::publish(Component component, std::string data) {
    if (batches_.contains(self_))
        fail(ErrorClass::intern, "{} {} published its contact data after the batch was sent", component.kind,
             component.name);
    std::erase_if(own_, [&](const Item& item) { return item.component == component; });
    own_.push_back({std::move(component), std::move(data)});
}

void Modex::commit() {
    launcher_.execute_one({Action::create, {self_, contact_key}, {registry::Type::bytes, wire::encode(own_)}});
    batches_[self_] = std::move(own_);
}

bool Modex::fetch(ProcessName peer, os::Deadline wait_until) {
    if (batches_.contains(peer))
        return true;
    if (!awaited_.contains(peer))
        awaited_.emplace(peer, registry::Watch::start(launcher_of(peer.job), {Action::await, {peer, contact_key}}));
    const std::optional<registry::Event> event = awaited_.at(peer).next(wait_until);
    if (!event)
        return false;
    awaited_.erase(peer);
    batches_[peer] = wire::decode<Batch>(event->value.data);
    return true;
}

const std::string* Modex::find(ProcessName peer, const Component& component) const {
    if (const auto batch = batches_.find(peer); batch != batches_.end())
        for (const Item& item : batch->second)
            if (item.component == component)
                return &item.data;
    return nullptr;
}

void Modex::forget(JobId job) {
    const auto is_of_job = [job](const auto& pair) { return pair.first.job == job; };
    std::erase_if(awaited_, is_of_job);
    std::erase_if(batches_, is_of_job);
    other_launchers_.erase(job);
}

registry::Proxy& Modex::launcher_of(JobId job) {
    if (job == self_.job)
        return launcher_;
    auto& other = other_launchers_[job];
    if (!other)
        other = reach_launcher(self_, job);
    return *other;
}

} // namespace tutti::runtime
