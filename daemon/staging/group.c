#include "daemon/staging/group.h"

bool may_join_group(const struct group_member *member)
{
    JSON_EACH (operation, member->operations)
        if (operation->first && (bytes_are(operation->first->name, "delete_where") ||
                                 bytes_are(operation->first->name, "soft_delete_where")))
            return false;
    return !member->options.prunes;
}

static varve_status stage_member(struct transaction *transaction, const struct group_member *member,
                                 varve_error *err)
{
    outcome_clear(&transaction->outcome);
    TRY(transaction_set_options(transaction, &member->options, err));
    TRY(transaction_stage_all(transaction, member->operations, err));
    return transaction_is_doomed(transaction) ? VARVE_REJECTED : VARVE_OK;
}

static void take_outcome(struct group_member *member, struct transaction *transaction)
{
    outcome_clear(&member->outcome);
    member->outcome = transaction->outcome;
    transaction->outcome = (struct outcome){0};
}

/* Staging cannot be undone, so it stops at a member that would not commit. Returns how many came
 * before that one. The last member's outcome stays with the transaction, whose commit may add to
 * it. */
static size_t stage_members(struct transaction *transaction, struct group_member *const *members,
                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct group_member *member = members[i];
        member->generation = transaction->base->generation;
        member->error.status = stage_member(transaction, member, &member->error);
        if (member->error.status != VARVE_OK || i + 1 < count)
            take_outcome(member, transaction);
        if (member->error.status != VARVE_OK)
            return i;
    }
    return count;
}

/* Sets `*sound` to the number of members before the first that would not commit. Only if that is
 * all of them does it commit. */
static varve_status try_together(struct writer *writer, struct group_member *const *members,
                                 size_t count, size_t *sound, varve_error *err)
{
    AUTO(transaction) *transaction = NULL;
    *sound = count;
    TRY(transaction_begin(writer, &transaction, err));
    *sound = stage_members(transaction, members, count);
    if (*sound < count)
        return VARVE_OK;
    uint64_t generation = 0;
    TRY(transaction_commit(transaction, &generation, err));
    take_outcome(members[count - 1], transaction);
    for (size_t i = 0; i < count; i++)
        members[i]->generation = generation;
    return VARVE_OK;
}

void group_commit(struct writer *writer, struct group_member *const *members, size_t count)
{
    struct group_member *left[MOST_GROUP_MEMBERS];
    size_t left_count = count;
    memcpy(left, members, count * sizeof *members);
    varve_error error;
    varve_status status = VARVE_OK;
    while (left_count > 0) {
        size_t sound = 0;
        status = try_together(writer, left, left_count, &sound, &error);
        if (sound == left_count)
            break;
        left_count--;
        memmove(left + sound, left + sound + 1, (left_count - sound) * sizeof *left);
    }
    if (status == VARVE_OK)
        return;

    /* Some may fare better alone, as a delete does on a full disk. The refusals are judged again
     * too, since they may have rested on members that have not committed. */
    bool tries_alone = count > 1 && status != VARVE_UNKNOWN_OUTCOME;
    for (size_t i = 0; i < count; i++) {
        if (tries_alone)
            group_commit(writer, members + i, 1);
        else
            members[i]->error = error;
    }
}
