#pragma once

#include <link.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace tutti::fortran {

/// The program or a shared library, as the loader has mapped it.
struct LoadedObject {
    /// Empty for the program.
    std::string path;
    /// What the loader has added to the file's addresses.
    std::uintptr_t bias;
    std::span<const ElfW(Phdr)> segments;
    std::uintptr_t begin;
    std::uintptr_t end;

    bool holds(std::uintptr_t address) const { return address >= begin && address < end; }
    /// A handle for dlsym and dlclose, or null.
    void* open() const;
    /// Reads the file's full symbol table. There is none if the file is stripped, or is no longer the one loaded.
    void for_each_variable(const std::function<void(std::string_view name, const void* address)>& visit) const;
};

/// The program comes first.
std::vector<LoadedObject> loaded_objects();

/// Grows whenever an object is loaded or unloaded.
std::uint64_t loader_generation();

} // namespace tutti::fortran
