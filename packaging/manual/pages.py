"""Writes the tables as roff for the man pages, and as Markdown."""
import re

from tables import Entry, Help, Setting


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + re.sub(r"`([^`]*)`", r"\\fB\1\\fP", escaped)


def item(heading: str, text: str) -> str:
    return f".TP\n{roff(heading)}\n{roff(text)}"


def entry_item(entry: Entry) -> str:
    names = ", ".join(f"`{name}`" for name in entry.names)
    return item(f"{names} {entry.values}".strip(), entry.meaning + " (For one program.)" * entry.is_for_one_program)


def option_sections(launcher: Help) -> str:
    return "\n".join(line for title, group in launcher.groups.items()
                     for line in [f".SS {title}", *map(entry_item, group)])


def command_sections(commands: dict[str, Help]) -> str:
    lines = []
    for command in commands.values():
        if not command.subcommands():
            entries = [entry for group in command.groups.values() for entry in group
                       if entry.meaning and "--help" not in entry.names]
            lines += [f".SS {roff(command.usage)}", *map(roff, command.summary), *map(entry_item, entries)]
    return "\n".join(lines)


def setting_items(settings: list[Setting]) -> str:
    return "\n".join(item(f"`{each.name}`={each.default}" + f" ({each.limits})" * bool(each.limits), each.meaning)
                     for each in settings)


def setting_rows(settings: list[Setting]) -> str:
    def row(each: Setting) -> str:
        cells = f"`{each.name}`", each.default and f"`{each.default}`", each.limits, each.meaning
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    return "\n".join(map(row, settings))
