/* A reader's side of the pins. Its caller serialises every call on one holder. */
#pragma once

#include "ipc/pins/pins.h"

/* One slot at first, and another whenever all of their entries are in use. */
struct pin_holder {
    char name[PIN_NAME_BYTES];
    struct held_slot *slots;
};

void pin_holder_start(struct pin_holder *holder, const char *name);
void pin_holder_clear(struct pin_holder *holder);

/* Stores a pin, and fences. The caller must then check that the generation is still the head.
 * NULL if the file cannot be written or has no free slot: the caller reads on without a pin. */
struct pin_entry *pin_holder_add(struct pin_holder *holder, const struct directory *directory,
                                 uint64_t generation, const struct artifact_ref *manifest);

/* It accepts NULL. */
void pin_remove(struct pin_entry *pin);

/* The daemon's way to pin: any reader may cut the file short, which would kill a process that had
 * mapped it. The pin lasts until the descriptor that is returned is closed; -1 if there is none. */
int pin_without_mapping(const struct directory *directory, const char *name, uint64_t generation,
                        const struct artifact_ref *manifest);

bool pin_holder_owns(const struct pin_holder *holder, uint32_t slot_number);

/* Changes in a forked child. Slots and mappings from before the change do not exist there. */
extern unsigned fork_depth;
/* Must be called before `fork_depth` is first read. */
void watch_for_forks(void);
