"""What is generated from the product, or checked against it: pages, completion and the lists of symbols."""
import re
import shlex
import unittest

from shell import SOURCE, ShellTest


class Generated(ShellTest):
    def test_the_settings_page_is_current(self) -> None:
        self.sh('python3 -B "$SOURCE/packaging/manual/generate.py" "$STAGE" --settings-page page.md')
        self.assertEqual((SOURCE / "docs/settings.md").read_text(), (self.folder / "page.md").read_text(),
                         "run: ./dev build update-settings-page")

    def test_the_man_pages_name_every_option_command_and_setting(self) -> None:
        for page, command, pattern in (("man1/mpirun.1", "mpiexec --help", r"(?<= )--?\w[\w-]*"),
                                       ("man1/tutti.1", "tutti --help", r"(?m)(?<=^  )[a-z]+"),
                                       ("man7/tutti-settings.7", "tutti info", r"TUTTI_\w+")):
            text = self.sh(f'cat "$STAGE/share/man/{page}"').replace(r"\-", "-")
            names = re.findall(pattern, self.sh(f'"$STAGE"/bin/{command}'))
            self.assertGreater(len(names), 5)
            self.assertEqual([name for name in names if name not in text], [])

    def complete(self, line: str) -> list[str]:
        return self.sh(f"""source "$STAGE/share/bash-completion/completions/mpiexec"
                           COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)} COMP_CWORD=0
                           COMP_WORDS=({shlex.quote(line.split(" ")[-1])})
                           _tutti || true; echo "${{COMPREPLY[@]}}" """).split()

    def test_bash_completes_options_values_and_commands(self) -> None:
        self.sh("mkdir zone; touch zoo")
        for line, offers in {"mpiexec --hostf": "--hostfile", "mpirun -np 4 -genvn": "-genvnone",
                             "mpiexec -wdir zo": "zone", "mpiexec -f zoo": "zoo", "mpiexec -n ": "",
                             "mpiexec --with-ft ": "ulfm none", "mpiexec -x TUTTI_EAGER_L": "TUTTI_EAGER_LIMIT",
                             "mpiexec -genv A b -H a:2 readarr": "readarray", "mpiexec ./a --hostf": "",
                             "mpiexec ./a : --hostf": "--hostfile", "tutti doc": "doctor",
                             "tutti registry w": "watch", "tutti info --j": "--json"}.items():
            self.assertEqual(self.complete(line), offers.split(), line)

    def test_the_libraries_export_what_is_listed(self) -> None:
        self.sh('"$SOURCE/packaging/symbols/check.py" "$STAGE"')

    def test_a_symbol_is_added_on_purpose_and_never_lost(self) -> None:
        def check(source: str, options: str, status: int) -> str:
            return self.sh(f"""mkdir -p lib lists; echo '{source}' | gcc -xc - -shared -o lib/libmock.so.1
                               "$SOURCE/packaging/symbols/check.py" . --lists lists {options}""", status)

        self.assertIn("does not list: f table:8", check("char table[8]; void f() {}", "", 1))
        check("char table[8]; void f() {}", "--update", 0)
        check("char table[8]; void f() {}", "", 0)
        self.assertIn("has lost what programs may use: f table:8", check("char table[4];", "--update", 1))


if __name__ == "__main__":
    unittest.main()
