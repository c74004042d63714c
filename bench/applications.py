"""Writes the applications' input, for so many ranks, into a folder."""

import re
import subprocess
from pathlib import Path

FOAM_SETTINGS = ("WM_PROJECT_DIR=/usr/share/openfoam",)

# A lid-driven cavity of 96 by 96 cells, for 40 steps. By file: its class and its text.
CAVITY = {
    "system/blockMeshDict": (
        "dictionary",
        """scale 0.1;
        vertices ((0 0 0) (1 0 0) (1 1 0) (0 1 0) (0 0 0.1) (1 0 0.1) (1 1 0.1) (0 1 0.1));
        blocks (hex (0 1 2 3 4 5 6 7) (96 96 1) simpleGrading (1 1 1));
        boundary (lid { type wall; faces ((3 7 6 2)); }
                  walls { type wall; faces ((0 4 7 3) (2 6 5 1) (1 5 4 0)); }
                  sides { type empty; faces ((0 3 2 1) (4 5 6 7)); });""",
    ),
    "system/controlDict": (
        "dictionary",
        """application icoFoam; startFrom startTime; startTime 0; stopAt endTime; endTime 0.02; deltaT 0.0005;
        writeControl timeStep; writeInterval 1000;""",
    ),
    "system/fvSchemes": (
        "dictionary",
        """ddtSchemes { default Euler; } gradSchemes { default Gauss linear; } divSchemes { default Gauss linear; }
        laplacianSchemes { default Gauss linear orthogonal; } interpolationSchemes { default linear; }
        snGradSchemes { default orthogonal; }""",
    ),
    "system/fvSolution": (
        "dictionary",
        """solvers { "p|pFinal" { solver PCG; preconditioner DIC; tolerance 1e-8; relTol 0; }
                  U { solver smoothSolver; smoother symGaussSeidel; tolerance 1e-8; relTol 0; } }
        PISO { nCorrectors 2; nNonOrthogonalCorrectors 0; pRefCell 0; pRefValue 0; }""",
    ),
    "system/decomposeParDict": ("dictionary", "numberOfSubdomains RANKS; method simple; coeffs { n (RANKS 1 1); }"),
    "constant/transportProperties": ("dictionary", "nu 0.01;"),
    "0/p": (
        "volScalarField",
        """dimensions [0 2 -2 0 0 0 0]; internalField uniform 0;
        boundaryField { "lid|walls" { type zeroGradient; } sides { type empty; } }""",
    ),
    "0/U": (
        "volVectorField",
        """dimensions [0 1 -1 0 0 0 0]; internalField uniform (0 0 0);
        boundaryField { lid { type fixedValue; value uniform (1 0 0); } walls { type noSlip; } sides { type empty; } }""",
    ),
}


def write_lammps_input(folder: Path, _ranks: int) -> None:
    (folder / "in.melt").write_text("include /usr/share/lammps/examples/melt/in.melt\nrun 750\n")


def write_hpcc_input(folder: Path, ranks: int) -> None:
    text = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    for label, value in (("Ps", 2 if ranks > 2 else 1), ("Qs", ranks // 2 if ranks > 2 else ranks)):
        text = re.sub(rf"^\d+(?= +{label}$)", str(value), text, flags=re.M)
    (folder / "hpccinf.txt").write_text(text)


def write_cavity(folder: Path, ranks: int) -> None:
    for name, (kind, text) in CAVITY.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        header = f"FoamFile {{ version 2.0; format ascii; class {kind}; object {path.name}; }}"
        path.write_text(f"{header}\n{text.replace('RANKS', str(ranks))}\n")
    for tool in (["blockMesh"], ["decomposePar", "-force"]):
        subprocess.run(["env", *FOAM_SETTINGS, *tool], cwd=folder, stdout=subprocess.DEVNULL, check=True)
