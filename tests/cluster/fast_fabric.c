// A libfabric.so.1 that passes the real one's tcp provider off as efa, so that `auto` chooses it. With BROKEN_FABRIC
// set, it cannot be opened.
#include <dlfcn.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(function)*)dlsym(dlopen(REAL_LIBFABRIC, RTLD_NOW), #function))

/// The first offer, as the provider made it.
static struct fi_info* truth;
static struct fi_ops_fabric fabric_calls, real_fabric_calls;
static struct fi_ops_domain domain_calls, real_domain_calls;

static int open_endpoint(struct fid_domain* domain, struct fi_info* info, struct fid_ep** made, void* context) {
    (void)info;
    return real_domain_calls.endpoint(domain, truth, made, context);
}

static int open_domain(struct fid_fabric* fabric, struct fi_info* info, struct fid_domain** made, void* context) {
    (void)info;
    const int result = real_fabric_calls.domain(fabric, truth, made, context);
    if (result == 0) {
        domain_calls = real_domain_calls = *(*made)->ops;
        domain_calls.endpoint = open_endpoint;
        (*made)->ops = &domain_calls;
    }
    return result;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int fi_getinfo(uint32_t version, const char* node, const char* service, uint64_t flags, const struct fi_info* hints,
               struct fi_info** offers) {
    const int result = REAL(fi_getinfo)(version, node, service, flags, hints, &truth);
    if (result == 0) {
        *offers = fi_dupinfo(truth);
        free((*offers)->fabric_attr->prov_name);
        (*offers)->fabric_attr->prov_name = strdup("efa");
    }
    return result;
}

int fi_fabric(struct fi_fabric_attr* attributes, struct fid_fabric** made, void* context) {
    (void)attributes;
    const int result = getenv("BROKEN_FABRIC") ? -FI_EIO : REAL(fi_fabric)(truth->fabric_attr, made, context);
    if (result == 0) {
        fabric_calls = real_fabric_calls = *(*made)->ops;
        fabric_calls.domain = open_domain;
        (*made)->ops = &fabric_calls;
    }
    return result;
}

struct fi_info* fi_dupinfo(const struct fi_info* info) {
    return REAL(fi_dupinfo)(info);
}

void fi_freeinfo(struct fi_info* info) {
    REAL(fi_freeinfo)(info);
}

const char* fi_strerror(int error) {
    return REAL(fi_strerror)(error);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
