#pragma once

#include "mpi/errhandler.hpp"
#include "mpi/send_buffer.hpp"

namespace tutti::mpi {

class Session final : public Object<Session, Kind::session, ErrorSink> {
public:
    static constexpr const char* noun = "session";
    static constexpr ErrorClass invalid = ErrorClass::session;

    SendBuffer& send_buffer() { return send_buffer_; }

private:
    SendBuffer send_buffer_;
};

} // namespace tutti::mpi
