#include "mpi/window/window.hpp"

#include "mpi/info/memory_kinds.hpp"
#include "mpi/status.hpp"
#include "mpi/window/window_hints.hpp"

namespace tutti::mpi {

using rma::Storage;

Ref<Window> Window::create(Communicator& on, rma::Offer offer, const Hints& hints) {
    if (on.is_inter())
        fail(ErrorClass::comm, "a window cannot be made on an intercommunicator; merge it first");
    const bool is_allocated = offer.storage == Storage::allocated || offer.storage == Storage::shared;
    if (is_allocated)
        offer.demand.alignment = requested_alignment(hints);
    const bool allows_gaps = hints.get_flag(noncontiguous_key).value_or(false);
    offer.demand.is_contiguous = offer.storage == Storage::shared && !allows_gaps;

    Ref<Window> window(new Window(on, offer));
    Hints& kept = window->hints_;
    kept.set(memory_kinds_key, memory_kinds_of(on.session()));
    if (is_allocated)
        kept.set(noncontiguous_key, allows_gaps ? "true" : "false");
    if (offer.demand.alignment > 1)
        kept.set(alignment_key, std::to_string(offer.demand.alignment));
    window->set_hints(hints);
    return window;
}

Window::Window(Communicator& on, const rma::Offer& offer)
    : epochs_(on.size()), region_(on.collective_group(), on.next_derived_id(), offer,
                                  [&on]() -> engine::Channel& { return on.channel_for_child(*on.local()); }),
      session_(on.session()), hints_(default_window_hints()), connection_(*on.local()) {
    if (on.is_checked())
        checker_ = std::make_unique<check::WindowChecker>(region_, region_.queues(0).id);
}

void Window::close() {
    if (!region_.is_broken())
        epochs_.require_closed();
    attributes_.clear(index());
    if (checker_)
        checker_->compare_origins();
    region_.close();
}

void Window::set_hints(const Hints& given) {
    accept_window_hints(given, hints_);
    // An active target is in the library, or soon will be, whenever an origin waits for it.
    if (hints_.get_flag(no_locks_key) != true)
        region_.serve_in_background();
}

Window::View Window::view_of(int rank) const {
    if (region_.storage() == Storage::attached)
        fail(ErrorClass::rma_flavor, "a dynamic window has no memory to query");
    if (rank != proc_null) {
        const rma::Region::Part& part = region_.part(rank);
        return {part.size > 0 ? part.base : nullptr, part.base ? part.size : 0, part.unit};
    }
    for (int each = 0; each < size(); ++each)
        if (region_.part(each).size > 0)
            return view_of(each);
    return view_of(0);
}

void Window::attach(const void* base, Count size) {
    require_dynamic();
    region_.attach(base, size);
}

void Window::detach(const void* base) {
    require_dynamic();
    region_.detach(base);
}

void Window::require_dynamic() const {
    if (region_.storage() != Storage::attached)
        fail(ErrorClass::rma_flavor, "the window was not made by MPI_Win_create_dynamic");
}

} // namespace tutti::mpi
