"""Fabrics between hosts that have networks of their own."""
import subprocess
import unittest

from support import MPIEXEC, STAGE, THIS_HOST, ClusterTest

GUEST = STAGE / "tests/guest"
# A libfabric whose only provider is a fast one that cannot be opened.
BROKEN_FABRIC = """
#include <rdma/fabric.h>
#include <rdma/fi_errno.h>
static struct fi_tx_attr sending;
static struct fi_rx_attr receiving;
static struct fi_ep_attr endpoint = {.max_msg_size = 1 << 30};
static struct fi_domain_attr domain = {.name = "efa_0"};
static struct fi_fabric_attr fabric = {.prov_name = "efa"};
static struct fi_info only = {.tx_attr = &sending, .rx_attr = &receiving, .ep_attr = &endpoint, .domain_attr = &domain,
                              .fabric_attr = &fabric};
struct fi_info* fi_dupinfo(const struct fi_info* info) { return &only; }
int fi_getinfo(uint32_t version, const char* node, const char* service, uint64_t flags, const struct fi_info* hints,
               struct fi_info** offers) { return *offers = &only, 0; }
void fi_freeinfo(struct fi_info* info) {}
int fi_fabric(struct fi_fabric_attr* attributes, struct fid_fabric** made, void* context) { return -FI_EIO; }
const char* fi_strerror(int error) { return "it is broken"; }
"""
WITH_ADAPTER = ["unshare", "--mount", "sh", "-c",
                'mount -t tmpfs none /sys/class && mkdir -p /sys/class/infiniband/efa_0 && exec "$@"', "sh"]


class Fabrics(ClusterTest):
    def test_one_that_does_not_open_gives_way_to_tcp_with_a_line_for_each_host(self) -> None:
        (host,) = self.make_hosts("a")
        subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", self.folder / "libfabric.so.1"], input=BROKEN_FABRIC,
                       text=True, check=True)
        command = [*host.enter, *WITH_ADAPTER, MPIEXEC, "--launch-agent", THIS_HOST, "-H", "a:2,b:2", GUEST, "introduce"]
        lines, errors = self.finish(self.start(*command, env={"LD_LIBRARY_PATH": str(self.folder)}))
        self.assertEqual(len(lines), 4)
        self.assertRegex(errors, r"\A(tutti: ranks on a use TCP, since libfabric cannot open the fabric: it is broken.*\n){2}\Z")


if __name__ == "__main__":
    unittest.main()
