#include "ipc/pins/scan.h"
#include "io/file/ops.h"

#include <errno.h>
#include <time.h>

#define SLOTS_AT_ONCE 64

static bool has_pins(const struct pin_slot *slot)
{
    for (size_t i = 0; i < PINS_PER_SLOT; i++)
        if (slot->entries[i].generation != 0)
            return true;
    return false;
}

/* Asks about a read lock, so that only a write lock counts: any user may take the other kind. */
static bool is_alive(int fd, uint32_t number)
{
    struct flock lock = pin_slot_lock(number, F_RDLCK);
    return fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

static void add_pins(const struct pin_slot *slot, uint32_t number, struct buffer *pins)
{
    for (size_t i = 0; i < PINS_PER_SLOT; i++) {
        const struct pin_entry *entry = &slot->entries[i];
        int32_t age = (int32_t)((uint32_t)time(NULL) - entry->since);
        struct live_pin pin = {
            .slot_number = number,
            .pid = slot->pid,
            .generation = entry->generation,
            .manifest = {entry->file, entry->offset, entry->size, entry->checksum},
            .refs = entry->refs,
            .age_seconds = (uint32_t)GREATER(age, 0),
        };
        memcpy(pin.name, slot->name, sizeof pin.name - 1);
        if (pin.generation != 0)
            BUFFER_PUSH(pins, pin);
    }
}

varve_status pins_scan(const struct directory *directory, struct buffer *pins, varve_error *err)
{
    AUTO_CLOSE int fd = openat(directory->fd, PINS_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 && errno == ENOENT)
        return VARVE_OK;
    if (fd < 0)
        return fail_system(err, errno, "%s/%s: cannot read", directory->path, PINS_FILE);
    for (uint32_t first = 0; first < MAX_READER_SLOTS; first += SLOTS_AT_ONCE) {
        struct pin_slot slots[SLOTS_AT_ONCE];
        ssize_t size = file_read_up_to(fd, slots, sizeof slots, first * sizeof *slots);
        if (size < 0)
            return fail_system(err, (int)-size, "%s/%s: cannot read", directory->path, PINS_FILE);
        for (uint32_t i = 0; i < (size_t)size / sizeof *slots; i++)
            if (has_pins(&slots[i]) && is_alive(fd, first + i))
                add_pins(&slots[i], first + i, pins);
    }
    return buffer_check(pins, err);
}
