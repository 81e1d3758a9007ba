/* A slot's lock belongs to an open file description, which a forked child would share through an
 * inherited descriptor or mapping. So the lock is held by a mapping that children do not get, and
 * the descriptor is closed before any fork can begin. */
#include "ipc/pins/holder.h"
#include "io/file/ops.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

struct held_slot {
    uint32_t number;
    void *page;
    struct pin_slot *slot;
    struct held_slot *next;
};

unsigned fork_depth;
static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;

static void before_fork(void)
{
    pthread_mutex_lock(&fork_lock);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&fork_lock);
}

static void after_fork_in_child(void)
{
    fork_depth++;
    after_fork();
}

static void register_fork_handlers(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

void watch_for_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
}

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool lock_free_slot(int fd, uint32_t *number)
{
    for (*number = 0; *number < MAX_READER_SLOTS; ++*number) {
        struct flock lock = pin_slot_lock(*number, F_WRLCK);
        if (fcntl(fd, F_OFD_SETLK, &lock) == 0)
            return true;
        if (errno != EAGAIN && errno != EACCES)
            break;
    }
    return false;
}

/* Returns the descriptor that holds the slot's lock, or -1. */
static int open_free_slot(const struct directory *directory, uint32_t *number)
{
    AUTO_CLOSE int fd =
        openat(directory->fd, PINS_FILE, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    struct stat info;
    bool has_slot = fd >= 0 && fstat(fd, &info) == 0 && (size_t)info.st_size >= PINS_FILE_BYTES &&
                    lock_free_slot(fd, number);
    return has_slot ? take_descriptor(&fd) : -1;
}

static bool claim_slot(const struct directory *directory, struct held_slot *held)
{
    LOCKED(&fork_lock);
    AUTO_CLOSE int fd = open_free_slot(directory, &held->number);
    if (fd < 0)
        return false;
    size_t offset = held->number * sizeof(struct pin_slot);
    size_t within = offset % page_bytes();
    held->page =
        mmap(NULL, page_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)(offset - within));
    if (held->page == MAP_FAILED)
        return false;
    madvise(held->page, page_bytes(), MADV_DONTFORK);
    /* Without this, the first touch of a cold file reads ahead through all of it. */
    madvise(held->page, page_bytes(), MADV_RANDOM);
    held->slot = (void *)((uint8_t *)held->page + within);
    return true;
}

static struct pin_entry *add_slot(struct pin_holder *holder, const struct directory *directory)
{
    AUTO_FREE struct held_slot *held = calloc(1, sizeof *held);
    if (!held || !claim_slot(directory, held))
        return NULL;
    for (size_t i = 0; i < PINS_PER_SLOT; i++)
        pin_remove(&held->slot->entries[i]);
    held->slot->pid = (uint32_t)getpid();
    memcpy(held->slot->name, holder->name, sizeof holder->name);
    held->next = holder->slots;
    holder->slots = TAKE(held);
    return holder->slots->slot->entries;
}

static struct pin_entry *find_free_entry(const struct pin_holder *holder)
{
    for (const struct held_slot *held = holder->slots; held; held = held->next)
        for (size_t i = 0; i < PINS_PER_SLOT; i++)
            if (atomic_load(&held->slot->entries[i].generation) == 0)
                return &held->slot->entries[i];
    return NULL;
}

void pin_holder_start(struct pin_holder *holder, const char *name)
{
    *holder = (struct pin_holder){0};
    snprintf(holder->name, sizeof holder->name, "%s", name);
}

void pin_holder_clear(struct pin_holder *holder)
{
    while (holder->slots) {
        struct held_slot *held = holder->slots;
        holder->slots = held->next;
        munmap(held->page, page_bytes());
        free(held);
    }
}

static void store_pin(struct pin_entry *pin, uint64_t generation,
                      const struct artifact_ref *manifest)
{
    pin->file = manifest->file;
    pin->checksum = manifest->checksum;
    pin->offset = (uint32_t)manifest->offset;
    pin->size = (uint32_t)manifest->size;
    pin->since = (uint32_t)time(NULL);
    atomic_store(&pin->refs, 0);
    atomic_store(&pin->generation, generation);
}

struct pin_entry *pin_holder_add(struct pin_holder *holder, const struct directory *directory,
                                 uint64_t generation, const struct artifact_ref *manifest)
{
    struct pin_entry *pin = find_free_entry(holder);
    if (!pin)
        pin = add_slot(holder, directory);
    if (!pin)
        return NULL;
    store_pin(pin, generation, manifest);
    return pin;
}

int pin_without_mapping(const struct directory *directory, const char *name, uint64_t generation,
                        const struct artifact_ref *manifest)
{
    struct pin_slot slot = {.pid = (uint32_t)getpid()};
    snprintf(slot.name, sizeof slot.name, "%s", name);
    store_pin(slot.entries, generation, manifest);
    slot.entries->refs = 1;
    uint32_t number = 0;
    AUTO_CLOSE int fd = open_free_slot(directory, &number);
    if (fd < 0)
        return -1;
    struct file_request request =
        file_write_request(fd, bytes_at(&slot, sizeof slot), number * sizeof slot);
    posix_perform(&request);
    if (request.result < 0)
        return -1;
    atomic_thread_fence(memory_order_seq_cst);
    return take_descriptor(&fd);
}

void pin_remove(struct pin_entry *pin)
{
    if (pin)
        atomic_store(&pin->generation, 0);
}

bool pin_holder_owns(const struct pin_holder *holder, uint32_t slot_number)
{
    for (const struct held_slot *held = holder->slots; held; held = held->next)
        if (held->number == slot_number)
            return true;
    return false;
}
