/* The methods that say how things stand. None of them waits for a writer, or opens one. */
#include "libreader/inspect/status.h"

#include "daemon/maintenance/report.h"
#include "daemon/methods/methods.h"
#include "io/report/prometheus.h"
#include "libreader/inspect/list.h"
#include "libreader/view/head.h"

static varve_status list_readable(const struct connection *connection, struct buffer *names,
                                  varve_error *err)
{
    const struct directory *root = &connection->catalog->root.directory;
    SCOPED(buffer) all = {0};
    TRY(list_indexes(root->fd, root->path, &all, err));
    EACH_NAME (name, &all)
        if (call_may_read(connection, name))
            buffer_append(names, name, strlen(name) + 1);
    return buffer_check(names, err);
}

static varve_status run_list(struct connection *connection, varve_error *err)
{
    SCOPED(buffer) names = {0};
    TRY(list_readable(connection, &names, err));
    buffer_text(&connection->reply, "\"indexes\":[");
    EACH_NAME (name, &names) {
        json_write_comma(&connection->reply);
        json_write_string(&connection->reply, bytes_of(name));
    }
    buffer_u8(&connection->reply, ']');
    return VARVE_OK;
}

/* One index's status, while it is being put together. */
struct account {
    const struct service *service;
    struct served_index *index;
    /* What only the daemon knows. */
    struct buffer members;
    struct buffer *out;
};

static void account_clear(struct account *account)
{
    buffer_clear(&account->members);
}

static void write_daemon(const struct service *service, struct buffer *out)
{
    buffer_text(out, ",\"daemon\":{");
    json_write_number_member(out, "pid", (uint64_t)getpid());
    json_write_text_member(out, "version", VARVE_VERSION);
    json_write_number_member(out, "uptime_seconds",
                             (monotonic_us() - service->started_us) / US_PER_SECOND);
    json_write_number_member(out, "connections", service->connections);
    buffer_u8(out, '}');
}

static varve_status finish(struct account *account, const struct directory *directory,
                           const struct view *view, varve_error *err)
{
    SCOPED(buffer) pins = {0};
    write_daemon(account->service, &account->members);
    meters_write_json(index_meters(account->index), &account->members);
    TRY(buffer_check(&account->members, err));
    TRY(pins_scan(directory, &pins, err));
    struct daemon_status daemon = {account->service->catalog.settings.ops->name,
                                   buffer_contents(&account->members)};
    return status_write_json(directory, view, &pins, &daemon, account->out, err);
}

static varve_status write_open(struct account *account, struct writer *writer, varve_error *err)
{
    AUTO(view) *head = report_on_open_index(writer, &account->members);
    return finish(account, &writer->volume.directory, head, err);
}

static varve_status write_closed(struct account *account, varve_error *err)
{
    const struct catalog *catalog = &account->service->catalog;
    const char *name = index_name(account->index);
    SCOPED(directory) directory = DIRECTORY_CLOSED;
    AUTO(view) *head = NULL;
    TRY(directory_open(&directory, catalog->root.directory.fd, name,
                       index_path_of(&catalog->root, name).text, err));
    TRY(head_open_unpinned(&directory, &head, err));
    report_on_closed_index(&catalog->settings, head, &account->members);
    return finish(account, &directory, head, err);
}

static varve_status write_either(struct account *account, varve_error *err)
{
    struct writer *writer = index_use_if_open(account->index);
    if (!writer)
        return write_closed(account, err);
    varve_status status = write_open(account, writer, err);
    index_end_use(account->index);
    return status;
}

varve_status call_write_status(struct connection *connection, struct served_index *index,
                               struct writer *writer, varve_error *err)
{
    SCOPED(account) account = {
        .service = connection->service, .index = index, .out = &connection->reply};
    json_write_name(&connection->reply, bytes_of("status"));
    return writer ? write_open(&account, writer, err) : write_either(&account, err);
}

static varve_status run_status(struct connection *connection, varve_error *err)
{
    AUTO(served_index) *index = NULL;
    TRY(call_get_index(connection, &index, err));
    return call_write_status(connection, index, NULL, err);
}

/* An index that cannot be read is null, and hides no other. */
static void write_status_or_null(struct connection *connection, const char *name,
                                 struct buffer *out)
{
    AUTO(served_index) *index = NULL;
    size_t start = out->size;
    bool is_known = index_get(connection->catalog, bytes_of(name), &index, NULL) == VARVE_OK;
    SCOPED(account) account = {.service = connection->service, .index = index, .out = out};
    if (is_known && write_either(&account, NULL) == VARVE_OK)
        return;
    out->size = start;
    buffer_text(out, "null");
}

static varve_status write_metrics(const struct buffer *names, const struct buffer *statuses,
                                  struct buffer *text, varve_error *err)
{
    AUTO(json_parser) *parser = json_parser_new(1);
    const struct json *list = NULL;
    if (!parser || statuses->failed)
        return fail_memory(err);
    TRY(json_parse(parser, buffer_contents(statuses), &list, err));
    SCOPED(buffer) reports = {0};
    const struct json *status = list->first;
    EACH_NAME (name, names) {
        struct index_report report = {name, status->type == JSON_OBJECT ? status : NULL};
        BUFFER_PUSH(&reports, report);
        status = status->next;
    }
    TRY(buffer_check(&reports, err));
    prometheus_write(BUFFER_ITEMS(&reports, struct index_report),
                     BUFFER_COUNT(&reports, struct index_report), true, text);
    return buffer_check(text, err);
}

static varve_status run_metrics(struct connection *connection, varve_error *err)
{
    SCOPED(buffer) names = {0};
    SCOPED(buffer) statuses = {0};
    SCOPED(buffer) text = {0};
    TRY(list_readable(connection, &names, err));
    buffer_u8(&statuses, '[');
    EACH_NAME (name, &names) {
        json_write_comma(&statuses);
        write_status_or_null(connection, name, &statuses);
    }
    buffer_u8(&statuses, ']');
    TRY(write_metrics(&names, &statuses, &text, err));
    json_write_name(&connection->reply, bytes_of("text"));
    json_write_string(&connection->reply, buffer_contents(&text));
    return VARVE_OK;
}

const struct method status_methods[] = {
    {"io.varve.List", no_rules, run_list},
    {"io.varve.Status", index_rules, run_status},
    {"io.varve.Metrics", no_rules, run_metrics},
    {0},
};
