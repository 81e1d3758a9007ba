/* Named points at which a test can hold, kill or overtake the code that reaches them. The hook is
 * not exported from the libraries, and nothing in the product sets it. */
#pragma once

enum pause_point {
    /* A rewrite has captured its inputs' masks, and has not yet read them. */
    PAUSE_REWRITE_STARTED,
    /* A rewrite's output is durable, and not yet published. */
    PAUSE_REWRITE_BUILT,
    /* A new model is durable, and no segment is encoded with it. */
    PAUSE_MODEL_TRAINED,
    /* So are the segments' codes, and nothing is published yet. */
    PAUSE_CODES_BUILT,
    /* Some folds are built, and not yet published. */
    PAUSE_FOLDS_BUILT,
    /* A record is durable, and not yet in the ring. */
    PAUSE_RECORD_SYNCED,
    /* The steps of publishing to the ring, in order. */
    PAUSE_RING_ENTRY_OPENED,
    PAUSE_RING_ENTRY_WRITTEN,
    PAUSE_RING_HEAD_MOVED,
    /* Retirement has chosen its files, and has not yet unlinked them. */
    PAUSE_RETIREMENT_CHOSEN,
    /* A reader has learnt the head generation, and has not yet pinned it. */
    PAUSE_READER_SAW_HEAD,
    /* A reader has pinned, if it can, and has not yet mapped the generation's files. */
    PAUSE_READER_PINNED,
};

extern void (*pause_hook)(enum pause_point point);

static inline void pause_at(enum pause_point point)
{
    if (pause_hook)
        pause_hook(point);
}
