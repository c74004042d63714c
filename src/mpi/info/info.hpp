#pragma once

#include "mpi/info/hints.hpp"
#include "mpi/object.hpp"

namespace tutti::mpi {

class Info final : public Object<Info, Kind::info>, public Hints {
public:
    static constexpr const char* noun = "info object";
    static constexpr ErrorClass invalid = ErrorClass::info;

    explicit Info(Hints hints = {}) : Hints(std::move(hints)) {}

    static Info* make_predefined(Index index);
};

/// How this process was started: the contents of MPI_INFO_ENV. An empty `command_line` stands for the real one.
Hints describe_launch(std::vector<std::string> command_line = {});

} // namespace tutti::mpi
