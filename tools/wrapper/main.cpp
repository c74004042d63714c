// The compiler wrappers: one program, which tells from the name that it was called by which compiler to run.
#include "base/error.hpp"
#include "base/text.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "wrapper/fortran_modules.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

namespace tutti::wrapper {
namespace {

/// The lists are separated by spaces.
struct Wrapper {
    std::string_view names;
    std::string_view default_compiler;
    /// The first of these that is set names the compiler instead.
    std::string_view variables;
    std::string_view libraries;
};

constexpr std::array wrappers{
    Wrapper{"mpicc", "gcc", "TUTTI_CC OMPI_CC MPICH_CC I_MPI_CC", "mpi_abi"},
    Wrapper{"mpicxx mpic++ mpiCC", "g++", "TUTTI_CXX OMPI_CXX MPICH_CXX I_MPI_CXX", "mpi_abi"},
    Wrapper{"mpifort mpif90", "gfortran", "TUTTI_FC OMPI_FC MPICH_FC MPICH_F90 I_MPI_FC I_MPI_F90",
            "tutti_fortran mpi_abi"},
    Wrapper{"mpif77", "gfortran", "TUTTI_FC OMPI_FC OMPI_F77 MPICH_F77 MPICH_FC I_MPI_F77", "tutti_fortran mpi_abi"},
    Wrapper{"oshcc", "gcc", "TUTTI_CC OSHMEM_CC OMPI_CC", "tutti_shmem mpi_abi"},
    Wrapper{"oshc++ oshcxx", "g++", "TUTTI_CXX OSHMEM_CXX OMPI_CXX", "tutti_shmem mpi_abi"},
};

enum Part : unsigned {
    compiler = 1U << 0,
    compile_flags = 1U << 1,
    link_flags = 1U << 2,
    include_folders = 1U << 3,
    library_folders = 1U << 4,
    library_names = 1U << 5,
    version = 1U << 6,
    whole_command = compiler | compile_flags | link_flags,
};

/// An option that prints parts of the command and runs nothing. Each takes one dash or two.
struct Query {
    std::string_view names;
    unsigned parts;
};

constexpr std::array queries{
    Query{"show showme link-info link_info", whole_command},
    Query{"compile-info compile_info", compiler | compile_flags},
    Query{"showme:command", compiler},
    Query{"showme:compile show-compile-info", compile_flags},
    Query{"showme:link show-link-info", link_flags},
    Query{"showme:incdirs", include_folders},
    Query{"showme:libdirs", library_folders},
    Query{"showme:libs", library_names},
    Query{"showme:version", version},
};

bool is_among(std::string_view word, std::string_view list) {
    return std::ranges::count(split(list, " "), word) > 0;
}

const Wrapper& wrapper_called(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    // What follows a dot is a packager's, as in mpicc.tutti.
    for (const Wrapper& wrapper : wrappers)
        if (is_among(name.substr(0, name.find('.')), wrapper.names))
            return wrapper;
    fail(ErrorClass::arg, "'{}' is not the name of one of Tutti's compiler wrappers, such as mpicc", name);
}

unsigned parts_queried_by(std::string_view argument) {
    if (!argument.starts_with('-'))
        return 0;
    const std::string_view name = argument.substr(argument.starts_with("--") ? 2 : 1);
    for (const Query& query : queries)
        if (is_among(name, query.names))
            return query.parts;
    if (name.starts_with("showme:"))
        fail(ErrorClass::arg, "-showme: takes command, compile, link, incdirs, libdirs, libs or version, not '{}'",
             name.substr(name.find(':') + 1));
    return 0;
}

/// MPICH's and Intel MPI's way to choose the compiler, as in -cc=clang.
bool names_compiler(std::string_view argument) {
    return is_among(argument.substr(0, argument.find('=') + 1), "-cc= -cxx= -fc= -f77= -f90=");
}

/// It may be several words, as in "ccache gcc".
std::vector<std::string_view> compiler_words(const Wrapper& wrapper, const Words& arguments) {
    if (const auto flag = std::find_if(arguments.rbegin(), arguments.rend(), names_compiler); flag != arguments.rend())
        if (auto named = split(std::string_view(*flag).substr(flag->find('=') + 1), " \t"); !named.empty())
            return named;
    for (const std::string_view variable : split(wrapper.variables, " "))
        if (const char* value = std::getenv(std::string(variable).c_str()); value && !split(value, " \t").empty())
            return split(value, " \t");
    return {wrapper.default_compiler};
}

Words compiler_of(const Wrapper& wrapper, const Words& arguments) {
    const auto words = compiler_words(wrapper, arguments);
    return {words.begin(), words.end()};
}

bool is_for_fortran(const Wrapper& wrapper) {
    return is_among("tutti_fortran", wrapper.libraries);
}

bool stops_before_linking(const Words& arguments) {
    return std::ranges::any_of(arguments,
                               [](const auto& word) { return is_among(word, "-c -S -E -M -MM -fsyntax-only"); });
}

/// With nothing to work on, a library would make the compiler try to link.
bool only_asks_the_compiler(const Words& arguments) {
    return std::ranges::all_of(
        arguments, [](const auto& word) { return is_among(word, "-v --version --help") || names_compiler(word); });
}

/// Where the compiler is to look, and what it is to link.
struct Paths {
    Words include_folders;
    Words library_folders;
    Words libraries;
};

void add_fortran_paths(Paths& paths, const Words& compiler_command, const Words& arguments) {
    Words command = compiler_command;
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Model model = model_of(command);
    if (model == Model::ilp64)
        std::ranges::replace(paths.libraries, "tutti_fortran", "tutti_fortran_ilp64");
    const std::optional<FortranFiles> files = fortran_files(compiler_command, model);
    if (files)
        paths.include_folders.insert(paths.include_folders.begin(), files->folder);
    if (files && files->has_library) {
        paths.library_folders.push_back(files->folder);
        paths.libraries.insert(paths.libraries.begin(), modules_library);
    }
}

Words assemble(const Wrapper& wrapper, unsigned parts, const Words& arguments) {
    const std::string prefix = os::install_prefix();
    const std::string folder = prefix + "/lib";
    const auto libraries = split(wrapper.libraries, " ");
    Paths paths{{prefix + "/include"}, {folder}, {libraries.begin(), libraries.end()}};
    if (is_for_fortran(wrapper) && (parts & ~(compiler | version)) != 0)
        add_fortran_paths(paths, compiler_of(wrapper, arguments), arguments);

    Words words;
    const auto add = [&](unsigned part, const Words& more, const std::string& option = "") {
        if (parts & part)
            for (const std::string& word : more)
                words.push_back(option + word);
    };
    add(compiler, compiler_of(wrapper, arguments));
    add(compile_flags, paths.include_folders, "-I");
    // -ilp64 is Intel MPI's way to link for 8-byte integers.
    if (parts & compiler)
        std::ranges::remove_copy_if(arguments, std::back_inserter(words),
                                    [](const std::string& word) { return names_compiler(word) || word == "-ilp64"; });
    add(link_flags, paths.library_folders, "-L");
    // -Wl would split the folder's name at a comma.
    add(link_flags, folder.find(',') == std::string::npos ? Words{"-Wl,-rpath," + folder}
                                                          : Words{"-Xlinker", "-rpath", "-Xlinker", folder});
    add(link_flags, {"-Wl,--enable-new-dtags"});
    add(link_flags, paths.libraries, "-l");
    add(include_folders, paths.include_folders);
    add(library_folders, paths.library_folders);
    add(library_names, paths.libraries);
    add(version, {"Tutti", TUTTI_VERSION});
    return words;
}

/// Quotes for a shell. An option's letter stays outside the quotes, where CMake's FindMPI looks for it.
std::string shell_quoted(std::string_view word) {
    if (!word.empty() && word.find_first_of(" \t\n\"'\\$`*?[]{}()<>|&;#~") == std::string_view::npos)
        return std::string(word);
    const std::size_t bare = word.starts_with("-Wl,") ? 4 : is_among(word.substr(0, 2), "-I -L") ? 2 : 0;
    std::string text = std::string(word.substr(0, bare)) + '"';
    for (const char letter : word.substr(bare))
        text.append(std::string_view("\"\\$`").find(letter) == std::string_view::npos ? "" : "\\").push_back(letter);
    return text + '"';
}

void run(const Wrapper& wrapper, Words arguments) {
    if (is_for_fortran(wrapper) && std::erase(arguments, "--build-modules") > 0) {
        if (const auto other = std::ranges::find_if_not(arguments, names_compiler); other != arguments.end())
            fail(ErrorClass::arg, "--build-modules takes only -fc=COMPILER, not '{}'", *other);
        return build_modules(compiler_of(wrapper, arguments));
    }
    unsigned queried = 0;
    std::erase_if(arguments, [&](const std::string& word) {
        queried |= parts_queried_by(word);
        return parts_queried_by(word) != 0;
    });
    unsigned parts = queried ? queried : whole_command;
    if (parts == whole_command && stops_before_linking(arguments))
        parts &= ~link_flags;
    if (!queried && only_asks_the_compiler(arguments))
        parts = compiler;
    const Words words = assemble(wrapper, parts, arguments);
    if (!queried) {
        ::execvp(words.front().c_str(), os::as_argv(words).data());
        fail_with_errno(ErrorClass::other, fmt::format("cannot run the compiler '{}' (set {} to choose another)",
                                                       words.front(), split(wrapper.variables, " ").front()));
    }
    for (const std::string& word : words)
        fmt::print("{}{}", shell_quoted(word), &word == &words.back() ? '\n' : ' ');
}

} // namespace
} // namespace tutti::wrapper

int main(int argc, char** argv) try {
    tutti::wrapper::run(tutti::wrapper::wrapper_called(argv[0]), {argv + 1, argv + argc});
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "tutti: %s\n", error.what());
    return 1;
}
