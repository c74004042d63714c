#pragma once

#include "os/descriptor.hpp"
#include "transport/ofi/library.hpp"
#include "transport/ofi/provider.hpp"
#include "transport/transport.hpp"

#include <rdma/fi_endpoint.h>

namespace tutti::transport::ofi {

struct Closer {
    void operator()(auto* object) const { fi_close(&object->fid); }
};
template <typename Object>
using Owned = std::unique_ptr<Object, Closer>;

/// `open` is given the place for the new object's address.
template <typename Object, typename Open>
void make(Owned<Object>& owner, std::string_view action, Open open) {
    Object* object = nullptr;
    check(open(&object), action);
    owner.reset(object);
}

/// The address of an endpoint or a listener.
std::string address_of(fid& object);

/// Null for memory that the provider can use unregistered.
using MemoryRegion = std::shared_ptr<fid_mr>;

/// Something that is posted to an endpoint. It must not move until it is done.
struct Operation {
    class Owner {
    public:
        /// `bytes` is what a receive got. `error` is 0, or one of libfabric's numbers.
        virtual void on_done(Operation& operation, std::size_t bytes, int error, Recipient& recipient) = 0;

    protected:
        ~Owner() = default;
    };

    void* descriptor() const { return registration ? fi_mr_desc(registration) : nullptr; }

    /// The provider's own, under FI_CONTEXT and FI_CONTEXT2. It comes first, so its address is the operation's.
    fi_context2 context{};
    Owner* owner = nullptr;
    std::byte* data = nullptr;
    std::size_t bytes = 0;
    fid_mr* registration = nullptr;
    std::uint64_t tag = 0;
};

/// One adapter as a provider opens it, with a completion queue. Registrations hold within one domain.
class Domain {
public:
    /// More than a provider takes off the wire in one poll, or it would pile up what finds no receive.
    static constexpr std::size_t completions_per_poll = 64;

    const fi_info& info() const { return *info_; }
    std::string_view provider() const { return info_->fabric_attr->prov_name; }
    std::string_view device() const { return info_->domain_attr->name; }
    bool requires_mode(int mode) const { return (info_->domain_attr->mr_mode & mode) != 0; }

    /// Null if the provider refuses.
    MemoryRegion try_register(const std::byte* data, std::size_t bytes, std::uint64_t access);
    /// For memory that is used again and again.
    MemoryRegion register_memory(const std::byte* data, std::size_t bytes, std::uint64_t access);
    /// For memory that is used once.
    MemoryRegion register_if_required(const std::byte* data, std::size_t bytes, std::uint64_t access);

    /// Lets the provider work, and tells the owners of what is done. True if anything was.
    bool poll(Recipient& recipient);
    /// As Transport::arm.
    int arm();

protected:
    explicit Domain(Info info);

    /// Gives 0 or libfabric's negative error. It fills in the key.
    int try_register(fi_mr_attr attributes, MemoryRegion& made);

    Info info_;
    Owned<fid_fabric> fabric_;
    Owned<fid_domain> domain_;
    Owned<fid_cq> queue_;
    /// The endpoint that registrations are bound to, under FI_MR_ENDPOINT.
    fid* bound_to_ = nullptr;

private:
    void open_queue();
    int try_register_host(const std::byte* data, std::size_t bytes, std::uint64_t access, MemoryRegion& made);
    void report_error(Recipient& recipient);

    /// The queue's descriptor or, where the provider has none to give, a timer.
    int wait_object_ = -1;
    os::Descriptor timer_;
    std::chrono::nanoseconds nap_{};
};

} // namespace tutti::transport::ofi
