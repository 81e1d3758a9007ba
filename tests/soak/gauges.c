#include "tests/soak/gauges.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tests/support/fixture.h"

#define GROWTH_ALLOWED 1.15

static const struct {
    const char *name;
    /* Allowed on top, for a gauge that is small or that moves in steps. */
    double slack;
} kinds[GAUGE_COUNT] = {
    [DAEMON_MEMORY] = {"daemon: private memory, KiB", 1024},
    [DAEMON_DESCRIPTORS] = {"daemon: descriptors", 2},
    [DAEMON_MAPPINGS] = {"daemon: mappings", 4},
    [READER_MEMORY] = {"a reader: private memory, KiB", 64},
    [READER_DESCRIPTORS] = {"a reader: descriptors", 0},
    [READER_MAPPINGS] = {"a reader: mappings", 2},
    [DISK_SPACE] = {"disk: KiB", 8192},
    [DISK_FILES] = {"disk: files", 4},
};

/* Counts the lines of a file in /proc, or with a `label`, gives the number that follows it. */
static double read_proc(pid_t process, const char *name, const char *label)
{
    char line[PATH_MAX + 128];
    snprintf(line, sizeof line, "/proc/%d/%s", process, name);
    FILE *file = fopen(line, "re");
    REQUIRE(file, "cannot read %s", line);
    double figure = 0;
    while (fgets(line, sizeof line, file)) {
        if (!label)
            figure++;
        else if (strncmp(line, label, strlen(label)) == 0)
            figure = strtod(line + strlen(label), NULL);
    }
    fclose(file);
    return figure;
}

/* It also adds up their sizes, unless `kib` is NULL. */
static double count_entries(const char *path, double *kib)
{
    DIR *directory = opendir(path);
    REQUIRE(directory, "cannot list %s", path);
    double count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct stat info;
        count += entry->d_type != DT_DIR;
        if (kib && fstatat(dirfd(directory), entry->d_name, &info, 0) == 0 && S_ISREG(info.st_mode))
            *kib += (double)info.st_blocks * S_BLKSIZE / KIB;
    }
    closedir(directory);
    return count;
}

void gauges_sample_processes(struct gauges *gauges, enum gauge first, const pid_t *processes,
                             size_t count)
{
    double sums[3] = {0};
    for (size_t i = 0; i < count; i++) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/fd", processes[i]);
        sums[0] += read_proc(processes[i], "status", "RssAnon:");
        sums[1] += count_entries(path, NULL);
        sums[2] += read_proc(processes[i], "maps", NULL);
    }
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        double mean = sums[i] / (double)count;
        BUFFER_PUSH(&gauges->samples[first + i], mean);
    }
}

void gauges_sample_disk(struct gauges *gauges, const char *path)
{
    double kib = 0;
    double files = count_entries(path, &kib);
    BUFFER_PUSH(&gauges->samples[DISK_SPACE], kib);
    BUFFER_PUSH(&gauges->samples[DISK_FILES], files);
}

static int compare_samples(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* It sorts them. */
static double median_of(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare_samples);
    return samples[count / 2];
}

static bool report(struct buffer *taken, enum gauge gauge)
{
    double *samples = BUFFER_ITEMS(taken, double);
    size_t count = BUFFER_COUNT(taken, double);
    REQUIRE(count > 0, "%s was never sampled", kinds[gauge].name);
    size_t quarter = divide_up(count, 4);
    double early = median_of(samples + count / 4, quarter);
    double late = median_of(samples + count - quarter, quarter);
    double peak = 0;
    for (size_t i = 0; i < count; i++)
        peak = GREATER(peak, samples[i]);
    bool is_flat = late <= early * GROWTH_ALLOWED + kinds[gauge].slack;
    printf("%-30s %10.1f %10.1f %10.1f%s\n", kinds[gauge].name, early, late, peak,
           is_flat ? "" : "  growing");
    return is_flat;
}

bool gauges_report(struct gauges *gauges)
{
    printf("%-30s %10s %10s %10s\n", "", "early", "late", "peak");
    bool is_flat = true;
    for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++)
        is_flat &= report(&gauges->samples[gauge], gauge);
    return is_flat;
}

void gauges_clear(struct gauges *gauges)
{
    for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++)
        buffer_clear(&gauges->samples[gauge]);
}
