/* The daemon's two threads. Both stop wherever they are when it dies, and it then starts again. */

/* ipc/ring/publish.c */

inline move_head(generation)
{
    entry_sequence[generation % RING_ENTRIES] = entry_sequence[generation % RING_ENTRIES] | 1;
    entry_generation[generation % RING_ENTRIES] = generation;
    entry_manifest[generation % RING_ENTRIES] = generation;
    entry_sequence[generation % RING_ENTRIES]++;
    ring_head = generation;
}

inline ring_publish(generation)
{
    move_head(generation);
    ring_tick++;
}

inline ring_stamp(generation)
{
    ring_stamped = false;
    ring_sealed = 0;
    for (entry : 0 .. RING_ENTRIES - 1) {
        entry_generation[entry] = 0;
    }
    entry = 0;
    move_head(generation);
    ring_stamped = true;
    ring_tick++;
}

/* daemon/commit/writer.c */

/* The new generation names a new file, and `kept` of the old ones. */
inline writer_publish(kept)
{
    d_step {
        ring_sealed = 0;
        journal_is_sealed = false;
        files_of[last_record + 1] = (kept) | FILE_BIT(last_record + 1);
        on_disk = on_disk | FILE_BIT(last_record + 1);
        last_record++;
    }
    if
    :: d_step { fault != PUBLISHES_BEFORE_SYNC; last_synced = last_record; }
    :: else
    fi;
    if
    :: d_step {
           fault == RETIRES_BEFORE_PUBLISHING && writer_head != 0;
           writer_head = last_record;
           publish_lock = false;
       }
    :: else
    fi;
    ring_publish(last_record);
}

/* daemon/commit/recovery.c. Only the daemon writes the ring, so it reads an entry in one step. */

#define HAS_TRUSTED_RING                                                  \
    (ring_stamped && entry_sequence[ring_head % RING_ENTRIES] % 2 == 0 && \
     entry_generation[ring_head % RING_ENTRIES] == ring_head)

inline recover()
{
    d_step {
        dying_threads == 0;
        promise(the_head_is_whole, IS_WHOLE(last_record));
        can_continue = journal_is_sealed && (!HAS_TRUSTED_RING || ring_sealed == last_record);
    }
    if
    :: !HAS_TRUSTED_RING -> ring_stamp(last_record);
    :: else -> ring_tick = ring_tick + (fault != RECOVERY_DOES_NOT_TICK);
    fi;
    if
    :: can_continue || fault == RECOVERY_PUBLISHES_NOTHING -> ring_sealed = ring_head;
    :: else -> writer_publish(files_of[last_record]);
    fi;
    d_step {
        can_continue = false;
        writer_head = last_record;
    }
}

/* Every commit replaces all the files, which is the hardest case for a reader. A generation that
 * shares files with the one before comes from recovery. */
proctype committer()
{
    bool can_continue;
    byte entry;
    do
    :: {
           recover();
end:       do
           :: d_step { commits > 0 && writer_head != 0 && !publish_lock; commits--; publish_lock = true; }
              writer_publish(0);
              d_step {
                  last_synced = last_record;
                  writer_head = last_record;
                  acknowledged = last_record;
                  publish_lock = false;
              }
           od
       } unless d_step {
           dying_threads & COMMITTER;
           dying_threads = dying_threads & ~COMMITTER;
           can_continue = false;
           entry = 0;
       }
    od
}

/* daemon/maintenance/retire.c, and ipc/pins/scan.c */

#define UNNAMED_FILES (on_disk & ~files_of[writer_head])

inline list_unnamed_files()
{
    d_step {
        writer_head != 0 && !publish_lock && UNNAMED_FILES != 0;
        head = writer_head;
        files = UNNAMED_FILES;
        is_alone = readers_gone == READERS;
    }
}

/* The two words are read apart, and the slot's lock is asked about after them. */
inline spare_pinned_files()
{
    do
    :: d_step { pin < PINS; generation = pin_generation[pin]; }
       if
       :: d_step { generation != 0 && generation < head; manifest = pin_manifest[pin]; }
       :: else -> generation = 0;
       fi;
       d_step {
           if
           :: generation != 0 && (slot_is_locked[pin / PINS_PER_SLOT] || fault == DEAD_PINS_COUNT) ->
              /* One that cannot be resolved may need any file. */
              files = (manifest == generation && IS_WHOLE(generation) -> files & ~files_of[generation] : 0);
              promise(unpinned_files_go, !is_alone);
           :: else
           fi;
           generation = 0;
           manifest = 0;
           pin++;
       }
    :: d_step { pin == PINS; pin = 0; head = 0; is_alone = false; } break;
    od
}

inline unlink_files()
{
    d_step { !publish_lock; journal_is_sealed = true; publish_lock = true; }
    d_step { ring_sealed = ring_head; publish_lock = false; }
    do
    :: d_step {
           files != 0;
           file = files & -files;
           for (pin : 0 .. PINS - 1) {
               promise(pinned_files_stay, (promised_files[pin] & file) == 0);
           }
           on_disk = on_disk & ~file;
           files = files & ~file;
           file = 0;
           pin = 0;
       }
    :: else -> break;
    od
}

proctype retirer()
{
    byte head, files, file, pin, generation, manifest;
    bool is_alone;
end_after_death:
    do
    :: {
end:       do
           :: list_unnamed_files();
              spare_pinned_files();
              if
              :: files != 0 -> unlink_files();
              :: else
              fi
           od
       } unless d_step {
           dying_threads & RETIRER;
           dying_threads = dying_threads & ~RETIRER;
           head = 0;
           files = 0;
           pin = 0;
           generation = 0;
           manifest = 0;
           is_alone = false;
       }
    od
}
