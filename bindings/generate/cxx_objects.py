"""Writes the predefined objects and constants of a peer's C++ bindings."""

import cxx_classes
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
}
NULL_COMM_CLASSES = {"openmpi": "Comm_Null", "mpich": "Nullcomm"}


def mangled(name: str) -> str:
    return f"N3MPI{len(name)}{name}E"


def variable(type: str, name: str, value: str) -> str:
    return f'{type} value_{name} asm("_Z{mangled(name)}") = {value};'


def class_of(handle: tables.Handle, abi: str) -> str:
    if handle.kind == "comm":
        return NULL_COMM_CLASSES[abi] if handle.name == "MPI_COMM_NULL" else "Intracomm"
    return kinds.HANDLES[handle.kind].removeprefix("MPI_")


def table(name: str) -> str:
    """Open MPI's programs hold the tables themselves."""
    return f'[[gnu::weak, gnu::visibility("default")]] extern const Slot table_{name}[] asm("_ZTV{mangled(name)}");'


def files(abi: str) -> dict[str, str]:
    handles = [each for each in tables.handles(abi) if each.kind not in ("message", "session")]
    declarations = "".join(table(name) + "\n" for name in sorted({class_of(each, abi) for each in handles}))
    throwing = "{virtuals_in(table_Errhandler), tutti_internal_create_errhandler(throw_exception)}"
    lines = [variable("Object<MPI_Errhandler>", "ERRORS_THROW_EXCEPTIONS", throwing)]
    for each in handles:
        value = f"{{virtuals_in(table_{class_of(each, abi)}), {each.name}}}"
        for name in RENAMED.get(each.name, [each.name.removeprefix("MPI_").replace("2", "TWO", each.name[4] == "2")]):
            lines.append(variable(f"Object<{kinds.HANDLES[each.kind]}>", name, value))
    # Open MPI's header defines the integers itself.
    wanted = ("void*", "char**", "char***") + ("int", "MPI_Offset") * (abi == "mpich")
    for constant in tables.constants(abi):
        if constant.type in wanted and constant.name.startswith("MPI_") and not constant.name.startswith("MPI_T_"):
            lines.append(variable(constant.type, constant.name.removeprefix("MPI_"), constant.name))
    exported = "".join(f'extern "C" {{ [[gnu::visibility("default")]] {line} }}\n' for line in lines)
    preamble = '#include "cxx/classes.hpp"\n#include "cxx/hooks.hpp"\n\nusing namespace tutti::cxx;\n\n'
    methods = {"methods.cpp": cxx_classes.unit()} if abi == "mpich" else {}
    return {"objects.cpp": preamble + declarations + exported} | methods
