"""Reads the tables of options and settings from the built tools, which print them."""
import json
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

NO_MAXIMUM = 2**63 - 1


@dataclass
class Entry:
    """An option, an argument or a subcommand."""
    names: list[str]
    values: str
    meaning: str
    is_for_one_program: bool


@dataclass
class Help:
    usage: str = ""
    summary: list[str] = field(default_factory=list)
    groups: dict[str, list[Entry]] = field(default_factory=dict)

    def options(self) -> list[Entry]:
        return [entry for group in self.groups.values() for entry in group if entry.names[0].startswith("-")]

    def subcommands(self) -> list[Entry]:
        return self.groups.get("Subcommands", [])


@dataclass
class Setting:
    name: str
    default: str
    limits: str
    meaning: str


def output_of(*command: str | Path) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TUTTI_")}
    return subprocess.check_output(command, text=True, env=environment)


def parse_entry(line: str) -> Entry:
    forms, _, meaning = line[2:].partition("  ")
    match = re.fullmatch(r"([\w-]+(?:, ?[\w-]+)*) ?(.*)", forms)
    if not match:
        raise ValueError(f"cannot read this line of help: {line}")
    values = re.sub(r"TEXT|REQUIRED", "", match[2]).strip()
    return Entry(re.split(", ?", match[1]), values, meaning.strip(), line.startswith("*"))


def help_of(*command: str | Path) -> Help:
    result = Help()
    title = "Options"
    # An entry with long names has its meaning on the next line.
    for line in re.sub(r"\n {8,}", "  ", output_of(*command, "--help")).splitlines():
        if line.startswith("Usage: "):
            result.usage = line.removeprefix("Usage: ")
        elif line.startswith(("  ", "* ")):
            result.groups.setdefault(title, []).append(parse_entry(line))
        elif line.endswith(":"):
            title = line[:-1]
        elif line:
            result.summary.append(line)
    return result


def commands_of(tutti: Path, *words: str) -> dict[str, Help]:
    """The help of `tutti` and of every command under it, by the words that call it."""
    own = help_of(tutti, *words)
    commands = {" ".join(["tutti", *words]): own}
    for entry in own.subcommands():
        commands |= commands_of(tutti, *words, entry.names[0])
    return commands


def with_suffix(number: int) -> str:
    for letter, unit in ("G", 2**30), ("M", 2**20), ("K", 2**10):
        if number >= unit and number % unit == 0:
            return f"{number // unit}{letter}"
    return str(number)


def settings_of(tutti: Path) -> list[Setting]:
    settings = []
    for row in json.loads(output_of(tutti, "info", "--json"))["settings"]:
        limits = ""
        if "minimum" in row:
            upper = "or more" if row["maximum"] == NO_MAXIMUM else f"to {with_suffix(row['maximum'])}"
            limits = f"{with_suffix(row['minimum'])} {upper}"
        settings.append(Setting(row["name"], row["default"], limits, row["meaning"]))
    return settings
