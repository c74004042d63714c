import json
import shutil
import subprocess
import unittest

from scratch_tree import ScratchTreeTest

LOCAL_HELPER = "static int helper() { return 1; }\n"
BAD_NAME = "inline int BadName() { return 2; }\n"


@unittest.skipUnless(shutil.which("clang") and shutil.which("clang-tidy"), "./dev lint installs clang-tidy")
class BatchedTidy(ScratchTreeTest):
    def tidy(self, compiled: list[str], *files: str) -> subprocess.CompletedProcess[str]:
        command = f"c++ -std=c++20 -I{self.root} -o object"
        entries = [{"file": str(self.root / name), "command": command} for name in compiled]
        self.write("build/compile_commands.json", json.dumps(entries))
        return self.run_script("tidy.py", "build", *(files or compiled))

    def test_clashing_local_names_neither_fail_nor_hide_a_finding(self) -> None:
        sources = ["part/a.cpp", "part/b.cpp", "part/c.cpp"]
        for source in sources:
            self.write(source, LOCAL_HELPER)
        self.assert_clean(self.tidy(sources))
        self.write("part/c.cpp", LOCAL_HELPER + BAD_NAME)
        self.assert_reports(self.tidy(sources), "c.cpp:2:12: error: invalid case style")

    def test_a_header_that_nothing_includes_is_read(self) -> None:
        self.write("part/a.cpp")
        self.write("part/b.hpp", BAD_NAME)
        self.assert_reports(self.tidy(["part/a.cpp"], "part/a.cpp", "part/b.hpp"), "BadName")

    def test_a_pass_is_forgotten_when_an_included_file_changes(self) -> None:
        self.write("lower/a.hpp", LOCAL_HELPER)
        self.write("part/a.cpp", '#include "lower/a.hpp"\nint caller() { return helper(); }\n')
        self.assert_clean(self.tidy(["part/a.cpp"]))
        self.write("lower/a.hpp")
        self.assert_reports(self.tidy(["part/a.cpp"]), "undeclared identifier 'helper'")

    def test_a_source_is_read_through_the_generated_file_that_includes_it(self) -> None:
        self.write("build/a.cpp", '#define ABI\n#include "part/a.cpp"\n')
        self.write("part/a.cpp", f"#ifdef ABI\n{BAD_NAME}#endif\n")
        self.assert_reports(self.tidy(["build/a.cpp"], "part/a.cpp"), "BadName")


if __name__ == "__main__":
    unittest.main()
