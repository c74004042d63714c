"""Writes the predefined objects and constants of a peer's C++ bindings."""

import kinds
import tables

RENAMED = {
    "MPI_COMPLEX": ["F_COMPLEX"],
    "MPI_DOUBLE_COMPLEX": ["F_DOUBLE_COMPLEX"],
    "MPI_CXX_BOOL": ["BOOL"],
    "MPI_CXX_FLOAT_COMPLEX": ["COMPLEX"],
    "MPI_CXX_DOUBLE_COMPLEX": ["DOUBLE_COMPLEX"],
    "MPI_CXX_LONG_DOUBLE_COMPLEX": ["LONG_DOUBLE_COMPLEX"],
    "MPI_LONG_LONG": ["LONG_LONG", "LONG_LONG_INT"],
    "MPI_ERRORS_RETURN": ["ERRORS_RETURN", "ERRORS_THROW_EXCEPTIONS"],
}
# The tables of virtual functions that MPICH's programs take from its library, and their slots.
MPICH_TABLES = {"Comm": 60, "Datatype": 30, "File": 74, "Intercomm": 64, "Intracomm": 69, "Op": 7, "Win": 25}


def mangled(name: str) -> str:
    return f"N3MPI{len(name)}{name}E"


def variable(type: str, name: str, value: str) -> str:
    return f'{type} value_{name} asm("_Z{mangled(name)}") = {value};'


def class_of(handle: tables.Handle) -> str:
    if handle.kind == "comm":
        return "Comm_Null" if handle.name == "MPI_COMM_NULL" else "Intracomm"
    return kinds.HANDLES[handle.kind].removeprefix("MPI_")


def table(name: str, face: str) -> str:
    symbol = f'table_{name}{{}} asm("_ZTV{mangled(name)}")'
    if face == "mpich" and name in MPICH_TABLES:
        return f"extern const auto {symbol.format('')} = table_of_missing_functions<{MPICH_TABLES[name]}>();"
    return f"[[gnu::weak]] extern const Slot {symbol.format('[]')};"


def files(face: str) -> dict[str, str]:
    handles = [each for each in tables.handles(face) if each.kind not in ("message", "session")]
    lines = [table(name, face) for name in sorted({class_of(each) for each in handles} | MPICH_TABLES.keys())]
    for each in handles:
        value = f"{{virtuals_in(reinterpret_cast<const Slot*>(&table_{class_of(each)})), {each.name}}}"
        for name in RENAMED.get(each.name, [each.name.removeprefix("MPI_").replace("2", "TWO", each.name[4] == "2")]):
            lines.append(variable(f"Object<{kinds.HANDLES[each.kind]}>", name, value))
    # Open MPI's header defines the integers itself.
    wanted = ("void*", "char**", "char***") + ("int", "MPI_Offset") * (face == "mpich")
    for constant in tables.constants(face):
        if constant.type in wanted and constant.name.startswith("MPI_") and not constant.name.startswith("MPI_T_"):
            lines.append(variable(constant.type, constant.name.removeprefix("MPI_"), constant.name))
    exported = "".join(f'extern "C" {{ [[gnu::visibility("default")]] {line} }}\n' for line in lines)
    return {"objects.cpp": f'#include "cxx/classes.hpp"\n\nusing namespace tutti::cxx;\n\n{exported}'}
