#pragma once

#include "engine/process_set.hpp"
#include "mpi/errors/errhandler.hpp"
#include "mpi/info/hints.hpp"
#include "mpi/p2p/send_buffer.hpp"

#include <array>

namespace tutti::mpi {

using Members = Ref<const engine::ProcessSet>;

class Session final : public Object<Session, Kind::session, ErrorSink> {
public:
    static constexpr const char* noun = "session";
    static constexpr ErrorClass invalid = ErrorClass::session;

    static constexpr std::array<std::string_view, 2> process_set_names{"mpi://WORLD", "mpi://SELF"};
    /// Null if there is no such set.
    static Members find_process_set(std::string_view name);

    /// Sends nothing. Without a hint, the thread level is MPI_THREAD_MULTIPLE.
    void start(const Hints& hints);
    /// Collective over each of the session's communicators that the program still holds.
    void finalize();

    const Hints& hints() const { return hints_; }
    SendBuffer& send_buffer() { return send_buffer_; }

private:
    void settle_communicators();

    bool is_running_ = false;
    Hints hints_;
    SendBuffer send_buffer_;
};

} // namespace tutti::mpi
