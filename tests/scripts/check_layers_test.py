import subprocess
import unittest

from scratch_tree import ScratchTreeTest


class LayerRule(ScratchTreeTest):
    def check(self, file: str, *included: str) -> subprocess.CompletedProcess[str]:
        for header in ("src/base/a.hpp", "src/engine/a.hpp", "src/shmem/a.hpp", "bindings/c/a.hpp"):
            self.write(header)
        self.write(file, "".join(f"#include {name}\n" for name in included))
        return self.run_script("check_layers.py", ".")

    def test_own_lower_and_system_headers_are_allowed(self) -> None:
        self.assert_clean(self.check("src/engine/b.cpp", '"a.hpp"', '"engine/a.hpp"', '"base/a.hpp"', "<memory>"))
        self.assert_clean(self.check("bindings/c/b.cpp", "<mpi.h>", '"shmem/a.hpp"'))

    def test_a_higher_layer_is_refused_however_it_is_spelt(self) -> None:
        for name in ('"engine/a.hpp"', "<engine/a.hpp>", '"../../engine/a.hpp"', '"c/a.hpp"', '"bindings/c/a.hpp"'):
            with self.subTest(name):
                result = self.check("src/transport/shm/b.hpp", "<vector>", name)
                self.assert_reports(result, "src/transport/shm/b.hpp:2: src/transport may not include")

    def test_programming_models_do_not_include_each_other(self) -> None:
        self.assert_reports(self.check("src/mpi/b.cpp", '"shmem/a.hpp"'), "src/mpi may not include shmem/a.hpp")

    def test_the_core_may_not_include_mpi_h(self) -> None:
        self.assert_reports(self.check("src/mpi/b.cpp", "<mpi.h>"), "may not include mpi.h")

    def test_a_new_folder_must_be_given_its_place(self) -> None:
        self.assert_reports(self.check("src/novel/b.cpp"), "lies in no layer")

    def test_an_empty_tree_does_not_pass(self) -> None:
        self.assert_reports(self.run_script("check_layers.py", "."), "holds no source tree")


if __name__ == "__main__":
    unittest.main()
