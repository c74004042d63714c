"""Writes the tables as the cases of the shells' completion functions."""
import shlex

from tables import Entry, Help, Setting


def spellings(entry: Entry, takes_either: bool) -> list[str]:
    if not takes_either:
        return entry.names
    return [dashes + name.lstrip("-") for name in entry.names for dashes in ("-", "--")]


def word_cases(commands: dict[str, Help]) -> str:
    """Sets `offers` to the options and subcommands of a command."""
    lines = []
    for name, command in commands.items():
        entries = command.options() + command.subcommands()
        offers = " ".join(word for entry in entries for word in spellings(entry, name == "mpiexec"))
        lines.append(f"    {shlex.quote(name)}) offers={shlex.quote(offers)} ;;")
    return "\n".join(lines)


def value_cases(commands: dict[str, Help], settings: list[Setting]) -> str:
    """For a command and one of its options, sets `count` to how many values it takes, and `kind` or `offers`."""
    lines = []
    for name, command in commands.items():
        for entry in command.options():
            if not entry.values or entry.values.startswith("[="):
                continue
            first, *rest = entry.values.split()
            if "|" in first:
                action = f"offers={shlex.quote(first.replace('|', ' '))}"
            elif {"-x", "--env", "--genv"} & set(entry.names):
                action = f"offers={shlex.quote(' '.join(each.name for each in settings))}"
            else:
                action = f"kind={shlex.quote(first)}"
            patterns = " | ".join(shlex.quote(f"{name} {word}") for word in spellings(entry, name == "mpiexec"))
            lines.append(f"    {patterns}) count={1 + len(rest)} {action} ;;")
    return "\n".join(lines)
