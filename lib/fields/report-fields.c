#include "fields/fields.h"

#define COLUMN(name, type, help, ...) { name, FIELD_##type, nullptr, help, __VA_ARGS__ }

static const Field ports[] = {
	COLUMN("device", TEXT, "the RDMA device"),
	COLUMN("port", NUMBER, "its port"),
	COLUMN("link_layer", TEXT, "InfiniBand, RoCE or iWARP", .heading = "layer"),
	COLUMN("state", STATE, "active, down, or init while it waits for a subnet manager"),
	COLUMN("speed_mbps", NUMBER, "its speed, in Mbit/s", .heading = "mbps"),
	COLUMN("mtu", NUMBER, "the largest RDMA packet"),
	COLUMN("netdev", TEXT, "its network link"),
	COLUMN("netdev_mtu", NUMBER, "that link's MTU"),
	COLUMN("addresses", LIST, "the addresses of that link and its VLANs"),
	COLUMN("gids", LIST, "its GIDs"),
	COLUMN("roce_version", NUMBER, "the RoCE version of new connections", .heading = "roce"),
	COLUMN("tos", NUMBER, "their type of service"),
	COLUMN("numa_node", NUMBER, "the NUMA node of its adapter", .heading = "numa"),
	{},
};
const FieldTable port_fields = { "Port", "device,port,layer,state,mbps,mtu,roce,numa,netdev,addresses",
				 ports };

static const Field findings[] = {
	COLUMN("check", TEXT, "what was checked"),
	COLUMN("status", STATE, "ok, warning or error"),
	COLUMN("message", TEXT, "what was found, and its cause"),
	COLUMN("fix", TEXT, "the shell command that mends it, if one can"),
	{},
};
const FieldTable finding_fields = { "Finding", "status,check,message", findings };

static const Field pings[] = {
	COLUMN("source", TEXT, "this host's address"),
	COLUMN("destination", TEXT, "the server's address"),
	COLUMN("status", STATE, "ok or error"),
	COLUMN("min_ns", NANOSECONDS, "the shortest round trip of a small message", .heading = "min"),
	COLUMN("median_ns", NANOSECONDS, "its median", .heading = "median"),
	COLUMN("p99_ns", NANOSECONDS, "its 99th percentile", .heading = "p99"),
	COLUMN("full_min_ns", NANOSECONDS, "the shortest round trip of 4 KiB", .heading = "4k_min"),
	COLUMN("full_median_ns", NANOSECONDS, "its median", .heading = "4k_median"),
	COLUMN("full_p99_ns", NANOSECONDS, "its 99th percentile", .heading = "4k_p99"),
	COLUMN("bytes_per_second", BYTES, "what RDMA reads of 128 KiB carry", .heading = "bytes/s"),
	COLUMN("reason", TEXT, "why it failed"),
	{},
};
const FieldTable ping_fields = { "Ping",
				 "source,destination,status,min,median,p99,4k_min,4k_median,4k_p99,bytes/s",
				 pings };

static const Field settings[] = {
	COLUMN("name", TEXT, "the link, mapping or RDMA device"),
	COLUMN("setting", TEXT, "what is set"),
	COLUMN("before", TEXT, "its value before"),
	COLUMN("after", TEXT, "its value afterwards"),
	COLUMN("changed", FLAG, "whether these differ"),
	COLUMN("reason", TEXT, "why it was left alone"),
	{},
};
const FieldTable setting_fields = { "Setting", "name,setting,before,after,changed", settings };

static const Field benches[] = {
	COLUMN("name", TEXT, "the mapping"),
	COLUMN("test", TEXT, "latency, iops, bandwidth or mix"),
	COLUMN("direction", TEXT, "read or write"),
	COLUMN("iops", NUMBER, "requests a second"),
	COLUMN("bytes_per_second", BYTES, "data a second", .heading = "bytes/s"),
	COLUMN("latency_ns", NANOSECONDS, "the mean time of a request", .heading = "latency"),
	COLUMN("p99_ns", NANOSECONDS, "its 99th percentile", .heading = "p99"),
	COLUMN("paths", RECORDS, "each path's percentage of the session's data"),
	{},
};
const FieldTable bench_fields = { "Bench", "test,direction,iops,bytes/s,latency,p99,paths", benches };

static const Field loads[] = {
	COLUMN("kind", TEXT, "mapping, export or path"),
	COLUMN("name", TEXT, "its name, EXPORT@CLIENT, or the address at a path's other end"),
	COLUMN("session", TEXT, "a path's session"),
	COLUMN("role", TEXT, "this host's part: client or server"),
	COLUMN("state", STATE, "as in its list"),
	COLUMN("iops", NUMBER, "requests a second"),
	COLUMN("read_bytes_per_second", BYTES, "data read a second", .heading = "read/s"),
	COLUMN("write_bytes_per_second", BYTES, "data written a second", .heading = "write/s"),
	COLUMN("latency_ns", NANOSECONDS, "the mean time of a request; of a path, its heartbeat's",
	       .heading = "latency"),
	COLUMN("inflight", NUMBER, "requests under way"),
	COLUMN("failovers", NUMBER, "requests that a path took over from a failed one"),
	COLUMN("history", TEXT, "its recent throughput, on a terminal"),
	{},
};
const FieldTable load_fields = { "Load", "kind,name,state,iops,read/s,write/s,latency,inflight,failovers",
				 loads };
