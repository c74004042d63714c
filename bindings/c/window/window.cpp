// Making and freeing windows, and their memory.
#include "c/window/window.hpp"

#include "c/info.hpp"
#include "mpi/status.hpp"

namespace tutti::c {
namespace {

using rma::Storage;

int flavor_of(Storage storage) {
    constexpr std::array flavors{MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED,
                                 MPI_WIN_FLAVOR_DYNAMIC};
    return flavors[static_cast<std::size_t>(storage)];
}

void preset_attributes(Window& window) {
    using enum mpi::WindowAttribute;
    using Value = mpi::AttributeValue;
    const rma::Region::Part& own = window.own_part();
    mpi::Attributes& attributes = window.attributes();
    attributes.preset(base, Value::from_c(own.base));
    attributes.preset(size, Value::from_address(own.size));
    attributes.preset(disp_unit, Value::from_integer(std::in_range<int>(own.unit) ? int(own.unit) : MPI_UNDEFINED));
    attributes.preset(create_flavor, Value::from_integer(flavor_of(window.region().storage())));
    attributes.preset(model, Value::from_integer(MPI_WIN_UNIFIED));
}

/// Gives the base of this process's part.
void* open_window(mpi::Communicator& on, const rma::Offer& offer, MPI_Info info, MPI_Win* win) {
    required(win, "win");
    non_negative(offer.demand.size, "size", ErrorClass::size);
    if (offer.unit <= 0)
        fail(ErrorClass::disp, "disp_unit is {}, but must be positive", offer.unit);
    const Ref<Window> window = Window::create(on, offer, hints(info));
    preset_attributes(*window);
    *win = new_handle(window);
    return window->own_part().base;
}

int allocate_window(Storage storage, Count size, Count unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
    return guarded(comm, [&](mpi::Communicator& on) {
        void*& pointer = required(static_cast<void**>(base), "baseptr");
        pointer = open_window(on, {storage, nullptr, {size}, unit}, info, win);
    });
}

} // namespace

int Win_create(void* base, Count size, Count unit, MPI_Info info, MPI_Comm comm, MPI_Win* win) {
    return guarded(comm, [&](mpi::Communicator& on) {
        open_window(on, {Storage::given, static_cast<std::byte*>(base), {size}, unit}, info, win);
    });
}

int Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
    return guarded(comm, [&](mpi::Communicator& on) { open_window(on, {Storage::attached}, info, win); });
}

int Win_allocate(Count size, Count unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
    return allocate_window(Storage::allocated, size, unit, info, comm, base, win);
}

int Win_allocate_shared(Count size, Count unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win) {
    return allocate_window(Storage::shared, size, unit, info, comm, base, win);
}

int Win_free(MPI_Win* win) {
    if (!win)
        return guarded([&] { required(win, "win"); });
    return guarded(*win, [&](Window& window) {
        window.close();
        free_handle(window, *win);
    });
}

int Win_shared_query(MPI_Win win, int rank, Count* size, CountOut unit, void* base) {
    return guarded(win, [&](Window& window) {
        const Window::View view = window.view_of(is_process(window, rank) ? rank : mpi::proc_null);
        required(size, "size") = view.size;
        required(unit, "disp_unit").set(view.unit);
        required(static_cast<void**>(base), "baseptr") = view.base;
    });
}

int Win_attach(MPI_Win win, void* base, Count size) {
    return guarded(win, [&](Window& window) { window.attach(base, non_negative(size, "size", ErrorClass::size)); });
}

int Win_detach(MPI_Win win, const void* base) {
    return guarded(win, [&](Window& window) { window.detach(base); });
}

} // namespace tutti::c
