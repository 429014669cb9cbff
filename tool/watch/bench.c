#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/parse.h"
#include "print/progress.h"
#include "verb/verbs.h"
#include "watch/fio.h"

/* Writes stay within so much of the disk's start, which is little enough to read first. */
constexpr int WRITTEN_MAX = 256 << 20;
constexpr int CHUNK = 1 << 20;

static const struct {
	const char *name, *pattern, *options;
} tests[] = {
	{ "latency", "rand", "--bs=4k --iodepth=1" },
	{ "iops", "rand", "--bs=4k --iodepth=128" },
	{ "bandwidth", "", "--bs=128k --iodepth=16" },
	/* As RNBD's authors measured it in production. */
	{ "mix", "rand", "--bssplit=512/20:1k/16:2k/9:4k/12:8k/19:16k/10:32k/8:64k/4 --iodepth=32" },
};
#define MIX_ON_LARGE_BLOCKS "--bssplit=4k/57:8k/19:16k/10:32k/8:64k/4 --iodepth=32"

typedef struct Bench {
	const char *name, *session;
	int disk;
	uint64_t written_size;
	bool large_blocks;
	Usec runtime;
} Bench;

static int require_blank(const Bench *bench, Error *error)
{
	AUTO_FREE char *chunk = must(aligned_alloc(CHUNK, CHUNK));

	for (uint64_t offset = 0; offset < bench->written_size; offset += CHUNK) {
		ssize_t length = pread(bench->disk, chunk, CHUNK, (off_t)offset);

		progress_show(offset / CHUNK, bench->written_size / CHUNK, "looking for data");
		if (length <= 0)
			return error_set(error, ERROR_FAILED, "cannot read it: %s\nSee 'rnbd-tool show %s'.",
					 strerror(length < 0 ? errno : EIO), bench->name);
		if (chunk[0] || memcmp(chunk, chunk + 1, length - 1) != 0)
			return error_set(error, ERROR_UNSAFE,
					 "its first %s hold data, which --write would destroy\nIf that is "
					 "what you want, add --force.",
					 SIZE_TEXT(bench->written_size));
	}
	return 0;
}

static int open_disk(Bench *bench, json_object *mapping, bool writing, bool force, Error *error)
{
	const char *device = json_get_text(mapping, "device"), *state = json_get_text(mapping, "state");
	int block_size = 0;

	if (!text_equal(state, "ready") && !text_equal(state, "degraded"))
		return error_set(error, ERROR_UNREACHABLE, "it is %s\nSee 'rnbd-tool show %s'.", state,
				 bench->name);
	if (writing && text_equal(json_get_text(mapping, "access"), access_names[ACCESS_RO]))
		return error_set(error, ERROR_DENIED, "it is read-only\nLeave out --write.");

	bench->disk = open(device, O_RDONLY | O_DIRECT | O_CLOEXEC | (writing ? O_EXCL : 0));
	if (bench->disk < 0 && errno == EBUSY)
		return error_set(
			error, ERROR_IN_USE,
			"it is mounted, or part of another device\nLeave out --write, or end that first.");
	if (bench->disk < 0)
		return error_set(error, errno == EACCES ? ERROR_DENIED : ERROR_FAILED,
				 "cannot open %s: %m\nThat takes root, or the group disk.", device);

	ioctl(bench->disk, BLKSSZGET, &block_size);
	bench->large_blocks = block_size > 512;
	bench->written_size = MIN(json_get_number(mapping, "size"), WRITTEN_MAX);
	return writing && !force ? require_blank(bench, error) : 0;
}

static int64_t bytes_of(json_object *path)
{
	return json_get_number(path, "read_bytes") + json_get_number(path, "write_bytes");
}

static int64_t carried(json_object *path, json_object *before)
{
	JSON_FOREACH(earlier, before)
		if (text_equal(json_get_text(earlier, "role"), json_get_text(path, "role")) &&
		    text_equal(json_get_text(earlier, "source"), json_get_text(path, "source")) &&
		    text_equal(json_get_text(earlier, "destination"), json_get_text(path, "destination")))
			return MAX(bytes_of(path) - bytes_of(earlier), 0);
	return bytes_of(path);
}

static json_object *describe_spread(const Bench *bench, json_object *before)
{
	AUTO_JSON json_object *after = client_list(&path_fields, bench->session, &(Error){});
	json_object *shares = must(json_object_new_array());
	int64_t total = 0;

	for (size_t i = json_list_length(after); i-- > 0;)
		if (!text_equal(json_get_text(json_object_array_get_idx(after, i), "role"),
				role_names[ROLE_CLIENT]))
			json_object_array_del_idx(after, i, 1);
	JSON_FOREACH(path, after)
		total += carried(path, before);
	JSON_FOREACH(path, after) {
		json_object *share = must(json_object_new_object());

		json_add(share, "destination", json_text(json_get_text(path, "destination")));
		json_add(share, "source", json_text(json_get_text(path, "source")));
		json_add(share, "percent",
			 json_object_new_int64((carried(path, before) * 100 + total / 2) / MAX(total, 1)));
		json_object_array_add(shares, share);
	}
	return shares;
}

static json_object *figure(json_object *job, const char *direction, const char *pointer)
{
	json_object *value = nullptr;

	json_pointer_getf(job, &value, "/%s/%s", direction, pointer);
	return value ? json_object_new_int64((int64_t)(json_object_get_double(value) + 0.5)) : nullptr;
}

static json_object *run_test(const Bench *bench, size_t test, bool writing, Error *error)
{
	const char *direction = writing ? "write" : "read";
	AUTO_FREE char *limit =
		writing ? text_format("--size=%" PRIu64, bench->written_size) : text_duplicate("--readonly");
	AUTO_FREE char *line =
		text_format("--rw=%s%s %s %s", tests[test].pattern, direction, limit,
			    bench->large_blocks && text_equal(tests[test].name, "mix") ? MIX_ON_LARGE_BLOCKS
										       : tests[test].options);
	AUTO_JSON json_object *before = client_list(&path_fields, bench->session, &(Error){}),
			      *job = fio_run(bench->disk, line, bench->runtime, error);

	if (!job)
		return nullptr;

	json_object *row = must(json_object_new_object());
	json_add(row, "name", json_text(bench->name));
	json_add(row, "test", json_text(tests[test].name));
	json_add(row, "direction", json_text(direction));
	json_add(row, "iops", figure(job, direction, "iops"));
	json_add(row, "bytes_per_second", figure(job, direction, "bw_bytes"));
	json_add(row, "latency_ns", figure(job, direction, "lat_ns/mean"));
	json_add(row, "p99_ns", figure(job, direction, "clat_ns/percentile/99.000000"));
	json_add(row, "paths", describe_spread(bench, before));
	return row;
}

static int run_tests(const Bench *bench, bool writing, json_object *rows, Error *error)
{
	size_t count = ELEMENTS(tests) * (writing ? 2 : 1);

	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *activity =
			text_format("%s for %s", i < ELEMENTS(tests) ? "reading" : "writing",
				    tests[i % ELEMENTS(tests)].name);

		progress_show(i, count, activity);

		json_object *row = run_test(bench, i % ELEMENTS(tests), i >= ELEMENTS(tests), error);
		if (!row)
			return -1;
		json_object_array_add(rows, row);
	}
	return 0;
}

static int run(const Command *command, Error *error)
{
	AUTO_JSON json_object *mappings = nullptr, *rows = must(json_object_new_array());
	bool writing = command_option(command, OPTION_WRITE);
	Bench bench = { .disk = -1 };
	Columns columns;

	if (parse_duration("runtime", command_option(command, OPTION_RUNTIME) ?: "5s", &bench.runtime,
			   error) < 0 ||
	    columns_choose(&columns, &bench_fields, &command->values[OPTION_OUTPUT], error) < 0)
		return -1;
	if (bench.runtime < 100 * MSEC || bench.runtime > 60 * MINUTE)
		return error_set(error, ERROR_INVALID, "the runtime must be from 100ms to 1h");
	if (!(mappings = client_list(&mapping_fields, command_argument(command, 0), error)))
		return -1;

	json_object *mapping = json_object_array_get_idx(mappings, 0);
	bench.name = json_get_text(mapping, "name");
	bench.session = json_get_text(mapping, "session");

	int r = open_disk(&bench, mapping, writing, command_option(command, OPTION_FORCE), error) < 0
			? -1
			: run_tests(&bench, writing, rows, error);
	progress_hide();
	close_pointer(&bench.disk);
	if (r < 0)
		return error_prefix(error, "cannot measure %s", bench.name);
	print_rows(command, &columns, rows);
	return 0;
}

const Verb verb_bench = {
	.name = "bench",
	.arguments = "DEVICE",
	.summary = "measure a mapping with fio",
	.details = "Measure latency, IOPS, bandwidth and a mix of block sizes, and how the paths shared the "
		   "load.\nIt only reads, unless --write.",
	.examples = "bench db\nbench scratch --write --runtime 30s",
	.options = LIST_OPTIONS | WITH(WRITE) | WITH(RUNTIME),
	.force = "let --write destroy the data in the first 256M",
	.run = run,
	.table = &bench_fields,
};
