/* A simulated disk behind the table of file operations. The real files stand for the page cache;
 * beside them it keeps what syncs have made durable, and can write out what a power cut would
 * leave. A failed sync is as on Linux: the pages count as clean, though the disk never got them. */
#pragma once

#include "io/base/buffer.h"
#include "io/file/ops.h"

/* Of each sector and directory entry that is not durable. */
enum survival {
    LOSE_ALL,
    KEEP_ALL,
    KEEP_SOME,
};

struct disk {
    struct file_ops ops;
    /* Of struct node *. */
    struct buffer nodes;
    /* Every operation but a read is a step. */
    uint64_t steps;
    void (*before_step)(void *context);
    void *context;
    /* This step, counted from 1, fails with EIO. */
    uint64_t failing_step;
    /* Every step fails, as if the process had been killed. */
    bool is_dead;
    /* The next sync takes effect, and then the process dies. */
    bool dies_after_sync;
    /* Unless NULL, it decides which queued writes happen only once they are waited for. */
    uint64_t *random;
    /* A hash of all that has been written, and where. */
    uint64_t trace;
    int64_t free_bytes;
};

void disk_start(struct disk *disk);
/* Takes all that the directory holds to be durable, as it is after a boot. */
void disk_adopt(struct disk *disk, int directory);
void disk_clear(struct disk *disk);

/* Fills the empty directory `to` with what a power cut now would leave of the directory `from`. */
void disk_write_image(struct disk *disk, int from, int to, enum survival survival,
                      uint64_t *random);
