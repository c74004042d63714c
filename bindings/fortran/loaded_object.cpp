#include "fortran/loaded_object.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>

namespace tutti::fortran {
namespace {

class ElfFile {
public:
    explicit ElfFile(const char* path) : file_(std::fopen(path, "re")) {
        if (struct stat status{}; file_ && ::fstat(::fileno(file_.get()), &status) == 0)
            size_ = static_cast<std::size_t>(status.st_size);
    }

    /// Empty unless the file holds them all.
    template <typename T>
    std::vector<T> read(std::size_t offset, std::size_t count) const {
        if (offset >= size_ || count > (size_ - offset) / sizeof(T))
            return {};
        std::vector<T> items(count);
        if (std::fseek(file_.get(), static_cast<long>(offset), SEEK_SET) != 0 ||
            std::fread(items.data(), sizeof(T), count, file_.get()) != count)
            items.clear();
        return items;
    }

private:
    struct Close {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    std::unique_ptr<std::FILE, Close> file_;
    std::size_t size_ = 0;
};

int add_object(dl_phdr_info* info, std::size_t /*size*/, void* objects) {
    LoadedObject object{info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}, UINTPTR_MAX, 0};
    for (const auto& segment : object.segments) {
        if (segment.p_type == PT_LOAD) {
            object.begin = std::min<std::uintptr_t>(object.begin, object.bias + segment.p_vaddr);
            object.end = std::max<std::uintptr_t>(object.end, object.bias + segment.p_vaddr + segment.p_memsz);
        }
    }
    static_cast<std::vector<LoadedObject>*>(objects)->push_back(std::move(object));
    return 0;
}

} // namespace

void* LoadedObject::open() const {
    return ::dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

void LoadedObject::for_each_variable(const std::function<void(std::string_view, const void*)>& visit) const {
    const ElfFile file(path.empty() ? "/proc/self/exe" : path.c_str());
    const auto header = file.read<ElfW(Ehdr)>(0, 1);
    if (header.empty() ||
        !std::ranges::equal(file.read<std::byte>(header[0].e_phoff, segments.size_bytes()), std::as_bytes(segments)))
        return;
    const auto sections = file.read<ElfW(Shdr)>(header[0].e_shoff, header[0].e_shnum);
    for (const auto& table : sections) {
        if (table.sh_type != SHT_SYMTAB || table.sh_link >= sections.size())
            continue;
        auto names = file.read<char>(sections[table.sh_link].sh_offset, sections[table.sh_link].sh_size);
        names.push_back('\0');
        for (const auto& symbol : file.read<ElfW(Sym)>(table.sh_offset, table.sh_size / sizeof(ElfW(Sym))))
            if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF &&
                symbol.st_name < names.size())
                visit(&names[symbol.st_name], reinterpret_cast<const void*>(bias + symbol.st_value));
    }
}

std::vector<LoadedObject> loaded_objects() {
    std::vector<LoadedObject> objects;
    ::dl_iterate_phdr(add_object, &objects);
    return objects;
}

std::uint64_t loader_generation() {
    std::uint64_t generation = 0;
    const auto take_counts = [](dl_phdr_info* info, std::size_t /*size*/, void* sum) {
        *static_cast<std::uint64_t*>(sum) = info->dlpi_adds + info->dlpi_subs;
        return 1;
    };
    ::dl_iterate_phdr(take_counts, &generation);
    return generation;
}

} // namespace tutti::fortran
