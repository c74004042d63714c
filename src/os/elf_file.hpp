#pragma once

#include <optional>
#include <set>
#include <string>

namespace tutti::os {

/// What a program or a library asks of the loader, and offers to it.
struct ElfFile {
    /// Empty for a file that is no ELF object. Throws if it is damaged, or made for another kind of processor.
    static std::optional<ElfFile> read(const std::string& path);

    /// The loader that it names; empty for a library or a static program.
    std::string interpreter;
    /// Whether it names libraries of its own for the loader to run, as LD_AUDIT does.
    bool has_auditors = false;
    /// The symbols that it cannot run without.
    std::set<std::string> imported;
    /// The global symbols that it defines.
    std::set<std::string> defined;
};

} // namespace tutti::os
