"""Usage: generate_aliases.py FUNCTIONS.txt MPI.h OUTPUT.c

Writes a profiling layer that turns every buffer of a program into the mock driver's device memory.
"""
import re
import sys
from pathlib import Path

# These take memory that is no buffer, or whose address the program uses again.
UNTOUCHED = r"Get_address|Address|Free_mem|\w*[Bb]uffer_attach|\w+_attach_buffer|Win_(attach|detach)|F_sync_reg|T_\w+"

table, header, output = map(Path, sys.argv[1:])
buffers = {
    name: re.findall(r"(\w+):choice", parameters)
    for name, parameters in re.findall(r"^(\w+)\((.*?)\)", table.read_text(), re.M)
    if ":choice" in parameters and not re.fullmatch(UNTOUCHED, name)
}
wrappers = ['#include "relocation.h"']
for name, parameters in re.findall(r"\bint MPI_(\w+)\(([^;]*)\);", header.read_text()):
    if moved := buffers.get(name.removesuffix("_c")):
        names = [re.findall(r"\w+", each)[-1] for each in parameters.split(",")]
        arguments = ", ".join(f"alias({each})" if each in moved else each for each in names)
        assert arguments.count("alias(") == len(moved), name
        wrappers.append(f"int MPI_{name}({parameters}) {{ return PMPI_{name}({arguments}); }}")
assert len(wrappers) > len(buffers)
output.write_text("\n".join(wrappers) + "\n")
