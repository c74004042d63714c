"""Writes OpenSHMEM's headers and exported functions from functions.txt, into the folder that is given."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import recorded

HERE = Path(__file__).parent
ACTIVE_SET = ["PE_start", "logPE_stride", "PE_size"]
# What OP stands for, where it is not the word itself.
SPELLINGS = {
    "add": "sum",
    "and": "band",
    "or": "bor",
    "xor": "bxor",
    "wait_until": "blocking",
    "test": "nonblocking",
    "fcollect": "collect_equal",
    "inscan": "Fold::inclusive_prefix",
    "exscan": "Fold::exclusive_prefix",
}


@dataclass(frozen=True)
class Function:
    result: str
    name: str
    parameters: str
    body: str

    def declaration(self, prefix: str = "") -> str:
        return f"{self.result} {prefix}{self.name}({self.parameters})"

    def with_context(self) -> "Function":
        parameters = "shmem_ctx_t ctx" + ("" if self.parameters == "void" else f", {self.parameters}")
        body = f"pe = translated(at, ctx, pe), {self.body}" if self.parameters.endswith("int pe") else self.body
        return Function(self.result, self.name.replace("shmem_", "shmem_ctx_"), parameters, body)

    def instance(self, member: str) -> "Function":
        if is_size(member):
            name, spelled, size = self.name.replace("@", member), "void", 1 if member == "mem" else int(member) // 8
        else:
            name, spelled, size = self.name.replace("@", "").replace("_", f"_{member}_", 1), c_type(member), 0

        def fill(text: str) -> str:
            return re.sub(r"\bT\b", spelled, text).replace("SIZE", str(size or f"sizeof({spelled})"))

        return Function(fill(self.result), name, fill(self.parameters), fill(self.body))


@dataclass(frozen=True)
class Row:
    members: list[str]
    flags: list[str]
    pattern: Function

    def functions(self) -> list[Function]:
        plain = [self.pattern.instance(member) for member in self.members] or [self.pattern]
        return plain + [function.with_context() for function in plain if "ctx" in self.flags]


def is_size(member: str) -> bool:
    return member == "mem" or member.isdigit()


def is_typedef(member: str) -> bool:
    return member[-1].isdigit() or member in ("size", "ptrdiff")


def c_type(member: str) -> str:
    if is_typedef(member):
        return f"{member}_t"
    irregular = {"schar": "signed char", "complexf": "float _Complex", "complexd": "double _Complex"}
    return irregular.get(member) or re.sub("^u", "unsigned ", re.sub("long(?=.)", "long ", member))


def read_table() -> tuple[list[Row], dict[str, list[str]]]:
    sets: dict[str, list[str]] = {}
    rows: list[Row] = []

    def members(names: str) -> list[str]:
        return [member for name in names.split() for member in sets.get(name, [name])]

    for line in (HERE / "functions.txt").read_text().splitlines():
        if definition := re.fullmatch(r"(\w+) = (.*)", line):
            sets[definition[1]] = members(definition[2])
        elif line and not line.startswith("#"):
            names, flags, declaration, body = (field.strip() for field in line.split("|", 3))
            rows += [Row(members(names), flags.split(), pattern) for pattern in patterns(declaration, body)]
    return rows, sets


def patterns(declaration: str, body: str) -> Iterator[Function]:
    parts = re.fullmatch(r"(\S+) ([\w@]*)(?:\{(.*)\}([\w@]*))?\((.*)\)", declaration)
    if not parts:
        raise SystemExit(f"functions.txt: cannot read the declaration '{declaration}'")
    result, head, words, tail, parameters = parts.groups("")
    parameters = parameters.replace("ACTIVE_SET", ", ".join(f"int {name}" for name in ACTIVE_SET))
    body = body.replace("ACTIVE_SET", f"{{{', '.join(ACTIVE_SET)}}}")
    for word in words.split(","):
        yield Function(result, head + word + tail, parameters, re.sub(r"\bOP\b", SPELLINGS.get(word, word), body))


def generic_macro(row: Row) -> str:
    """Chooses by the first pointer to T. Every typedef is one of C's own types, so it needs no case."""
    name, parameters = row.pattern.name.replace("@", ""), row.pattern.parameters
    typed = [(c_type(m), row.pattern.instance(m)) for m in row.members if not is_size(m) and not is_typedef(m)]
    qualifiers = ["", "const "] if parameters.startswith("const") else ["", "volatile "]

    def cases(has_context: bool) -> str:
        return ", ".join(
            f"{qualifier}{spelled}*: {(function.with_context() if has_context else function).name}"
            for spelled, function in typed
            for qualifier in qualifiers
        )

    first, second = "TUTTI_SHMEM_FIRST(__VA_ARGS__, 0)", "TUTTI_SHMEM_SECOND(__VA_ARGS__, 0)"
    if not typed:
        choice = f"{first}, shmem_ctx_t: {row.pattern.with_context().name}, default: {name}"
    elif "ctx" in row.flags:
        choice = f"{first}, shmem_ctx_t: _Generic({second}, {cases(True)}, default: 0), {cases(False)}"
    else:
        choice = f"{second if parameters.startswith('shmem_team_t') else first}, {cases(False)}"
    return f"#define {name}(...) _Generic({choice})(__VA_ARGS__)"


def recording(function: Function) -> tuple[str, str]:
    """A twin that records the call and makes it again, and the detour to it. Apart, it costs the export no frame."""
    arguments = recorded.record_arguments(function.body)
    if arguments is None:
        return "", ""
    parameters = [] if function.parameters == "void" else function.parameters.removesuffix(", ...").split(", ")
    names = [parameter.split()[-1] for parameter in parameters]
    twin = replace(function, parameters=", ".join([*parameters, "const void* site"]))
    text = f"""{function.declaration("p")};
[[gnu::noinline]] static {twin.declaration("record_")} {{
    const Caller at{{"{function.name}", site}};
    const RecordedCall recorded({arguments});
    return p{function.name}({", ".join(names)});
}}
"""
    return text, f"""
    if (!tutti_internal_unrecorded) [[unlikely]]
        return record_{function.name}({", ".join([*names, "__builtin_return_address(0)"])});"""


def definition(function: Function) -> str:
    name = function.name
    verb = "static_cast<void>" if function.result == "void" else "return "
    twin, detour = recording(function)
    return f"""{twin}{function.declaration("p")} {{{detour}
    [[maybe_unused]] const Caller at{{"{name}", __builtin_return_address(0)}};
    {verb}({function.body});
}}
[[gnu::weak, gnu::alias("p{name}")]] decltype(p{name}) {name};
"""


def unit(functions: list[Function]) -> str:
    return fill_in("exports.cpp.in", FUNCTIONS="\n".join(map(definition, functions)))


def fill_in(template: str, **texts: str) -> str:
    return re.sub(r"@(\w+)@", lambda match: texts[match[1]], (HERE / template).read_text())


def extensions(row: Row, fixed: list[str]) -> list[Function]:
    """What Open MPI's ABI has of a row beyond the standard."""
    if "x" not in row.flags:
        return row.functions() if "openmpi" in row.flags else []
    pattern = replace(row.pattern, name=row.pattern.name.replace("shmem_", "shmemx_"))
    return [pattern.instance(member) for member in fixed + ["int16"] * ("int16" in row.members)]


def main(folder: Path) -> None:
    rows, sets = read_table()
    functions = [function for row in rows if "openmpi" not in row.flags for function in row.functions()]
    files = {
        "shmem.h": fill_in(
            "shmem.h.in",
            FUNCTIONS="\n".join(f"{function.declaration()};" for function in functions),
            GENERICS="\n".join(generic_macro(row) for row in rows if "generic" in row.flags),
        ),
        "pshmem.h": fill_in("pshmem.h.in", FUNCTIONS="\n".join(f"{f.declaration('p')};" for f in functions)),
        "standard.cpp": unit(functions),
        "extensions.cpp": unit([function for row in rows for function in extensions(row, sets["fixed"])]),
    }
    for name, text in files.items():
        (folder / name).write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
