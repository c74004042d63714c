#pragma once

#include "base/numbers.hpp"

#include <atomic>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace tutti {

inline constexpr Count most_fanout = 1 << 20;

/// Everything that users can tune. The table in settings.cpp gives each one's variable, default and meaning.
struct Settings {
    std::string transports;
    std::string interfaces;
    std::string ports;
    Count link_timeout;
    Count rdma;
    Count launch_fanout;
    Count connect_timeout;
    std::string initial_errhandler;
    Count eager_limit;
    Count unexpected_limit;
    Count shm_fragment;
    Count shm_method;
    Count shm_rings;
    Count shm_ring_bytes;
    Count uncached_bytes;
    Count spin_microseconds;
    Count cpus;
    Count overlap;
    Count channels;
    Count detect_deadlocks;
    Count standstill_seconds;
    Count check;
    std::string check_suppress;
    Count shuffle;
    std::string fault_tolerance;
    Count partition_worlds;
    Count coll_flat_ranks;
    Count coll_short_block;
    Count coll_long_message;
    Count coll_segment;
    Count coll_node_latency;
    Count coll_node_bandwidth;
    Count coll_network_latency;
    Count coll_network_bandwidth;
    Count segment_after_calls;
    Count segment_limit;
    Count segment_cell_bytes;
    Count segment_flat_ranks;
    Count segment_one_step;
    Count direct_ranks;
    Count gpu_ipc;
    Count gpu_hmem;
    Count gpu_kernels;

    bool survives_failures() const { return fault_tolerance == "ulfm"; }
};

struct SettingInfo {
    std::string_view variable;
    std::variant<Count Settings::*, std::string Settings::*> field;
    std::string_view default_value;
    std::string_view description;
    Count minimum = 0;
    Count maximum = INT64_MAX;
};

std::span<const SettingInfo> settings_table();

/// Stores `text` in the setting, or throws an error that names the variable. Numbers may end in K, M or G.
void assign_setting(Settings& settings, const SettingInfo& info, std::string_view text);

/// Null until their first use.
inline constinit std::atomic<Settings*> current_settings = nullptr;
[[gnu::cold]] Settings& read_settings_once();

/// This process's settings: the defaults, overridden by the environment on first use.
inline Settings& settings() {
    Settings* const current = current_settings.load(std::memory_order_acquire);
    return current ? *current : read_settings_once();
}

} // namespace tutti
