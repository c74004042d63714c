"""Writes the exported functions, which call the hand-written ones in bindings/c."""

import re
from pathlib import Path

import c_recorded
import tables
from c_header import signature
from tables import Function

PREAMBLE = '#include "abi/abi.hpp"\n#include "abi/caller.hpp"\n#include "c/call.hpp"\n#include "c/channels.hpp"\n#include "c/guard.hpp"\n'
# A program may loop on these until a peer has acted, as on the calls that the profiler records.
ALSO_POLLED = r"Request_get_status\w*|Cancel|Buffer_iflush|\w+flush_buffer|File_get_(size|position_shared)|Comm_ack_failed"
# These touch nothing but their channel and the communicators and windows on it.
ON_COMMUNICATOR = (
    r"i?[sr]?send|i?recv|sendrecv(_replace)?|i?m?probe|i?(barrier|bcast|(all)?gatherv?|scatterv?|alltoall[vw]?"
    r"|(all)?reduce|reduce_scatter(_block)?|(ex)?scan|neighbor_all(gatherv?|toall[vw]?))"
)
ON_WINDOW = (
    r"r?(put|get|(get_)?accumulate)|fetch_and_op|compare_and_swap"
    r"|Win_(fence|post|start|complete|wait|test|sync|(un)?lock(_all)?|flush(_local)?(_all)?)"
)
ON_REQUESTS = r"(Wait|Test)(any|all|some)?|Start(all)?"
ONLY_READS = r"Comm_rank|Comm_size|Get_count|Test_cancelled|Type_size|Type_get_extent"


def find_bindings() -> tuple[list[Path], dict[str, Path]]:
    """The sources in bindings/c, and the one that defines each function."""
    folder = tables.BINDINGS / "c"
    sources = sorted(path.relative_to(folder) for path in folder.rglob("*.cpp"))
    homes: dict[str, Path] = {}
    for source in sources:
        for name in re.findall(r"^(?:\[\[gnu::always_inline\]\] inline )?[\w:]+ ([A-Z]\w*)\([^;{]*\{", (folder / source).read_text(), re.MULTILINE):
            if homes.setdefault(name, source) != source:
                raise SystemExit(f"bindings/c/{source} and bindings/c/{homes[name]} both define {name}")
    return sources, homes


def binding_of(function: Function, homes: dict[str, Path]) -> str | None:
    # MPICH's MPIX_Grequest_start shares a name, but not its parameters, with the standard's function.
    own = [] if function.full_name == "MPIX_Grequest_start" else [function.name]
    names = own + [function.plain_name] * function.large + [function.options.get("like", "")]
    return next((name for name in names if name in homes), None)


def channels_of(function: Function) -> str:
    """The further argument of a call that needs only some of the engine's channels."""
    names = {parameter.name for parameter in function.parameters}
    if c_recorded.fits(ON_COMMUNICATOR, function):
        return ", tutti::c::ChannelOfCommunicator{comm}"
    if c_recorded.fits(ON_WINDOW, function):
        return ", tutti::c::ChannelOfWindow{win}"
    if c_recorded.fits("i?mrecv", function):
        return ", tutti::c::ChannelOfMessage{message}"
    if c_recorded.fits(ON_REQUESTS, function):
        requests = "1, request" if "request" in names else f"{function.parameters[0].name}, array_of_requests"
        return f", tutti::c::ChannelsOfRequests{{{requests}}}"
    return ", tutti::c::AnyChannel{}" if c_recorded.fits(ONLY_READS, function) else ""


def body(function: Function, binding: str | None) -> list[str]:
    site = "tutti::abi::call_site(__builtin_return_address(0))"
    record = f'const tutti::c::Call call{{tutti::library::lock, "{function.full_name}", {site}{channels_of(function)}}};'
    if binding is None:
        fails = "returns" in function.options
        return (
            [record, "tutti::c::unsupported();", "return {};"] if fails else [record, "return tutti::c::unsupported();"]
        )
    call = f"tutti::c::{binding}({', '.join(parameter.name for parameter in function.parameters)})"
    if "completes" in function.options:
        call = f"tutti::c::after_synchronising({call}, win{', rank' if function.find('rank') else ''})"
    result = f"return {call};"
    if "bare" in function.options:
        return [result]
    communicates = c_recorded.category_of(function) or c_recorded.fits(ALSO_POLLED, function)
    return [record, "tutti::c::count_call();", result] if communicates else [record, result]


def export(function: Function, binding: str | None, abi: str) -> str:
    strong = "P" + function.full_name
    aliases = [function.full_name]
    if function.options.get("mpix") == abi and not function.large:
        aliases += [f"MPIX_{function.name}", f"PMPIX_{function.name}"]
    lines = [
        *['#include "c/staging.hpp"'] * ("completes" in function.options),
        *c_recorded.declaration(function, abi),
        f'extern "C" {signature(function, strong, abi)} {{',
        *(f'    asm(".weak {alias}");' for alias in aliases),  # link-time optimisation forgets the attribute below
        *(f"    {line}" for line in c_recorded.detour(function) + body(function, binding)),
        "}",
    ]
    lines += [
        f'extern "C" [[gnu::weak, gnu::alias("{strong}"), gnu::visibility("default")]] decltype({strong}) {alias};'
        for alias in aliases
    ]
    return "\n" + "\n".join(lines) + "\n"


def units(abi: str) -> dict[str, str]:
    """A translation unit for each source, one for the functions that none defines, and the list of those."""
    sources, homes = find_bindings()
    files = {f"c/{source}": f'#include "c/{source}"\n\n{PREAMBLE}' for source in sources}
    files["unsupported.cpp"] = PREAMBLE + '\n#pragma GCC diagnostic ignored "-Wunused-parameter"\n'
    files["unsupported.txt"] = ""
    for function in tables.functions(abi):
        binding = binding_of(function, homes)
        files[f"c/{homes[binding]}" if binding else "unsupported.cpp"] += export(function, binding, abi)
        if binding is None:
            files["unsupported.txt"] += function.full_name + "\n"
    return files
