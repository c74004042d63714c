#!/usr/bin/env python3
"""Generates the man pages and the shells' completion under PREFIX/share, from the tools in PREFIX/bin."""
import argparse
import re
from pathlib import Path

import completion
import pages
from tables import commands_of, help_of, output_of, settings_of

ALIASES = {
    "man/man1/mpiexec.1": "mpirun.1 oshrun.1",
    "man/man1/mpicc.1": "mpicxx.1 mpic++.1 mpiCC.1 mpifort.1 mpif90.1 mpif77.1 oshcc.1 oshc++.1 oshcxx.1",
    "bash-completion/completions/tutti": "mpiexec mpirun oshrun",
}


def fill(template: str, parts: dict[str, str]) -> str:
    return re.sub(r"@([A-Z_]+)@", lambda match: parts[match[1]], (Path(__file__).parent / f"{template}.in").read_text())


def write_share(prefix: Path) -> None:
    tutti = prefix / "bin/tutti"
    launcher, commands, settings = help_of(prefix / "bin/mpiexec"), commands_of(tutti), settings_of(tutti)
    every_command = commands | {"mpiexec": launcher}
    parts = {
        "VERSION": output_of(tutti, "--version").strip(),
        "USAGE": pages.roff(launcher.usage),
        "OPTIONS": pages.option_sections(launcher),
        "COMMANDS": pages.command_sections(commands),
        "SETTINGS": pages.setting_items(settings),
        "DECIDE": fill("decide.sh", {"WORD_CASES": completion.word_cases(every_command),
                                     "VALUE_CASES": completion.value_cases(every_command, settings)}),
    }
    templates = {f"man/man{page[-1]}/{page}": page for page in ("mpiexec.1", "mpicc.1", "tutti.1", "tutti-settings.7")}
    templates |= {"bash-completion/completions/tutti": "bash", "zsh/site-functions/_tutti": "zsh"}
    for name, template in templates.items():
        path = prefix / "share" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(fill(template, parts))
        for alias in ALIASES.get(name, "").split():
            path.with_name(alias).unlink(missing_ok=True)
            path.with_name(alias).symlink_to(path.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("--settings-page", type=Path, help="write the Markdown page of settings there instead")
    arguments = parser.parse_args()
    if arguments.settings_page:
        rows = pages.setting_rows(settings_of(arguments.prefix / "bin/tutti"))
        arguments.settings_page.write_text(fill("settings.md", {"ROWS": rows}))
    else:
        write_share(arguments.prefix)


if __name__ == "__main__":
    main()
