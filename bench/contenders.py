"""The MPIs that are compared, and the settings that their experts would choose for each suite."""

import os
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

Settings = dict[str, str]
Tunings = dict[str, list[Settings]]  # per suite, in place of the defaults; an empty list leaves the suite out

PEERS = Path(os.environ.get("TUTTI_PEERS", Path.home() / ".cache/tutti-peers"))
LOOPBACK = dict(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_btl_tcp_if_include="lo",
    FI_TCP_IFACE="lo",
    UCX_TLS="self,sm",
    HYDRA_IFACE="lo",
    I_MPI_HYDRA_IFACE="lo",
    I_MPI_FABRICS="shm",
    TUTTI_INTERFACES="lo",
)


@dataclass
class Mpi:
    name: str
    prefix: Path
    flags: list[str] = field(default_factory=list)
    bind: list[str] = field(default_factory=list)  # pins two ranks to two cores
    unbind: list[str] = field(default_factory=list)  # lets one rank's threads use every core
    tunings: Tunings = field(default_factory=dict)
    environment: Settings = field(default_factory=dict)
    headers: Path | None = None
    has_shmem: bool = False
    suffix: str = ""  # Debian names its tools mpicc.mpich, mpiexec.openmpi and so on
    compiler: Path | None = None  # another MPI's, for a binary of that one's ABI
    launcher: list[str] = field(default_factory=list)  # in place of its mpiexec and flags

    @property
    def is_tutti(self) -> bool:
        return self.name.startswith("tutti")

    def tool(self, name: str) -> Path:
        return self.prefix / "bin" / f"{name}{self.suffix}"


def open_mpis() -> list[Mpi]:
    ob1 = dict(OMPI_MCA_pml="ob1")
    ucx = dict(OMPI_MCA_pml="ucx", OMPI_MCA_opal_common_ucx_tls="any", OMPI_MCA_opal_common_ucx_devices="any")
    tunings: Tunings = {suite: [ob1] for suite in ("start", "spawn", "memory", "crowd", "sizes-crowd")}
    tunings["net"] = [ob1 | dict(OMPI_MCA_btl="tcp,self")]
    tunings["fabric"] = []
    tunings["io"] = [ob1 | dict(OMPI_MCA_io="ompio"), ob1 | dict(OMPI_MCA_io="^ompio")]  # the other one is ROMIO
    with_ucx: Tunings = {**tunings, "pair": [{}, ucx], "threads": [{}, ucx], "shmem": [ucx]}
    # It opens the provider only under ofi_rxm, and has no one-sided calls on it, so those go by its own TCP.
    rxm = dict(OMPI_MCA_pml="cm", OMPI_MCA_opal_common_ofi_provider_include="tcp;ofi_rxm", OMPI_MCA_btl="tcp,self")
    with_ucx["fabric"] = [rxm]
    flags, bind, unbind = ["--oversubscribe"], ["--bind-to", "core"], ["--bind-to", "none"]
    return [
        Mpi("openmpi", PEERS / "ompi5", flags, bind, unbind, with_ucx, has_shmem=True),
        Mpi("openmpi4", Path("/usr"), flags, bind, unbind, tunings, suffix=".openmpi"),
    ]


def intel_mpi() -> Mpi:
    prefix = PEERS / "impi"
    tunings: Tunings = {
        "net": [dict(I_MPI_FABRICS="ofi", FI_PROVIDER="tcp", I_MPI_COLL_INTRANODE="pt2pt")],
        "crowd": [{}, dict(I_MPI_THREAD_YIELD="2", I_MPI_SPIN_COUNT="1")],
        "sizes-crowd": [dict(I_MPI_THREAD_YIELD="2", I_MPI_SPIN_COUNT="1")],
        "overlap": [{}, dict(I_MPI_ASYNC_PROGRESS="1")],
        "io": [],
        "fabric": [],
        "spawn": [dict(I_MPI_FABRICS="shm:ofi", FI_PROVIDER="tcp", I_MPI_SPAWN="on")],
    }
    environment = dict(I_MPI_ROOT=str(prefix), PATH=f"{prefix}/bin:{os.environ['PATH']}")
    return Mpi("intel", prefix, tunings=tunings, environment=environment, headers=PEERS / "mpich5")


def mpich_family() -> list[Mpi]:
    ofi_tcp = dict(MPIR_CVAR_NOLOCAL="1", MPIR_CVAR_CH4_NETMOD="ofi", FI_PROVIDER="tcp")
    ucx_tcp = dict(MPIR_CVAR_NOLOCAL="1", UCX_TLS="tcp,self", UCX_NET_DEVICES="lo")
    bind = ["-bind-to", "core"]
    # With more ranks than cores, MPICH takes 30 ms and more a call.
    common: Tunings = {"crowd": [], "sizes-crowd": [], "overlap": [{}, dict(MPIR_CVAR_ASYNC_PROGRESS="1")]}
    not_for_mvapich: Tunings = {suite: [] for suite in ("net", "fabric", "spawn", "start", "memory", "io")}
    return [
        Mpi("mpich", PEERS / "mpich5", [], bind, [], common | {"net": [ofi_tcp, ucx_tcp], "fabric": [ofi_tcp]}),
        Mpi("mpich4", Path("/usr"), [], bind, [], common | {"net": [ucx_tcp], "fabric": [], "spawn": []}, suffix=".mpich"),
        intel_mpi(),
        Mpi("mvapich", PEERS / "mvapich", [], bind, [], common | not_for_mvapich),
    ]


def all_peers() -> list[Mpi]:
    return open_mpis() + mpich_family()


def tutti_at(prefix: Path) -> Mpi:
    # The same libfabric as the peers have.
    fabric = dict(TUTTI_TRANSPORTS="ofi", FI_PROVIDER="tcp", LD_LIBRARY_PATH=str(PEERS / "libfabric/lib"))
    tunings: Tunings = {"net": [dict(TUTTI_TRANSPORTS="tcp")], "fabric": [fabric]}
    return Mpi("tutti", prefix.resolve(), has_shmem=True, tunings=tunings)


def site_mpi(compiler: Path, launcher: list[str]) -> Mpi:
    """With no launcher, it takes the mpiexec beside the compiler, and has that deal the ranks to the nodes in turn."""
    mpiexec = compiler.with_name(compiler.name.replace("mpicc", "mpiexec"))
    if not launcher:
        version = subprocess.run([mpiexec, "--version"], capture_output=True, text=True, check=True).stdout
        is_hydra = "HYDRA" in version or "Intel" in version
        launcher = [str(mpiexec), *(["-ppn", "1"] if is_hydra else ["--map-by", "node"])]
    return Mpi("site", compiler.parent.parent, compiler=compiler, launcher=launcher)


def other_abis(tutti: Mpi) -> list[Mpi]:
    """Tutti again, running binaries that Debian's Open MPI and MPICH have built."""
    return [
        replace(tutti, name=f"tutti-{short}", compiler=Path(f"/usr/bin/mpicc.{peer}"), has_shmem=False)
        for short, peer in (("ompi", "openmpi"), ("mpich", "mpich"))
    ]
