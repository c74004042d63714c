"""Writes an ABI's mpi.h."""

from string import Template

import kinds
import tables
from tables import Constant, Function, Handle, Parameter

ENUMERATIONS = ("MPI_T_cb_safety", "MPI_T_source_order")
STATUS_FIELDS = {
    "standard": ("int MPI_SOURCE", "int MPI_TAG", "int MPI_ERROR", "int MPI_internal[5]"),
    "openmpi": ("int MPI_SOURCE", "int MPI_TAG", "int MPI_ERROR", "int cancelled", "unsigned bytes[2]"),
    "mpich": (
        "unsigned bytes_low",
        "unsigned bytes_high_and_cancelled",
        "int MPI_SOURCE",
        "int MPI_TAG",
        "int MPI_ERROR",
    ),
}


def value_type(kind: str, large: bool, abi: str) -> str:
    if kind in kinds.TWINNED:
        return kinds.TWINNED[kind][large or (kind == "part" and abi != "standard")]
    return kinds.VALUES.get(kind, f"MPI_{kind}")


def declaration(parameter: Parameter, large: bool, abi: str) -> str:
    kind, name = parameter.kind, parameter.name
    const = "" if parameter.is_output else "const "
    if kind in kinds.FIXED:
        return kinds.FIXED[kind].format(name)
    if kind in kinds.REFERENCES:
        return f"{const}{kinds.REFERENCES[kind]}* {name}"
    type = value_type(kind, large, abi)
    if parameter.is_array:
        # A compiler warns of a small constant, such as MPI_UNWEIGHTED, given for a parameter written as an array.
        return f"{const}{type}* {name}"
    return f"{type}* {name}" if parameter.is_output or kinds.is_callback(kind) else f"{type} {name}"


def signature(function: Function, name: str, abi: str) -> str:
    parameters = [declaration(parameter, function.large, abi) for parameter in function.parameters]
    returns = "void" if "void" in function.options else kinds.VALUES[function.options.get("returns", "int")]
    return f"{returns} {name}({', '.join(parameters + ['...'] * function.variadic) or 'void'})"


def handle_type(type: str, abi: str) -> str:
    if abi == "mpich" and type != "MPI_File":
        return f"typedef int {type};"
    return f"typedef struct MPI_ABI_{type.removeprefix('MPI_')}* {type};"


def handle_definition(handle: Handle, abi: str) -> str:
    type = kinds.HANDLES[handle.kind]
    if abi == "openmpi":
        return f"extern const char {handle.value}[];\n#define {handle.name} (({type})(void*){handle.value})"
    return f"#define {handle.name} (({type}){handle.value})"


def constant_definition(constant: Constant) -> str:
    if constant.is_function:
        return f"{constant.type.rstrip('*')} {constant.value};\n#define {constant.name} (&{constant.value})"
    if constant.type != "int":
        return f"#define {constant.name} (({constant.type}){constant.value})"
    return f"#define {constant.name} " + (f"({constant.value})" if constant.value[0] == "-" else constant.value)


def enumeration(type: str, abi: str) -> str:
    members = [f"    {each.name} = {each.value}" for each in tables.constants(abi) if each.type == type]
    return f"typedef enum {type} {{\n" + ",\n".join(members) + f"\n}} {type};"


def header(abi: str) -> str:
    functions = tables.functions(abi)
    parts = {
        "handle_types": [handle_type(type, abi) for type in kinds.HANDLES.values()],
        "status_fields": [f"    {field};" for field in STATUS_FIELDS[abi]],
        "enumerations": [enumeration(type, abi) for type in ENUMERATIONS],
        "callbacks": [f"typedef {signature(each, each.full_name, abi)};" for each in tables.callbacks()],
        "handles": [handle_definition(handle, abi) for handle in tables.handles(abi)],
        "constants": [constant_definition(each) for each in tables.constants(abi) if each.type not in ENUMERATIONS],
        "functions": [signature(each, each.full_name, abi) + ";" for each in functions],
        "profiling_functions": [signature(each, "P" + each.full_name, abi) + ";" for each in functions],
    }
    template = Template((tables.BINDINGS / "generate" / "mpi.h.in").read_text())
    return template.substitute({name: "\n".join(lines) for name, lines in parts.items()}, abi=abi)
