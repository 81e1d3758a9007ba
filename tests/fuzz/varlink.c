/* The target `varlink`. An input is all that a client sends. It is cut into messages as it arrives
 * in pieces, and then served by the daemon's own code, over a socket pair, on a root that has a
 * small index. Each reply must be JSON, and the index must stay sound. */
#include <stdio.h>
#include <sys/socket.h>

#include "daemon/server/connection.h"
#include "libreader/inspect/backup.h"
#include "tests/fuzz/sample.h"

/* All of it fits in a socket's buffer. */
#define MOST_SENT_BYTES (32 * KIB)

/* The bytes that are sent follow it. */
struct choices {
    uint8_t only_reads;
    uint8_t piece_bytes;
};

struct client {
    int fd;
    /* It hung up rather than wait for a generation. */
    atomic_bool has_left;
    struct buffer replies;
    char backup[PATH_MAX + 8];
};

static struct client *present_client;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets these names.
__typeof__(backup_view) __wrap_backup_view, __real_backup_view;
__typeof__(ring_sleep) __wrap_ring_sleep, __real_ring_sleep;

/* Whatever path an input names, nothing is written outside the temporary root. */
varve_status __wrap_backup_view(const struct directory *source, const struct view *view,
                                const char *destination, const struct file_ops *ops,
                                const struct pass_progress *progress, varve_error *err)
{
    (void)destination;
    return __real_backup_view(source, view, present_client->backup, ops, progress, err);
}

/* No other client will ever commit what a Watch is waiting for. */
void __wrap_ring_sleep(const struct ring *ring, struct ring_mark mark, uint64_t deadline_us)
{
    if (!present_client) {
        __real_ring_sleep(ring, mark, deadline_us);
        return;
    }
    present_client->has_left = true;
    shutdown(present_client->fd, SHUT_RDWR);
}
// NOLINTEND(bugprone-reserved-identifier)

static void connect_pair(int *ours, int *theirs)
{
    int fds[2];
    INSIST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) == 0, "no socket pair");
    *ours = fds[0];
    *theirs = fds[1];
}

static void send_all(int fd, struct bytes bytes)
{
    INSIST(send(fd, bytes.data, bytes.size, MSG_DONTWAIT) == (ssize_t)bytes.size, "cannot send");
}

static void check_framing(struct bytes sent, size_t piece_bytes)
{
    AUTO_CLOSE int fd = -1;
    SCOPED(wire) wire = WIRE_CLOSED;
    connect_pair(&fd, &wire.fd);
    struct bytes expected = sent;
    for (; sent.size > 0; piece_bytes += piece_bytes / 4) {
        struct bytes piece = bytes_at(sent.data, LESSER(piece_bytes, sent.size));
        send_all(fd, piece);
        sent = bytes_from(sent, piece.size);
        for (struct bytes message; wire_receive(&wire, 0, &message, NULL) == VARVE_OK;)
            INSIST(bytes_equal(message, take_until(&expected, '\0')), "a message was cut wrongly");
        wire_trim(&wire);
    }
    INSIST(!memchr(expected.data, '\0', expected.size), "a message was lost");
}

static void *read_replies(void *argument)
{
    struct client *client = argument;
    uint8_t piece[4 * KIB];
    for (ssize_t size; (size = recv(client->fd, piece, sizeof piece, 0)) > 0;)
        buffer_append(&client->replies, piece, (size_t)size);
    return NULL;
}

static void serve(const char *root, int fd, bool only_reads)
{
    struct settings settings;
    struct service service;
    settings_set_defaults(&settings);
    SUCCEED(settings_set(&settings, SETTING_ROOT, root, &last_error));
    SUCCEED(settings_set(&settings, SETTING_IO_BACKEND, "posix", &last_error));
    SUCCEED(settings_set(&settings, SETTING_LOG_LEVEL, "error", &last_error));
    SUCCEED(service_open(&service, &settings, &(struct settings_sources){0}, NULL, &last_error));
    service.catalog.root.ops = unsynced_ops();
    service.catalog.settings.ops = service.catalog.root.ops;
    struct connection connection;
    connection_start(&connection, &service, fd, only_reads);
    while (connection_serve(&connection))
        continue;
    connection_clear(&connection);
    service_stop(&service);
    directory_clear(&service.catalog.root.directory);
}

/* False if there is none, or if any is an error. */
static bool check_replies(const struct client *client)
{
    struct bytes rest = buffer_contents(&client->replies);
    bool is_accepted = rest.size > 0;
    while (memchr(rest.data, '\0', rest.size)) {
        struct bytes reply = take_until(&rest, '\0');
        insist_on_json(reply);
        static const char mark[] = "},\"error\":\"";
        if (memmem(reply.data, reply.size, mark, strlen(mark))) {
            is_accepted = false;
            error_set(&last_error, VARVE_INVALID, "%.*s", (int)reply.size, reply.data);
        }
    }
    INSIST(rest.size == 0 || client->has_left, "a reply has no end");
    return is_accepted;
}

static bool run_varlink(struct bytes input)
{
    struct cursor in = cursor_over(input);
    struct choices choices;
    cursor_copy(&in, &choices, sizeof choices);
    struct bytes sent = cursor_rest(&in);
    if (in.failed || sent.size > MOST_SENT_BYTES)
        return false;
    check_framing(sent, 4 + choices.piece_bytes);

    const struct small_index *small = small_index();
    SCOPED(fixture) fixture;
    close(small_index_place(&fixture, buffer_contents(&small->records), small->journal_bytes));
    struct client client = {0};
    int served = -1;
    pthread_t thread;
    snprintf(client.backup, sizeof client.backup, "%s-copy", fixture.path);
    connect_pair(&client.fd, &served);
    send_all(client.fd, sent);
    shutdown(client.fd, SHUT_WR);
    INSIST(pthread_create(&thread, NULL, read_replies, &client) == 0, "cannot start a thread");
    present_client = &client;
    serve(fixture.root.directory.path, served, choices.only_reads & 1);
    present_client = NULL;
    pthread_join(thread, NULL);
    close(client.fd);

    varve_status status = varve_verify(fixture.path, NULL, &last_error);
    INSIST(status == VARVE_OK || status == VARVE_NOT_FOUND, "%s", last_error.message);
    bool is_accepted = check_replies(&client);
    buffer_clear(&client.replies);
    return is_accepted;
}

/* A call is a method of io.varve, a space, and its parameters. @ names the index. */
static void write_call(const char *call, struct buffer *out)
{
    int name_size = (int)strcspn(call, " ");
    write_json(out, "{'method':'%s%.*s','more':true,'oneway':false,'parameters':{",
               memchr(call, '.', (size_t)name_size) ? "" : "io.varve.", name_size, call);
    for (call += name_size; *call; call++)
        write_json(out, *call == '@' ? "'index':'" INDEX_NAME "'" : "%c", *call);
    buffer_append(out, "}}", sizeof "}}");
}

static void give_seeds(seed_taker *take)
{
    static const char *const conversations[][6] = {
        {"org.varlink.service.GetInfo", "List", "Metrics", "Status @", "Schema @"},
        {"Search @,'request':{'text':'red','sort':['version']}", "Get @,'keys':['k1','k2']",
         "Export @,'lossy':true,'request':{'filter':'version:>1'}"},
        {"Begin @,'skip_bad':true,'prune':true,'keep':['version']",
         "Stage 'operations':[{'upsert':{'id':'k1','body':'dog'}},null,{'delete':'k0'}]", "Prepare",
         "Commit"},
        {"Begin @,'checkpoint':{'name':'c','value':1}", "Stage 'operations':[{'soft_delete':'k1'}]",
         "Abort", "Watch @,'generation':2"},
        {"Apply @,'checkpoint':{'name':'c','value':2},'operations':[{'add':{'id':5,'body':'a'}}]",
         "Merge @,'compact':true", "Reorder @,'field':'body','budget_ms':5",
         "Purge @,'timeout_ms':10"},
        {"Pause @", "Compact @,'memory_budget_mb':8", "Cancel @", "Resume @"},
        {"Backup @,'destination':'/copy'", "Verify @", "Repair @"},
        {"AddFields @,'schema':{'fields':{'v':{'type':'dense','dim':2}}}",
         "Create 'index':'new','schema':{'key':'k','fields':{'k':{'type':'keyword'}}}", "Drop @"},
    };
    for (size_t i = 0; i < COUNT_OF(conversations); i++) {
        SCOPED(buffer) seed = {0};
        struct choices choices = {.only_reads = i == 1, .piece_bytes = (uint8_t)(i * 9)};
        BUFFER_PUSH(&seed, choices);
        for (const char *const *call = conversations[i]; *call; call++)
            write_call(*call, &seed);
        take(buffer_contents(&seed));
    }
}

const struct target varlink_target = {"varlink", give_seeds, run_varlink};
