"""Tells which functions the profiler records, and what they move, from their bodies in functions.txt."""

import re

TRANSLATION = "pe = translated(at, ctx, pe), "
PARTY = r"(?P<party>from_c\(team\)|TeamHandle::world|\{PE_start[^}]*\})"
BYTES = r"(?P<bytes>bytes_of\([^,]+, (?:\d+|sizeof\([^)]+\))\))"
STRIDES = r"(?P<strides>\{[^}]*\})"
DATA = r"dest, source"

# The first pattern that fits a body gives the arguments of RecordedCall after the caller. PE is the world's number.
RULES = [
    (r"level$", "level"),
    (r"put_value\(", "Deed::put, PE, sizeof value"),
    (r"get_value\(|(fetch_and|start_update)<no_op", "Deed::got, PE, sizeof *source"),
    (rf"put\(at, {DATA}, {BYTES}", r"Deed::put, PE, \g<bytes>"),
    (rf"get\(at, {DATA}, {BYTES}", r"Deed::got, PE, \g<bytes>"),
    (rf"put_strided\(at, {DATA}, {STRIDES}", r"Deed::put, PE, bytes_in(\g<strides>)"),
    (rf"get_strided\(at, {DATA}, {STRIDES}", r"Deed::got, PE, bytes_in(\g<strides>)"),
    (r"shmem::signal\(", "Deed::put, PE, sizeof signal"),
    (r"fetch_and<|start_update<|compare_and_swap\(", "Deed::put, PE, sizeof *dest"),
    (r"wait_for|await_|quiet\(|!?acquire_lock|release_lock", "Category::one_sided"),
    (rf"(barrier|synchronise)\(at, {PARTY}", r"Deed::met, Party(\g<party>), -1, 0"),
    (rf"broadcast\(at, {PARTY}, {DATA}, {BYTES}", r"Deed::joined, Party(\g<party>), PE_root, \g<bytes>"),
    (rf"collect\w*\(at, {PARTY}, {DATA}, {BYTES}", r"Deed::met, Party(\g<party>), -1, \g<bytes>"),
    (rf"exchange\(at, {PARTY}, {DATA}, {STRIDES}", r"Deed::met, Party(\g<party>), -1, bytes_in(\g<strides>)"),
    (rf"reduce\(at, {PARTY}, {DATA}, nreduce", r"Deed::met, Party(\g<party>), -1, bytes_of(nreduce, sizeof *dest)"),
    (rf"reduce\(at, {PARTY}, {DATA}, nelems", r"Deed::joined, Party(\g<party>), -1, bytes_of(nelems, sizeof *dest)"),
    (r"(give\(provided, )?initialize|start_once|finalize|exit_job|(re|de)?allocate|split_|destroy", "Category::setup"),
]


def record_arguments(body: str) -> str | None:
    """None for a function that neither communicates nor waits."""
    target = "translated(at, ctx, pe)" if body.startswith(TRANSLATION) else "pe"
    for pattern, arguments in RULES:
        if match := re.match(pattern, body.removeprefix(TRANSLATION)):
            return "at, " + re.sub(r"\bPE\b", target, match.expand(arguments))
    return None
