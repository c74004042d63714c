#include "stacks/symbols.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "stacks/short_names.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>

namespace tutti::stacks {
namespace {

/// The nearest symbol may be far away, where the function at the address has none.
std::string symbol_at(Dwfl_Module* module, Dwarf_Addr address) {
    GElf_Off offset = 0;
    GElf_Sym symbol{};
    const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
    return name && offset < symbol.st_size ? short_name(name) : "";
}

std::string line_text(const char* file, Dwarf_Word line) {
    return file && line > 0 ? fmt::format("{}:{}", base_name(file), line) : "";
}

/// Clang writes no index of addresses, and the index that is there may lead to a unit that only lies near.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
    if (Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias); unit && dwarf_haspc(unit, address - bias) > 0)
        return unit;
    Dwarf_Die* unit = nullptr;
    while ((unit = dwfl_module_nextcu(module, unit, &bias)) && dwarf_haspc(unit, address - bias) <= 0) {
    }
    return unit;
}

/// The functions under `parent` that hold the address, the outermost first. A nested function's code lies outside its
/// parent's, so `everywhere` also looks into those that do not hold it.
void find_functions(Dwarf_Die parent, Dwarf_Addr address, bool everywhere, std::vector<Dwarf_Die>& found) {
    const std::size_t before = found.size();
    Dwarf_Die child{};
    for (bool has_child = dwarf_child(&parent, &child) == 0; has_child && found.size() == before;
         has_child = dwarf_siblingof(&child, &child) == 0) {
        const int tag = dwarf_tag(&child);
        const bool holds = dwarf_haspc(&child, address) > 0;
        if (holds && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
            found.push_back(child);
        if (holds || everywhere || tag == DW_TAG_namespace || tag == DW_TAG_module)
            find_functions(child, address, everywhere && !holds, found);
    }
}

const char* text_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute{};
    return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute{};
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
    return number;
}

/// Only a mangled name tells a C++ function's class.
std::string name_of(Dwarf_Die& function) {
    if (const char* mangled = text_of(function, DW_AT_linkage_name);
        mangled && std::string_view(mangled).starts_with("_Z"))
        return short_name(mangled);
    const std::string_view name = text_of(function, DW_AT_name) ? text_of(function, DW_AT_name) : "";
    return std::string(name.starts_with("operator") ? name : name.substr(0, name.find('<')));
}

std::string call_line_of(Dwarf_Die& inlined, Dwarf_Die* unit) {
    Dwarf_Files* files = nullptr;
    if (dwarf_getsrcfiles(unit, &files, nullptr) != 0)
        return {};
    return line_text(dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), nullptr, nullptr),
                     number_of(inlined, DW_AT_call_line));
}

std::vector<Frame> source_frames(Dwfl_Module* module, Dwarf_Addr address) {
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = unit_at(module, address, bias);
    if (!unit)
        return {};
    std::vector<Dwarf_Die> functions;
    for (const bool everywhere : {false, true})
        if (functions.empty())
            find_functions(*unit, address - bias, everywhere, functions);
    std::vector<Frame> frames;
    for (Dwarf_Die& function : functions) {
        if (!frames.empty())
            frames.back().place = call_line_of(function, unit);
        frames.push_back({name_of(function)});
    }
    frames.resize(std::max<std::size_t>(frames.size(), 1));
    Dwarf_Line* line = dwarf_getsrc_die(unit, address - bias);
    if (int number = 0; line && dwarf_lineno(line, &number) == 0)
        frames.back().place = line_text(dwarf_linesrc(line, nullptr, nullptr), number);
    return frames;
}

} // namespace

Dwfl_Module* Symbols::open(const Site& site, const std::string& path) {
    static constexpr Dwfl_Callbacks callbacks{.find_debuginfo = dwfl_standard_find_debuginfo};
    const auto [place, is_new] = files_.try_emplace(site.file);
    File& file = place->second;
    if (std::error_code ignored; is_new && std::filesystem::is_regular_file(path, ignored)) {
        file.session.reset(dwfl_begin(&callbacks));
        file.module = dwfl_report_elf(file.session.get(), site.file.c_str(), path.c_str(), -1, 0, true);
        dwfl_report_end(file.session.get(), nullptr, nullptr);
    }
    return file.module;
}

const std::vector<Frame>& Symbols::frames_at(const Site& site, const std::string& path) {
    std::vector<Frame>& frames = frames_[site];
    if (!frames.empty())
        return frames;
    Dwfl_Module* module = open(site, path);
    if (module && os::Clock::now() < deadline_)
        frames = source_frames(module, site.address);
    frames.resize(std::max<std::size_t>(frames.size(), 1));
    // A C++ function that is local to its file has its scope only in the symbol table.
    if (const std::string symbol = module ? symbol_at(module, site.address) : "";
        frames[0].function.empty() || symbol.ends_with("::" + frames[0].function))
        frames[0].function = symbol;
    return frames;
}

} // namespace tutti::stacks
