/* Keeps the daemon alive if a ring is cut short under it. Touching such a mapping raises SIGBUS;
 * the handler puts zeros in its place, which nobody trusts, and the index is soon opened afresh.
 * Other files get no such help, since zeros in place of data could be copied under a fresh
 * checksum. */
#pragma once

/* Before any ring is mapped. */
void ring_guard_start(void);
