// What the mock in front of libfabric has seen this process do. It exports them as `mock_fabric_counts`.
#pragma once

struct FabricCounts {
    long registrations;
    /// In tagged messages.
    long bytes_sent;
    /// By RDMA, and on which adapter.
    long bytes_read[2];
    long bytes_written;
    /// The most reads that were posted between two looks at a completion queue.
    long most_reads_at_once;
    long atomics;
    /// The lowest and highest addresses that reads have gone to.
    const char* first_read;
    const char* last_read;
};
