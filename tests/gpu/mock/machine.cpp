#include "mock/machine.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>

namespace mock {

Machine& machine() {
    static Machine& only = *new Machine;
    return only;
}

Block Machine::find(CUdeviceptr address) const {
    if (address / MOCK_GPU_ALIAS == 1)
        return {Kind::alias, MOCK_GPU_ALIAS, MOCK_GPU_ALIAS, nullptr, 1, UINT32_MAX};
    auto found = blocks.upper_bound(address);
    if (found == blocks.begin())
        return {};
    --found;
    return address - found->first < found->second.bytes ? found->second : Block{};
}

char* Machine::backing_of(CUdeviceptr address, std::size_t bytes) const {
    const Block block = find(address);
    if (!block.backing)
        return reinterpret_cast<char*>(address % MOCK_GPU_ALIAS);
    const std::size_t offset = address - block.start;
    return bytes <= block.bytes - offset ? block.backing + offset : nullptr;
}

CUdeviceptr Machine::allocate(Kind kind, std::size_t bytes, int device, const Origin& origin) {
    Block block{kind, 0, bytes, nullptr, device, ++last_id, origin};
    int file = -1;
    if (kind == Kind::imported)
        file = open(("/proc/" + std::to_string(origin.process) + "/fd/" + std::to_string(origin.file)).c_str(), O_RDWR);
    if (kind == Kind::device && (file = memfd_create("device", MFD_CLOEXEC)) >= 0 &&
        ftruncate(file, static_cast<off_t>(bytes)) != 0)
        return 0;
    if (file < 0 && kind >= Kind::device)
        return 0;
    const auto map = [&](int protection, int from) {
        return mmap(nullptr, bytes, protection, from < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, from, 0);
    };
    block.backing = static_cast<char*>(map(PROT_READ | PROT_WRITE, file));
    if (std::vector<CUdeviceptr>& freed = freed_by_size[bytes]; block.is_on_device() && !freed.empty()) {
        block.start = freed.back();
        freed.pop_back();
    } else {
        block.start = reinterpret_cast<CUdeviceptr>(block.is_on_device() ? map(PROT_NONE, -1) : block.backing);
    }
    if (kind == Kind::device)
        block.origin = {getpid(), file, block.start, bytes, block.id};
    if (kind == Kind::imported) {
        close(file);
        ++control.imports;
        control.imported_bytes += bytes;
    }
    control.pinned_bytes += kind == Kind::pinned ? bytes : 0;
    blocks[block.start] = block;
    return block.start;
}

void Machine::free(CUdeviceptr address) {
    const Block block = blocks.at(address);
    blocks.erase(address);
    munmap(block.backing, block.bytes);
    if (block.is_on_device())
        freed_by_size[block.bytes].push_back(address);
    if (block.kind == Kind::device)
        close(block.origin.file);
    control.imported_bytes -= block.kind == Kind::imported ? block.bytes : 0;
    control.pinned_bytes -= block.kind == Kind::pinned ? block.bytes : 0;
}

} // namespace mock

MockGpu* mock_gpu() {
    return &mock::machine().control;
}

void* mock_gpu_backing(const void* address, std::uint64_t* id) {
    const std::lock_guard lock(mock::machine().mutex);
    const mock::Block block = mock::machine().find(reinterpret_cast<CUdeviceptr>(address));
    *id = block.id;
    return block.is_on_device() ? mock::machine().backing_of(reinterpret_cast<CUdeviceptr>(address), 0) : nullptr;
}
