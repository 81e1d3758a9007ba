/* Publishing, pinning and retiring, with one step for each access to shared memory or the disk.
 * Inlines have the names of the C functions that they stand for. check.py runs it.
 *
 * It assumes what the code asks for: sequentially consistent atomics, and a lock on a slot that ends
 * with its process. The machine stays up, though it may just have started; power cuts are the
 * simulation's. A file has the number of the generation that wrote it, and a reference to a
 * manifest is its generation's number too, so a torn entry is one whose two words differ. The
 * ring's checksums guard against damage, and are left out: the protocol must be sound without them. */

#define PINS_PER_SLOT 2
#define PINS (READERS * PINS_PER_SLOT)
#define FILE_BIT(number) (1 << (number))

/* In the order of FAULTS in check.py. */
#define NO_RECHECK 1
#define NO_SEQUENCE_CHECK 2
#define RETIRES_BEFORE_PUBLISHING 3
#define RECOVERY_PUBLISHES_NOTHING 4
#define PUBLISHES_BEFORE_SYNC 5
#define DEAD_PINS_COUNT 6
#define RECOVERY_DOES_NOT_TICK 7

/* These come from the environment, so that one build serves several runs. */
byte fault, commits, daemon_deaths, reader_deaths, snapshots;
bool has_rebooted;

/* The disk. The journal's last record can be read before it is durable. */
byte on_disk, files_of[8];
byte last_record, last_synced;
bool journal_is_sealed;

/* ipc/ring/ring.h */
bool ring_stamped;
byte ring_head, ring_tick, ring_sealed;
byte entry_sequence[RING_ENTRIES], entry_generation[RING_ENTRIES], entry_manifest[RING_ENTRIES];

/* ipc/pins/pins.h */
bool slot_is_locked[READERS];
byte pin_generation[PINS], pin_manifest[PINS];

/* The daemon's memory. The head is 0 until it has recovered. */
byte writer_head;
bool publish_lock;

#define COMMITTER 1
#define RETIRER 2
byte dying_threads;
bool is_dying[READERS];

/* Only for the promises. */
byte acknowledged, promised_files[PINS], readers_gone;

#define IS_WHOLE(generation) ((files_of[generation] & ~on_disk) == 0)

/* A failure names the promise that was broken. */
inline promise(name, condition)
{
    d_step {
        name = (condition);
        assert(name);
    }
}
hidden byte entries_are_whole, pinned_files_stay, snapshots_are_durable, snapshots_are_fresh;
hidden byte unpinned_files_go, the_head_is_whole;

#include "daemon.pml"
#include "reader.pml"

proctype killer()
{
    byte victim;
end:
    do
    :: d_step {
           daemon_deaths > 0 && dying_threads == 0;
           daemon_deaths--;
           dying_threads = COMMITTER | RETIRER;
           writer_head = 0;
           publish_lock = false;
       }
    :: atomic {
           reader_deaths > 0;
           select (victim : 0 .. READERS - 1);
           reader_deaths--;
           is_dying[victim] = true;
           victim = 0;
       }
    od
}

/* Generation 1 was sealed by a clean shutdown. */
init
{
    byte slot;
    atomic {
        c_code {
            now.fault = atoi(getenv("FAULT"));
            now.commits = atoi(getenv("COMMITS"));
            now.daemon_deaths = atoi(getenv("DAEMON_DEATHS"));
            now.reader_deaths = atoi(getenv("READER_DEATHS"));
            now.snapshots = atoi(getenv("SNAPSHOTS"));
            now.has_rebooted = atoi(getenv("HAS_REBOOTED"));
        };
        assert(1 + commits + daemon_deaths < 8);
        files_of[1] = FILE_BIT(1);
        on_disk = FILE_BIT(1);
        last_record = 1;
        last_synced = 1;
        acknowledged = 1;
        journal_is_sealed = true;
        ring_stamped = !has_rebooted;
        ring_head = 1;
        ring_sealed = 1;
        entry_generation[1] = 1;
        entry_manifest[1] = 1;
        run committer();
        run retirer();
        run killer();
        for (slot : 0 .. READERS - 1) {
            run reader(slot);
        }
    }
}
