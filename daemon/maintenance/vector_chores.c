#include "daemon/maintenance/vector_chores.h"

#include "daemon/maintenance/encoding.h"
#include "daemon/maintenance/training.h"

#define REST_US (60 * US_PER_SECOND)

static uint32_t field_to_train(const struct writer *writer, uint64_t now_us)
{
    const struct upkeep *upkeep = &writer->upkeep;
    return field_due_for_training(writer->head,
                                  now_us < upkeep->train_at_us ? upkeep->resting_fields : NULL);
}

enum chore choose_vector_chore(const struct writer *writer, uint64_t now_us)
{
    const struct upkeep *upkeep = &writer->upkeep;
    if (upkeep->request_runs || upkeep->waiting_commits > 0)
        return CHORE_NONE;
    if (field_to_train(writer, now_us) != NO_FIELD)
        return CHORE_TRAIN;
    return now_us >= upkeep->encode_at_us && bytes_to_encode(writer) > 0 ? CHORE_ENCODE
                                                                         : CHORE_NONE;
}

struct running_chore {
    struct writer *writer;
    bool gives_way;
};

/* Not twice in a row, or regular requests could keep a long training from ever ending. */
static varve_status give_way(void *context, uint64_t bytes, varve_error *err)
{
    struct running_chore *running = context;
    const struct upkeep *upkeep = &running->writer->upkeep;
    (void)bytes;
    LOCKED(&running->writer->state_lock);
    running->gives_way = upkeep->request_runs && !upkeep->has_given_way;
    return running->gives_way ? fail(err, VARVE_CANCELLED, "a request is waiting") : VARVE_OK;
}

static void rest_field(struct upkeep *upkeep, uint32_t field)
{
    if (monotonic_us() >= upkeep->train_at_us)
        memset(upkeep->resting_fields, 0, sizeof upkeep->resting_fields);
    bitmap_set(upkeep->resting_fields, field);
    upkeep->train_at_us = monotonic_us() + REST_US;
}

varve_status run_vector_chore(struct writer *writer, enum chore chore, varve_error *err)
{
    struct upkeep *upkeep = &writer->upkeep;
    struct running_chore running = {.writer = writer};
    struct training_job job = {.ticket = &upkeep->lanes[LANE_HEAVY].ticket,
                               .progress = {give_way, &running}};
    pthread_mutex_lock(&writer->state_lock);
    job.field = field_to_train(writer, monotonic_us());
    pthread_mutex_unlock(&writer->state_lock);
    if (chore == CHORE_TRAIN && job.field == NO_FIELD)
        return VARVE_OK;
    varve_status status = (chore == CHORE_TRAIN ? run_training : run_encoding)(writer, &job, err);

    LOCKED(&writer->state_lock);
    upkeep->has_given_way = running.gives_way;
    if (running.gives_way)
        return VARVE_OK;
    if (chore == CHORE_TRAIN && !job.has_trained)
        rest_field(upkeep, job.field);
    if (chore == CHORE_ENCODE && status != VARVE_OK)
        upkeep->encode_at_us = monotonic_us() + REST_US;
    return status;
}
