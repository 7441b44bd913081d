/* The database is built in memory, so that it can go to a pipe. sqlite.sql explains the tables. */
#include <sqlite3.h>

#include "export/build_id.h"
#include "export/exports.h"
#include "export/used_parts.h"
#include "query/call_tree.h"

static const char sqlite_schema[] = {
#embed "sqlite.sql" suffix(, )
    0};

struct database {
    const struct view *view;
    struct used_parts used;
    sqlite3 *connection;
    sqlite3_stmt *insert; /* into the table being filled */
    int status;           /* the first failure ends all further work */
};

static void run(struct database *database, const char *statements)
{
    database->status =
        database->status
            ?: sqlite3_exec(database->connection, statements, nullptr, nullptr, nullptr);
}

static void prepare(struct database *database, const char *insert)
{
    sqlite3_finalize(TAKE(database->insert));
    database->status =
        database->status
            ?: sqlite3_prepare_v2(database->connection, insert, -1, &database->insert, nullptr);
}

static int bind(sqlite3_stmt *statement, int position, struct value value)
{
    if (value.kind == VALUE_TEXT)
        return sqlite3_bind_text(statement, position, value.text, -1, SQLITE_STATIC);
    if (value.kind == VALUE_UNKNOWN)
        return sqlite3_bind_null(statement, position);
    return sqlite3_bind_int64(statement, position, value.number);
}

static void insert_row(struct database *database, const struct value *values, size_t count)
{
    for (size_t i = 0; i < count && !database->status; i++)
        database->status = bind(database->insert, (int)i + 1, values[i]);
    if (database->status)
        return;
    sqlite3_step(database->insert);
    database->status = sqlite3_reset(database->insert);
}

#define INSERT(database, ...)                                                                      \
    do {                                                                                           \
        const struct value row_[] = {__VA_ARGS__};                                                 \
        insert_row(database, row_, COUNT_OF(row_));                                                \
    } while (0)

static struct value row_id(const struct numbering *numbering, uint32_t id)
{
    return id == NONE || numbering->numbers[id] == NONE ? UNKNOWN_VALUE
                                                        : count_value(numbering->numbers[id] + 1);
}

static struct value null_if_zero(uint64_t number)
{
    return number ? count_value(number) : UNKNOWN_VALUE;
}

static struct value text_of(const struct database *database, text_id text)
{
    return text_value(profile_text(database->view->profile, text));
}

static void add_run(struct database *database)
{
    const struct profile *profile = database->view->profile;
    prepare(database, "INSERT INTO run VALUES (?, ?)");
    for (size_t i = 0; i < fact_field_count; i++) {
        uint64_t fact = profile->run.fact_values[i];
        INSERT(database, text_value(fact_fields[i].key),
               fact_fields[i].is_number ? count_value(fact) : text_of(database, (text_id)fact));
    }
    INSERT(database, text_value("measure"), text_value(profile->measure ?: "CPU time"));
    INSERT(database, text_value("status"), text_value(run_status_name(profile->status)));
    INSERT(database, text_value("elapsed_time"), time_value(profile->run.progress.time));
    INSERT(database, text_value("lost_samples"), count_value(profile->run.progress.lost_samples));
}

static void add_threads(struct database *database)
{
    const struct profile *profile = database->view->profile;
    const struct used_parts *used = &database->used;
    prepare(database, "INSERT INTO processes VALUES (?, ?, ?)");
    vector_for (id, &used->processes.ids) {
        const struct profile_process *process = &profile->processes.items[*id];
        INSERT(database, row_id(&used->processes, *id), null_if_zero(process->pid),
               text_of(database, process->name));
    }
    prepare(database, "INSERT INTO threads VALUES (?, ?, ?, ?)");
    vector_for (id, &used->threads.ids) {
        const struct profile_thread *thread = &profile->threads.items[*id];
        INSERT(database, row_id(&used->threads, *id), row_id(&used->processes, thread->process),
               null_if_zero(thread->tid), text_of(database, thread->name));
    }
}

static void add_modules_and_files(struct database *database)
{
    const struct profile *profile = database->view->profile;
    const struct used_parts *used = &database->used;
    prepare(database, "INSERT INTO modules VALUES (?, ?, ?, ?)");
    vector_for (id, &used->modules.ids) {
        const struct profile_module *module = &profile->modules.items[*id];
        INSERT(database, row_id(&used->modules, *id), text_of(database, module->name),
               text_of(database, module->path), text_or_unknown(build_id_of(profile, module)));
    }
    prepare(database, "INSERT INTO files VALUES (?, ?, ?)");
    vector_for (id, &used->files.ids)
        INSERT(database, row_id(&used->files, *id),
               text_of(database, profile->files.items[*id].name),
               text_of(database, profile->files.items[*id].path));
}

static void add_functions_and_frames(struct database *database)
{
    const struct view *view = database->view;
    const struct used_parts *used = &database->used;
    prepare(database, "INSERT INTO functions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
    vector_for (id, &used->functions.ids) {
        const struct view_function *function = &view->functions.items[*id];
        INSERT(database, row_id(&used->functions, *id), row_id(&used->modules, function->module),
               text_value(function->label), text_value(function->name),
               text_value(function->full_name), text_value(function->mangled_name),
               row_id(&used->files, function->file), null_if_zero(function->line),
               null_if_zero(function->start));
    }
    prepare(database, "INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?)");
    vector_for (id, &used->frames.ids) {
        const struct view_frame *frame = &view->frames.items[*id];
        INSERT(database, row_id(&used->frames, *id), row_id(&used->functions, frame->function),
               row_id(&used->files, frame->file), null_if_zero(frame->line),
               null_if_zero(view->profile->locations.items[frame->location].address),
               count_value(frame->is_inlined));
    }
}

/* By node: whether its function is also among its callers. The caller frees it. */
static bool *find_recursion(const struct call_tree *tree, const struct view *view)
{
    const struct tree_node *nodes = tree->nodes.items;
    bool *is_recursive = allocate(tree->nodes.count, sizeof *is_recursive);
    AUTO_FREE uint32_t *open_calls = allocate(view->functions.count, sizeof *open_calls);
    for (uint32_t last = TREE_ROOT, i; (i = call_tree_next(tree, last, true)) != NONE; last = i) {
        for (; last != nodes[i].parent; last = nodes[last].parent)
            open_calls[nodes[last].function]--;
        is_recursive[i] = open_calls[nodes[i].function]++ > 0;
    }
    return is_recursive;
}

static void add_stacks(struct database *database)
{
    const struct view *view = database->view;
    const struct used_parts *used = &database->used;
    CLEANUP(call_tree_deinit) struct call_tree tree;
    call_tree_init(&tree, view);
    AUTO_FREE bool *is_recursive = find_recursion(&tree, view);
    AUTO_FREE uint64_t *totals = view_total_times(view);
    prepare(database, "INSERT INTO stacks VALUES (?, ?, ?, ?, ?, ?)");
    vector_for (id, &used->stacks.ids) {
        struct view_stack stack = view->stacks.items[*id];
        uint32_t node = tree.node_of_stack[*id];
        INSERT(database, row_id(&used->stacks, *id), row_id(&used->stacks, stack.parent),
               row_id(&used->frames, stack.frame), count_value(node != NONE && is_recursive[node]),
               time_value(view->self_times[*id]), time_value(totals[*id]));
    }
}

static void add_samples(struct database *database)
{
    const struct view *view = database->view;
    const struct profile *profile = view->profile;
    prepare(database, "INSERT INTO samples VALUES (?, ?, ?, ?, ?)");
    for (size_t i = 0; i < profile->sample_nodes.count; i++) {
        uint32_t stack = view_sample_stack(view, i);
        if (stack != NONE)
            INSERT(database, time_value(profile->sample_times.items[i] * profile->run.time_unit),
                   row_id(&database->used.threads, profile->sample_threads.items[i]),
                   row_id(&database->used.stacks, stack), time_value(view_sample_weight(view, i)),
                   count_value(i < profile->run.sample_count));
    }
}

static void write_image(struct database *database, FILE *file)
{
    if (database->status)
        return;
    sqlite3_int64 size;
    unsigned char *image = sqlite3_serialize(database->connection, "main", &size, 0);
    if (image)
        fwrite(image, 1, (size_t)size, file);
    else
        database->status = SQLITE_NOMEM;
    sqlite3_free(image);
}

struct error *export_sqlite(struct output *output, const struct view *view)
{
    struct database database = {.view = view};
    used_parts_init(&database.used, view);
    database.status = sqlite3_open_v2(":memory:", &database.connection,
                                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    run(&database, "BEGIN");
    run(&database, sqlite_schema);
    add_run(&database);
    add_threads(&database);
    add_modules_and_files(&database);
    add_functions_and_frames(&database);
    add_stacks(&database);
    add_samples(&database);
    run(&database, "COMMIT");
    write_image(&database, output->file);

    sqlite3_finalize(database.insert);
    sqlite3_close(database.connection);
    used_parts_deinit(&database.used);
    if (!database.status)
        return nullptr;
    return error_new("cannot build the database: %s.\n"
                     "To export fewer samples, use --time-filter or --filter.",
                     sqlite3_errstr(database.status));
}
