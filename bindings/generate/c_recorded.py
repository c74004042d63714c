"""Writes what records calls for the profiler: a detour in each export, and the functions that the detours lead to."""

import re

import c_header
import tables
from tables import Function

# Calls that may communicate or wait, by category. The rest are local and quick, and count as the program's own time.
CATEGORIES = {
    "point_to_point": r"I?[bsr]?send(_init)?|I?m?recv|Recv_init|I?sendrecv(_replace)?|I?m?probe|P(send|recv)_init"
    r"|Pready\w*|Parrived|Start(all)?|(Wait|Test)(all|any|some)?|Request_free|Buffer_(detach|flush)",
    "collective": r"I?(barrier|bcast|(all)?reduce|reduce_scatter(_block)?|(ex)?scan|scatterv?|gatherv?"
    r"|(neighbor_)?(allgatherv?|alltoall[vw]?))(_init)?|Comm_i?agree",
    "one_sided": r"R?(put|get|accumulate|get_accumulate)|Fetch_and_op|Compare_and_swap"
    r"|Win_(fence|post|start|complete|wait|test|(un)?lock(_all)?|flush\w*)",
    "file": r"File_(open|close|sync|delete|preallocate|set_(size|view)|seek_shared|i?(read|write)\w*)",
    "setup": r"Init(_thread)?|Finalize|Abort|Pcontrol|Session_(init|finalize)|(Cart|Graph)_create|Cart_sub|Dist_graph_create\w*"
    r"|Comm_(i?dup\w*|split\w*|create(_group|_from_group)?|free|disconnect|accept|connect|join|spawn\w*|i?shrink)"
    r"|Intercomm_\w+|Win_(create(_dynamic)?|allocate(_shared)?|free)",
}

SEND_ARGUMENTS = "comm, dest, tag, bytes_in(count, datatype)"
OWN_PART = "{0}buf == MPI_IN_PLACE ? 0 : bytes_in({0}count, {0}type)"
AWAITED = "Awaited awaited(call, {}, {});"

SYNCHRONISED = "call.synchronise({}, Synchronisation::{});"
FILE_ACCESS = "call.access_file(fh, {}, bytes_in(count, datatype), {});"

# What the first fitting pattern notes before the call, and after it has succeeded: see c/tool/recorded_call.hpp.
# A collective's patterns are those of its blocking form.
NOTES = [
    (r"Pcontrol", "call.control(level);", ""),
    (r"I?[bsr]?send(_init)?", f"call.send({SEND_ARGUMENTS});", ""),
    (r"Psend_init", f"call.send({SEND_ARGUMENTS} * partitions);", ""),
    (r"Irecv|Recv_init", "call.post(source);", ""),
    (r"Precv_init", "call.post(dest);", ""),
    (r"Imrecv", "call.post(0);", ""),
    (r"Start", "", "call.start(1, request);"),
    (r"Startall", "", "call.start(count, array_of_requests);"),
    (r"Request_free", "call.forget(request);", ""),
    (r"Recv", "call.keep(status);", "call.find(Deed::received, comm, *status);"),
    (r"M?probe", "call.keep(status);", "call.find(Deed::probed, comm, *status);"),
    (r"Im?probe", "call.keep(status);", "if (*flag) call.find(Deed::probed, comm, *status);"),
    (r"Mrecv", "Awaited awaited(call, message, status);", "awaited.ended(0);"),
    (r"Isendrecv", "call.send(comm, dest, sendtag, bytes_in(sendcount, sendtype));", "call.use(*request); call.post(source);"),
    (r"Isendrecv_replace", "call.send(comm, dest, sendtag, bytes_in(count, datatype));", "call.use(*request); call.post(source);"),
    (
        r"Sendrecv",
        "call.send(comm, dest, sendtag, bytes_in(sendcount, sendtype)); call.keep(status);",
        "call.find(Deed::received, comm, *status);",
    ),
    (
        r"Sendrecv_replace",
        "call.send(comm, dest, sendtag, bytes_in(count, datatype)); call.keep(status);",
        "call.find(Deed::received, comm, *status);",
    ),
    (r"Wait", AWAITED.format("1, request", "status"), "awaited.ended(0);"),
    (r"Test", AWAITED.format("1, request", "status"), "if (*flag) awaited.ended(0);"),
    (r"(Wait|Test)any", AWAITED.format("count, array_of_requests", "status"), "awaited.ended(*index);"),
    (r"Waitall", AWAITED.format("count, array_of_requests", "array_of_statuses"), "awaited.all_ended();"),
    (r"Testall", AWAITED.format("count, array_of_requests", "array_of_statuses"), "if (*flag) awaited.all_ended();"),
    (
        r"(Wait|Test)some",
        AWAITED.format("incount, array_of_requests", "array_of_statuses"),
        "awaited.some_ended(*outcount, array_of_indices);",
    ),
    (r"Barrier|Comm_split", "call.meet(comm, 0);", ""),
    (r"Finalize", "call.meet(MPI_COMM_WORLD, 0);", ""),
    (r"Allreduce", "call.meet(comm, bytes_in(count, datatype));", ""),
    (r"Allgather|Alltoall", "call.meet(comm, bytes_in(recvcount, recvtype));", ""),
    (r"Allgatherv", f"call.meet(comm, {OWN_PART.format('send')});", ""),
    (r"Alltoallv", "call.meet(comm, bytes_in(comm, recvcounts, recvtype));", ""),
    (r"Alltoallw", "call.meet(comm, 0);", ""),
    (r"Reduce_scatter", "call.meet(comm, bytes_in(comm, recvcounts, datatype));", ""),
    (r"Reduce_scatter_block", "call.meet(comm, bytes_in(recvcount, datatype));", ""),
    (r"Bcast|Reduce", "call.join(comm, root, [&] { return bytes_in(count, datatype); });", ""),
    (r"Gatherv?", f"call.join(comm, root, [&] {{ return {OWN_PART.format('send')}; }});", ""),
    (r"Scatterv?", f"call.join(comm, root, [&] {{ return {OWN_PART.format('recv')}; }});", ""),
    (r"(ex)?scan", "call.join(comm, -1, [&] { return bytes_in(count, datatype); });", ""),
    (r"Neighbor_(allgatherv?|alltoall[vw]?)", "call.join(comm, -1, [] { return 0; });", ""),
    (r"Comm_(free|disconnect)", "call.leave(comm);", ""),
    (r"R?(put|accumulate)", "call.access(Deed::put, win, target_rank, bytes_in(target_count, target_datatype));", ""),
    (r"R?get(_accumulate)?", "call.access(Deed::got, win, target_rank, bytes_in(target_count, target_datatype));", ""),
    (r"Fetch_and_op|Compare_and_swap", "call.access(Deed::put, win, target_rank, bytes_in(1, datatype));", ""),
    (r"Win_(create(_dynamic)?|allocate(_shared)?)", "", SYNCHRONISED.format("*win", "created")),
    (r"Win_free", "if (win) " + SYNCHRONISED.format("*win", "freed"), ""),
    (r"Win_fence", SYNCHRONISED.format("win", "fence"), ""),
    (
        r"Win_lock",
        "using enum Synchronisation; call.synchronise(win, lock_type == MPI_LOCK_SHARED ? shared_lock : exclusive_lock, rank);",
        "",
    ),
    (r"Win_lock_all", SYNCHRONISED.format("win", "shared_lock"), ""),
    (r"Win_unlock", SYNCHRONISED.format("win", "unlock, rank"), ""),
    (r"Win_unlock_all", SYNCHRONISED.format("win", "unlock"), ""),
    (r"Win_flush(_local)?", SYNCHRONISED.format("win", "flush, rank"), ""),
    (r"Win_(flush(_local)?_all|complete)", SYNCHRONISED.format("win", "flush"), ""),
    (r"File_i?(read|write)_(at_all|all|ordered)(_begin)?", FILE_ACCESS.format(0, "true"), ""),
    (r"File_i?(read|write)_at", FILE_ACCESS.format("offset", "false"), ""),
    (r"File_i?(read|write)_shared", FILE_ACCESS.format("RecordedCall::at_shared_pointer", "false"), ""),
    (r"File_i?(read|write)", FILE_ACCESS.format("RecordedCall::at_own_pointer", "false"), ""),
]

# How the data of each collective flows: see c/tool/recorded_volume.hpp.
PATTERNS = {
    "gather": r"Gatherv?|Reduce",
    "scatter": r"Scatterv?|Bcast",
    "allgather": r"Allgatherv?|Allreduce|Barrier",
    "alltoall": r"Alltoall[vw]?",
    "reduce_scatter": r"Reduce_scatter(_block)?",
    "scan": r"Scan",
    "exscan": r"Exscan",
    "neighbors": r"Neighbor_(allgatherv?|alltoall[vw]?)",
}


def fits(pattern: str, function: Function) -> bool:
    return re.fullmatch(pattern, function.plain_name, re.IGNORECASE) is not None


def category_of(function: Function) -> str | None:
    return next((category for category, pattern in CATEGORIES.items() if fits(pattern, function)), None)


def operation_of(function: Function) -> str:
    """The same for a collective's three forms."""
    name = function.plain_name.lower()
    return name.removeprefix("i").removesuffix("_init") if category_of(function) == "collective" else name


def arguments(function: Function) -> list[str]:
    return [parameter.name for parameter in function.parameters]


def head(function: Function, abi: str) -> str:
    """The site comes last, so that the export leaves its arguments where they are."""
    parameters = [c_header.declaration(parameter, function.large, abi) for parameter in function.parameters]
    return f"[[gnu::noinline]] int record_{function.full_name.lower()}({', '.join([*parameters, 'const void* site'])})"


def declaration(function: Function, abi: str) -> list[str]:
    return [f"{head(function, abi)};"] if category_of(function) else []


def detour(function: Function) -> list[str]:
    if not category_of(function):
        return []
    passed = ", ".join([*arguments(function), "__builtin_return_address(0)"])
    return ["if (!tutti_internal_unrecorded) [[unlikely]]", f"    return record_{function.full_name.lower()}({passed});"]


def block_sizes(function: Function, side: str) -> str:
    counts = [name for name in (f"{side}count", f"{side}counts", "count") if function.find(name)]
    types = [name for name in (f"{side}type", f"{side}types", "datatype") if function.find(name)]
    return f"{{{counts[0]}, {types[0]}}}" if counts else "{}"


def trace(function: Function) -> str:
    name = operation_of(function)
    pattern = next((pattern for pattern, names in PATTERNS.items() if re.fullmatch(names, name, re.IGNORECASE)), None)
    if pattern is None:
        return ""
    buffer = "recvbuf" if pattern == "scatter" else "sendbuf"
    in_place = f"{buffer} == MPI_IN_PLACE" if function.find(buffer) else "false"
    sides = f"{block_sizes(function, 'send')}, {block_sizes(function, 'recv')}"
    # OTF2 has no neighbourhood collectives. Each is an all-to-all whose blocks for the other members are empty.
    collective = name if pattern != "neighbors" else "alltoallw" if name.endswith("w") else "alltoallv"
    root = "root" if function.find("root") else 0
    return f"call.trace(comm, tutti::profile::Collective::{collective}, {{Pattern::{pattern}, {sides}, {in_place}, {root}}});"


def notes(function: Function) -> tuple[str, str]:
    name = operation_of(function)
    before, after = next(((b, a) for pattern, b, a in NOTES if re.fullmatch(pattern, name, re.IGNORECASE)), ("", ""))
    makes_request = category_of(function) == "collective" or fits(r"I[bsr]?send|Im?recv|\w+_init", function)
    if not (before and makes_request and function.find("request")):
        return before, after
    return "", f"call.{'prepare' if function.plain_name.endswith('_init') else 'use'}(*request); {before}"


def definition(function: Function, abi: str) -> str:
    before, after = notes(function)
    again = f"P{function.full_name}({', '.join(arguments(function))})"
    lines = [f'RecordedCall call("{function.prefix}{function.plain_name}", Category::{category_of(function)}, site);']
    if before or after:
        after = f"{after} {trace(function)}".strip()
        locks_before = before not in ("", "call.keep(status);")
        lines += [f"if (!call.is_on()) return {again};", f"call.lock(); {before} call.unlock();" if locks_before else before]
        lines += [f"const int code = {again};", "call.lock();" * bool(after), "if (code) return call.fail(code);", after]
        lines += ["return MPI_SUCCESS;"]
    else:
        lines += [f"return {again};"]
    return f"\n{head(function, abi)} {{\n" + "".join(f"    {x}\n" for x in lines if x) + "}\n"


def unit(abi: str) -> str:
    definitions = [definition(function, abi) for function in tables.functions(abi) if category_of(function)]
    return '#include "c/tool/recorded_call.hpp"\n\nusing namespace tutti::c;\n' + "".join(definitions)
