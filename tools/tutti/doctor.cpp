#include "tutti/doctor.hpp"

#include "base/error.hpp"

namespace tutti::command {

void Findings::good(std::string_view fact) {
    fmt::print("ok       {}\n", fact);
}

void Findings::note(std::string_view fact, std::string_view advice) {
    fmt::print("note     {}\n         {}\n", fact, advice);
}

void Findings::problem(std::string_view fact, std::string_view advice) {
    fmt::print("problem  {}\n", fact);
    if (!advice.empty())
        fmt::print("         {}\n", advice);
    has_problems_ = true;
}

int run_doctor(const std::string& program) {
    Findings findings;
    check_machine(findings);
    try {
        if (!program.empty())
            check_program(program, findings);
    } catch (const Error& error) {
        findings.problem(error.what(), "");
    }
    return findings.has_problems() ? 1 : 0;
}

} // namespace tutti::command
