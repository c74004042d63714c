#pragma once

#include <string>
#include <string_view>

namespace tutti::command {

/// Prints what each check finds, and what to change.
class Findings {
public:
    void good(std::string_view fact);
    /// Jobs will run, but more slowly or with something missing.
    void note(std::string_view fact, std::string_view advice);
    /// Jobs will fail, or will not run on Tutti.
    void problem(std::string_view fact, std::string_view advice);

    bool has_problems() const { return has_problems_; }

private:
    bool has_problems_ = false;
};

void check_machine(Findings& findings);
/// Runs none of the program's code.
void check_program(const std::string& name, Findings& findings);

/// Checks the machine, and the program if one is named. Returns the exit status: 1 if there is a problem.
int run_doctor(const std::string& program);

} // namespace tutti::command
