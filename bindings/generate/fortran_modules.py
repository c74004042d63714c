"""Writes mpif.h and the modules mpi and mpi_f08, for the standard ABI."""

import kinds
import tables
from c_header import value_type
from fortran_bind_c import label, needs_true_address
from fortran_entries import has_buffer, has_ierror, parameters, procedures
from fortran_peers import callbacks
from tables import Function, Parameter

ABI = "standard"
NOTICE = "! Tutti's MPI 5.0. Generated from the tables in bindings/tables."
INTEGER_KINDS = {"MPI_Aint": "MPI_ADDRESS_KIND", "MPI_Offset": "MPI_OFFSET_KIND", "MPI_Count": "MPI_COUNT_KIND"}
SYNONYMS = {"MPI_LONG_LONG": "MPI_LONG_LONG_INT", "MPI_C_FLOAT_COMPLEX": "MPI_C_COMPLEX"}
# What mpif.h demands of the compiler's options, and a kind that is 2 if that holds and 1 if not.
KIND_CHECKS = {
    "Tutti_needs_4_byte_INTEGER": "8/kind(0)",
    "Tutti_needs_8_byte_REAL8": "1+8/kind(0._8)*(kind(0._8)/8)",
}
ANY_TYPE = "type(*), dimension(*)"


def integer_constants() -> dict[str, int]:
    found = {"MPI_ADDRESS_KIND": 8, "MPI_OFFSET_KIND": 8, "MPI_COUNT_KIND": 8, "MPI_INTEGER_KIND": 4}
    for constant in tables.constants(ABI):
        name = constant.name
        if name.startswith("MPI_F_"):
            found[name.replace("_F_", "_")] = int(constant.value) + (name != "MPI_F_STATUS_SIZE")
        elif constant.type == "int" and not name.startswith("MPI_T_"):
            # A string's greatest length leaves out C's terminator.
            found[name] = int(constant.value, 0) - name.startswith("MPI_MAX_")
    return found


def handle_constants() -> list[tuple[str, str, int]]:
    handles = tables.handles(ABI)
    found = [(each.name, kinds.HANDLES[each.kind], each.fortran) for each in handles]
    return found + [(SYNONYMS[name], type, value) for name, type, value in found if name in SYNONYMS]


def constants(typed: bool) -> list[str]:
    """Every named constant and special variable, in statements that fit fixed and free form."""
    values = [("integer", name, str(value)) for name, value in integer_constants().items()]
    values.append(
        ("integer(MPI_OFFSET_KIND)", "MPI_DISPLACEMENT_CURRENT", str(tables.number(ABI, "MPI_DISPLACEMENT_CURRENT")))
    )
    values += [
        ("logical", name, f".{str(typed).lower()}.")
        for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING")
    ]
    for name, type, value in handle_constants():
        values.append((f"type({type})", name, f"{type}({value})") if typed else ("integer", name, str(value)))
    lines = [line for type, name, value in values for line in (f"{type} {name}", f"parameter ({name}={value})")]
    shapes = {
        "MPI_STATUS_IGNORE": "type(MPI_Status) {}" if typed else "integer {}(MPI_STATUS_SIZE)",
        "MPI_STATUSES_IGNORE": "type(MPI_Status) {}(1)" if typed else "integer {}(MPI_STATUS_SIZE,1)",
        "MPI_ARGV_NULL": "character {}(1)",
        "MPI_ARGVS_NULL": "character {}(1,1)",
    } | dict.fromkeys(("MPI_ERRCODES_IGNORE", "MPI_UNWEIGHTED", "MPI_WEIGHTS_EMPTY"), "integer {}(1)")
    for each in tables.sentinels(ABI):
        lines += [shapes.get(each.name, "integer {}").format(each.name), f"common /{each.block}/ {each.name}"]
    return lines


def kind_checks() -> list[str]:
    """A failed check is a type mismatch, for which the compiler prints the argument's name. In the scope of an
    interface, the intrinsics take no name from the program."""
    lines = ["interface", f"subroutine Tutti_check_kinds({', '.join(f'x{i}' for i in range(len(KIND_CHECKS)))})"]
    for index, (name, kind) in enumerate(KIND_CHECKS.items()):
        check = f"Tutti_check{index}"
        lines += ["interface", f"pure integer function {check}({name})", f"integer(2), intent(in) :: {name}"]
        lines += ["end function", "end interface", f"integer x{index}({check}(int(0,{kind})))"]
    return [*lines, "end subroutine", "end interface"]


def is_function(function: Function) -> bool:
    return "returns" in function.options and not has_ierror(function)


def include_file() -> str:
    lines = kind_checks() + constants(typed=False) + [f"external {name.upper()}" for name in callbacks()]
    for function in procedures(ABI):
        for name in (function.full_name, "P" + function.full_name) if is_function(function) else ():
            lines += [f"{scalar_type(function.options['returns'], False, False)} {name}", f"external {name}"]
    return NOTICE + "\n" + "".join(f"      {line}\n" for line in lines)


def scalar_type(kind: str, large: bool, typed: bool) -> str:
    if kind in kinds.HANDLES:
        return f"type({kinds.HANDLES[kind]})" if typed else "integer"
    if kind == "f08_status" or (kind == "status" and typed):
        return "type(MPI_Status)"
    if kind in ("string", "text", "argv", "argvs", "commands"):
        return "character(*)"
    if kind in ("attribute", "state"):
        return "integer(MPI_ADDRESS_KIND)"
    if kind in ("pointer", "detached"):
        return "type(c_ptr)"
    if kind in ("logical", "truth", "double"):
        return "real(8)" if kind == "double" else "logical"
    integer_kind = None if kind == "aint32" else INTEGER_KINDS.get(value_type(kind, large, ABI))
    return f"integer({integer_kind})" if integer_kind else "integer"


def shape(parameter: Parameter, typed: bool) -> str:
    extents = ["MPI_STATUS_SIZE"] * (parameter.kind == "status" and not typed)
    extents += {"range": ["3"], "argvs": ["count"]}.get(parameter.kind, [])
    extents += ["*"] * (parameter.is_array or parameter.kind in ("argv", "argvs", "commands"))
    return f"({', '.join(extents)})" if extents else ""


def declare(parameter: Parameter, function: Function, typed: bool) -> list[str]:
    kind, name = parameter.kind, parameter.name
    if kinds.is_callback(kind):
        # The standard gives MPI_Keyval_create no form in mpi_f08, so nothing is demanded of its procedures.
        checked = typed and function.name != "Keyval_create"
        return [f"procedure(MPI_{kind}) :: {name}" if checked else f"external :: {name}"]
    # A buffer has no intent, or the compiler would assume that its address is not kept.
    if kind in ("choice", "place") and (typed or needs_true_address(function)):
        lasts = needs_true_address(function) or function.plain_name.endswith(("_begin", "_end"))
        return [f"type(*), dimension(..){', asynchronous' * lasts} :: {name}"]
    if kind == "truth" or (not typed and kind in ("choice", "place", "pointer", "detached")):
        return [f"!GCC$ attributes no_arg_check :: {name}", f"{ANY_TYPE} :: {name}"]
    # Not intent(out), since a call may leave an output as it was. A callback may write to its extra state.
    intent = "" if kind == "state" else f", intent({'inout' if parameter.is_output else 'in'})"
    return [f"{scalar_type(kind, function.large, typed)}{intent} :: {name}{shape(parameter, typed)}"]


def procedure(
    name: str, arguments: list[str], declarations: list[str], returns: str | None = None, suffix: str = ""
) -> list[str]:
    unit = "function" if returns else "subroutine"
    result = [f"{returns} :: {name}"] if returns else []
    body = ["import", "implicit none", *declarations, *result]
    return [f"{unit} {name}({', '.join(arguments)}){suffix}", *(f"  {line}" for line in body), f"end {unit}"]


def interface_body(function: Function, name: str, typed: bool) -> list[str]:
    arguments = [each.name for each in parameters(function)] + ["ierror"] * has_ierror(function)
    lines = [line for each in parameters(function) for line in declare(each, function, typed)]
    lines += [f"integer{', optional' * typed}, intent(out) :: ierror"] * has_ierror(function)
    returns = function.options["returns"] if is_function(function) else None
    binding = f' bind(c, name="{label(name)}")' if needs_true_address(function) else ""
    return procedure(name, arguments, lines, returns and scalar_type(returns, False, typed), binding)


def callback_interface(callback: Function) -> list[str]:
    types = {
        each.name: "type(c_ptr), value" if each.kind == "choice" else scalar_type(each.kind, False, True)
        for each in callback.parameters
    } | ({} if "void" in callback.options else {"ierror": "integer"})
    return procedure(callback.full_name, list(types), [f"{type} :: {name}" for name, type in types.items()])


def generics(prefix: str) -> list[str]:
    """The interfaces of mpi_f08. A twin shares the plain name, unless its arguments cannot tell the two apart."""
    groups: dict[str, list[str]] = {}
    for function in procedures(ABI):
        if function.large and all(each.kind not in ("count", "disp", "part") for each in function.parameters):
            continue
        apart = any(kinds.is_callback(each.kind) for each in function.parameters)
        generic = prefix + (function.full_name if apart else function.full_name.removesuffix("_c"))
        specific = prefix + function.full_name + ("_f08ts" if has_buffer(function) else "_f08")
        groups.setdefault(generic, []).extend(interface_body(function, specific, typed=True))
    return [line for name, bodies in groups.items() for line in block(f"interface {name}", bodies)]


def block(opening: str, lines: list[str]) -> list[str]:
    return [opening, *(f"  {line}" for line in lines), "end interface"]


def fortran_only(typed: bool) -> list[str]:
    ierror = f"integer{', optional' * typed}, intent(out) :: ierror"
    lines = []
    for prefix in ("", "P"):
        sizeof = ["type(*), dimension(..) :: x", "integer, intent(out) :: size", ierror]
        lines += procedure(f"{prefix}MPI_Sizeof", ["x", "size", "ierror"], sizeof)
        lines += procedure(f"{prefix}MPI_F_sync_reg", ["buf"], ["type(*), dimension(..), asynchronous :: buf"])
    return block("interface", lines)


def predefined_callbacks() -> list[str]:
    types = {each.name: each.type.rstrip("*") for each in tables.constants(ABI)}
    return [f"procedure({types[name.upper()]}) :: {name.upper()}" for name in callbacks()]


def module(name: str, lines: list[str]) -> str:
    opening = ["use, intrinsic :: iso_c_binding, only: c_ptr", *["use tutti_mpi_types"] * (name != "tutti_mpi_types")]
    body = "".join(f"  {line}\n" for line in [*opening, "implicit none", "private :: c_ptr", *lines])
    return f"{NOTICE}\nmodule {name}\n{body}end module\n"


def types_module() -> str:
    types = list(kinds.HANDLES.values())
    lines = [line for type in types for line in (f"type, bind(c) :: {type}", "  integer :: MPI_VAL", "end type")]
    lines += ["type, bind(c) :: MPI_Status", "  integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR"]
    lines += [f"  integer, private :: hidden({tables.number(ABI, 'MPI_F_STATUS_SIZE') - 3})", "end type"]
    functions = []
    for operator, word in (("==", "equal"), ("/=", "unequal")):
        lines += block(f"interface operator({operator})", [f"module procedure {word}_{type}" for type in types])
        for type in types:
            lines.append(f"private :: {word}_{type}")
            functions += [
                f"elemental logical function {word}_{type}(left, right)",
                f"  type({type}), intent(in) :: left, right",
            ]
            functions += [f"  {word}_{type} = left%MPI_VAL {operator} right%MPI_VAL", "end function"]
    return module("tutti_mpi_types", [*lines, "contains", *functions])


def legacy_module() -> str:
    plain = [function for function in procedures(ABI) if not function.name.endswith("_c")]
    bodies = [
        line for each in plain for p in ("", "P") for line in interface_body(each, p + each.full_name, typed=False)
    ]
    externals = [f"external :: {name.upper()}" for name in callbacks()]
    return module("mpi", constants(typed=False) + externals + block("interface", bodies) + fortran_only(typed=False))


def f08_module() -> str:
    abstract = [
        line for each in tables.callbacks() if "c_only" not in each.options for line in callback_interface(each)
    ]
    lines = constants(typed=True) + block("abstract interface", abstract) + predefined_callbacks()
    return module("mpi_f08", lines + generics("") + generics("P") + fortran_only(typed=True))


def extension_module(base: str) -> str:
    """Open MPI keeps the MPIX_ names in modules of their own."""
    names = [each.name for each in tables.constants("standard")] + [each.name for each in tables.handles("standard")]
    names += [each.name for each in procedures("standard")]
    uses = "".join(f"  use {base}, only: {name}\n" for name in dict.fromkeys(names) if name.startswith("MPIX_"))
    return f"{NOTICE}\nmodule {base}_ext\n{uses}end module\n"


def files() -> dict[str, str]:
    return {
        "mpif.h": include_file(),
        "tutti_mpi_types.f90": types_module(),
        "mpi.f90": legacy_module(),
        "mpi_f08.f90": f08_module(),
        "mpif-ext.h": "! Open MPI keeps the MPIX_ names here. Tutti's mpif.h has them.\n",
        "mpi_ext.f90": extension_module("mpi"),
        "mpi_f08_ext.f90": extension_module("mpi_f08"),
    }
