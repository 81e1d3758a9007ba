/* A reader takes snapshots, and keeps the latest pinned until it has the next. It may be killed at
 * any step; another may then take its slot, with whatever was left there. */

#define OWN(entry) (slot * PINS_PER_SLOT + (entry))
#define FRESH OWN(spare)
#define LATEST OWN(1 - spare)

/* ipc/ring/ring.c. The generation is 0 if the entry does not hold it. */

inline ring_read()
{
    sequence = entry_sequence[wanted % RING_ENTRIES];
    generation = entry_generation[wanted % RING_ENTRIES];
    manifest = entry_manifest[wanted % RING_ENTRIES];
    d_step {
        if
        :: generation == wanted &&
           (fault == NO_SEQUENCE_CHECK ||
            (sequence % 2 == 0 && entry_sequence[wanted % RING_ENTRIES] == sequence)) ->
           promise(entries_are_whole, manifest == generation);
        :: else -> generation = 0;
        fi;
        sequence = 0;
        manifest = 0;
    }
}

inline ring_read_head()
{
    do
    :: ring_stamped ->
       wanted = ring_head;
       ring_read();
       if
       :: d_step { generation != 0 || ring_head == wanted; wanted = 0; } break;
       :: else -> wanted = 0;
       fi
    :: else -> break;
    od
}

/* libreader/view/head.c. The journal shows its last record, durable or not. */
inline head_find()
{
    ring_read_head();
    generation = (generation != 0 -> generation : last_record);
}

/* ipc/pins/holder.c */

inline pin_remove(pin)
{
    d_step {
        promised_files[pin] = 0;
        pin_generation[pin] = 0;
    }
}

inline add_slot()
{
    slot_is_locked[slot] = true;
    pin_remove(FRESH);
    pin_remove(LATEST);
}

inline store_pin()
{
    pin_manifest[FRESH] = generation;
    pin_generation[FRESH] = generation;
}

/* libreader/handle/state.c */

inline compare_mark()
{
    has_moved = ring_tick != mark_tick;
    has_moved = has_moved || ring_head != mark_head;
}

inline try_head()
{
    d_step { has_moved = false; mark_head = 0; mark_tick = ring_tick; }
    mark_head = ring_head;
    head_find();
    store_pin();
    compare_mark();
    d_step {
        if
        :: has_moved && fault != NO_RECHECK -> pin_generation[FRESH] = 0;
        :: else ->
           has_moved = false;
           promise(pinned_files_stay, IS_WHOLE(generation));
           promise(snapshots_are_durable, generation <= last_synced);
           promised_files[FRESH] = files_of[generation];
           spare = 1 - spare;
        fi;
        generation = 0;
    }
}

/* The latest is good for as long as the mark has not moved. */
inline reader_state_snapshot()
{
    d_step { taken < snapshots; taken++; at_least = acknowledged; }
    if
    :: pin_generation[LATEST] != 0 -> compare_mark();
    :: else -> has_moved = true;
    fi;
    do
    :: has_moved -> try_head();
    :: else -> break;
    od;
    d_step {
        promise(snapshots_are_fresh, pin_generation[LATEST] >= at_least);
        at_least = 0;
        pin_remove(FRESH);
    }
}

proctype reader(byte slot)
{
    byte taken, at_least, mark_tick, mark_head, wanted, sequence, generation, manifest;
    bit spare;
    bool has_moved;
    do
    :: {
           add_slot();
end:       do
           :: reader_state_snapshot();
           od
       } unless d_step {
           is_dying[slot];
           is_dying[slot] = false;
           slot_is_locked[slot] = false;
           promised_files[FRESH] = 0;
           promised_files[LATEST] = 0;
           taken = 0;
           at_least = 0;
           mark_tick = 0;
           mark_head = 0;
           wanted = 0;
           sequence = 0;
           generation = 0;
           manifest = 0;
           spare = 0;
           has_moved = false;
       }
       if
       :: readers_gone++; break;
       :: skip;
       fi
    od
}
