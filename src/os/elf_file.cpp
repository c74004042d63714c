#include "os/elf_file.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/spelling.hpp"

#include <link.h>

#include <cstring>
#include <fstream>
#include <vector>

/// The linker's name for this program's own header.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace tutti::os {
namespace {

/// Reads parts of a file, and trusts none of the offsets that it is given.
class Reader {
public:
    explicit Reader(const std::string& path) : path_(path), file_(path, std::ios::binary | std::ios::ate) {
        if (!file_)
            fail_with_errno(ErrorClass::io, "cannot read " + in_quotes(path));
        size_ = file_.tellg();
    }

    std::uint64_t size() const { return size_; }

    template <typename T>
    std::vector<T> array(std::uint64_t offset, std::uint64_t bytes) {
        check(offset <= size_ && bytes <= size_ - offset);
        spend(bytes);
        std::vector<T> items(bytes / sizeof(T));
        check(file_.seekg(offset).read(reinterpret_cast<char*>(items.data()), items.size() * sizeof(T)).good());
        return items;
    }

    std::string text(const std::vector<char>& strings, std::uint64_t offset) {
        check(offset < strings.size());
        const std::size_t length = ::strnlen(&strings[offset], strings.size() - offset);
        spend(length);
        return {&strings[offset], length};
    }

    void check(bool is_sound) const {
        if (!is_sound)
            fail(ErrorClass::io, "{} is damaged or cut short; copy or build it again", in_quotes(path_));
    }

private:
    /// Tables and names may overlap, so the file's size is no bound.
    void spend(std::uint64_t bytes) {
        constexpr std::uint64_t most_bytes = 1024 * mib;
        if ((spent_ += bytes) > most_bytes)
            fail(ErrorClass::io, "the symbols of {} pass the limit of {} MiB; strip a copy of it", in_quotes(path_),
                 most_bytes / mib);
    }

    std::string path_;
    std::ifstream file_;
    std::uint64_t size_ = 0;
    std::uint64_t spent_ = 0;
};

void read_segments(Reader& reader, const ElfW(Ehdr) & header, ElfFile& file) {
    for (const auto& segment : reader.array<ElfW(Phdr)>(header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr)))) {
        if (segment.p_type == PT_INTERP)
            file.interpreter = reader.text(reader.array<char>(segment.p_offset, segment.p_filesz), 0);
        if (segment.p_type == PT_DYNAMIC)
            for (const auto& entry : reader.array<ElfW(Dyn)>(segment.p_offset, segment.p_filesz))
                file.has_auditors |= entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT;
    }
}

void read_symbols(Reader& reader, const ElfW(Ehdr) & header, ElfFile& file) {
    const auto sections = reader.array<ElfW(Shdr)>(header.e_shoff, header.e_shnum * sizeof(ElfW(Shdr)));
    for (const auto& section : sections) {
        if (section.sh_type != SHT_DYNSYM && section.sh_type != SHT_SYMTAB)
            continue;
        reader.check(section.sh_link < sections.size());
        const auto names = reader.array<char>(sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
        for (const auto& symbol : reader.array<ElfW(Sym)>(section.sh_offset, section.sh_size)) {
            const int binding = ELF64_ST_BIND(symbol.st_info);
            if (symbol.st_shndx != SHN_UNDEF && binding != STB_LOCAL)
                file.defined.insert(reader.text(names, symbol.st_name));
            else if (section.sh_type == SHT_DYNSYM && binding == STB_GLOBAL)
                file.imported.insert(reader.text(names, symbol.st_name));
        }
    }
}

} // namespace

std::optional<ElfFile> ElfFile::read(const std::string& path) {
    Reader reader(path);
    if (reader.size() < SELFMAG || std::memcmp(reader.array<char>(0, SELFMAG).data(), ELFMAG, SELFMAG) != 0)
        return {};
    const auto header = reader.array<ElfW(Ehdr)>(0, sizeof(ElfW(Ehdr))).front();
    if (header.e_machine != __ehdr_start.e_machine || header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS])
        fail(ErrorClass::arg, "{} was built for another kind of processor; build it again here", in_quotes(path));
    ElfFile file;
    read_segments(reader, header, file);
    read_symbols(reader, header, file);
    return file;
}

} // namespace tutti::os
