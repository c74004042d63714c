"""Writes the BIND(C) procedures through which Tutti's modules make the calls that need a buffer where it lies.

For any other procedure gfortran copies some sections, and the copy ends with the call. Each of these stages its
sections itself, and calls the procedure of the standard's name, which a profiler may have replaced.
"""

from fortran_entries import CALLER, DIRECTIONS, Form, body, has_buffer, keep_sections, names, procedures, transfer
from tables import Function

ABI = "standard"


def needs_true_address(function: Function) -> bool:
    has_place = any(each.kind == "place" for each in function.parameters) and not function.find("fh")
    return has_place or (has_buffer(function) and transfer(function) is not None)


def label(symbol: str) -> str:
    """The name in C, given that of the procedure that it calls."""
    return "tutti_fortran_" + symbol.lower()


def count_and_type(function: Function, buffer: str) -> str:
    side = buffer.removesuffix("buf").removesuffix("addr")
    count = next((f"*{name}" for name in (f"{side}count", "count") if function.find(name)), "0")
    type = next((name for name in (f"{side}type", f"{side}datatype", "datatype") if function.find(name)), "nullptr")
    return f"{count}, {type}"


def definition(function: Function, form: Form, symbol: str) -> str:
    buffers = {each.name: each for each in function.parameters if each.kind in ("choice", "place")}
    parameters = body(function, form, ABI).parameters
    lines = [CALLER]
    passed = {"ierror": "&code"}
    for name, each in buffers.items():
        address = f"{name}_.data()" if each.kind == "choice" else f"{name}->base"
        if each.kind == "choice":
            lines.append(f"Section {name}_({name}, {DIRECTIONS[each.direction]}, {count_and_type(function, name)});")
        elif function.find("size"):
            refusal = f'tutti_internal_refuse_section("{function.full_name}")'
            lines.append(f"if ({name}->base && !is_contiguous(*{name}, {name}->width())) return report(ierror, {refusal});")
        if form is Form.F08TS:
            lines.append(f"Descriptor {name}_first = Descriptor::scalar({address}, {name}->element_size);")
        passed[name] = f"&{name}_first" if form is Form.F08TS else address
    lines += ["MPI_Fint code = MPI_SUCCESS;", f"{symbol}_({', '.join(passed.get(name, name) for _, name in parameters)});"]
    lines += [*keep_sections(function), "report(ierror, code);"]
    declared = ", ".join(f"{'const CDescriptor*' if name in buffers else type} {name}" for type, name in parameters)
    head = f'\nextern "C" [[gnu::visibility("default")]] void {label(symbol)}({declared}) {{\n'
    return head + "".join(f"    {line}\n" for line in lines) + "}\n"


def definitions() -> str:
    return "".join(
        definition(function, form, prefix + symbol.removesuffix("_"))
        for function in procedures(ABI)
        if needs_true_address(function)
        for form in (Form.LEGACY, Form.F08TS)
        for symbol in names(function, form, ABI)[:1]
        for prefix in ("", "p")
    )
