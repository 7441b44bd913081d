#include "result/launcher.h"

#include <ctype.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "result/liveness.h"

#define MOST_WRAPPERS 8

/* The names of environment variables. */
struct launcher {
    const char *rank, *count, *count_on_host;
    const char *job[4]; /* any may be absent */
};

/*
 * One launcher may start another's daemons, whose variables its ranks then inherit. So those that
 * are never outermost come first.
 */
static const struct launcher launchers[] = {
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"PMI_RANK",
     "PMI_SIZE",
     "MPI_LOCALNRANKS",
     {"I_MPI_HYDRA_UUID", "PMI_JOBID", "PALS_APID", "FLUX_JOB_ID"}},
    {"PMI_ID", "PMI_SIZE", "MPI_LOCALNRANKS", {"PMI_JOBID"}},
    {"SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     "",
     {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT", "SLURM_SRUN_COMM_PORT"}},
    {"PMIX_RANK", "", "", {"PMIX_NAMESPACE"}},
};

static const char *variable(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; length && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return nullptr;
}

static uint32_t number_in(char *const *environment, const char *name, uint32_t otherwise)
{
    const char *text = variable(environment, name) ?: "";
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    return isdigit((uint8_t)*text) && !*end && number < MOST_RANKS ? (uint32_t)number : otherwise;
}

/* A batch script and an interactive shell have a task number too, and are no ranks. */
static bool is_slurm_task(char *const *environment)
{
    return number_in(environment, "SLURM_STEP_ID", NONE) != NONE &&
           !variable(environment, "SLURM_PTY_PORT");
}

/* The list is like "4(x2),3". */
static uint32_t slurm_tasks_on_host(char *const *environment)
{
    const char *list = variable(environment, "SLURM_STEP_TASKS_PER_NODE");
    unsigned long node = number_in(environment, "SLURM_NODEID", 0);
    for (char *rest; list; list = strchr(rest, ',')) {
        unsigned long tasks = strtoul(list + (*list == ','), &rest, 10);
        unsigned long nodes = starts_with(rest, "(x") ? strtoul(rest + 2, &rest, 10) : 1;
        if (node < nodes)
            return (uint32_t)MIN(tasks, MOST_RANKS);
        node -= nodes;
    }
    return 0;
}

static const struct launcher *find_place(char *const *environment, struct rank_place *place)
{
    *place = (struct rank_place){};
    uint32_t slurm_rank =
        is_slurm_task(environment) ? number_in(environment, "SLURM_PROCID", NONE) : NONE;
    for (const struct launcher *each = launchers; each < launchers + COUNT_OF(launchers); each++) {
        place->rank = equal(each->rank, "SLURM_PROCID") ? slurm_rank
                                                        : number_in(environment, each->rank, NONE);
        place->count = number_in(environment, each->count, 0);
        if (place->rank == NONE || (place->count && place->rank >= place->count))
            continue;
        place->count_on_host = number_in(environment, each->count_on_host, 0);
        if (!place->count_on_host && place->rank == slurm_rank)
            place->count_on_host = slurm_tasks_on_host(environment);
        return each;
    }
    return nullptr;
}

/* Of a file in /proc/PID that is a list of strings. They point into `text`, and end with null. */
static string_vector read_strings(uint32_t pid, const char *name, struct buffer *text)
{
    AUTO_FREE char *path = string_format("/proc/%u/%s", pid, name);
    file_read(path, text);
    string_vector strings = {};
    for (struct cursor in = cursor_over(buffer_bytes(text)); cursor_remaining(&in);)
        vector_push(&strings, (char *)cursor_string(&in));
    vector_push(&strings, nullptr);
    return strings;
}

/*
 * MPICH's Hydra names the job only over PMI, and whoever speaks that must go on to MPI_Finalize.
 * But each of its proxies is given the launcher's address.
 */
static void append_hydra_address(struct buffer *identity)
{
    uint32_t pid = (uint32_t)getppid();
    for (int i = 0; pid > 1 && i < MOST_WRAPPERS; i++, pid = process_status_number(pid, "PPid")) {
        AUTO_BUFFER struct buffer text = {};
        AUTO_VECTOR string_vector words = read_strings(pid, "cmdline", &text);
        if (!words.items[0] || !equal(path_name(words.items[0]), "hydra_pmi_proxy"))
            continue;
        for (char **word = words.items; word[0] && word[1]; word++)
            if (equal(*word, "--control-port") || equal(*word, "--pgid"))
                buffer_string(identity, word[1]);
        return;
    }
}

bool launcher_place(struct rank_place *place)
{
    const struct launcher *launcher = find_place(environ, place);
    if (!launcher || place->count == 1)
        return false;
    AUTO_BUFFER struct buffer identity = {};
    buffer_varint(&identity, place->count);
    for (size_t i = 0; i < COUNT_OF(launcher->job) && launcher->job[i]; i++)
        buffer_string(&identity, getenv(launcher->job[i]) ?: "");
    if (getenv("MPI_LOCALNRANKS") && starts_with(launcher->rank, "PMI_"))
        append_hydra_address(&identity);
    /* Only a hash is kept: some of these are keys to the job's network. */
    AUTO_FREE char *hash = content_hash(buffer_bytes(&identity));
    snprintf(place->job, sizeof place->job, "%.16s", hash);
    return true;
}

void launcher_rank_of(uint32_t pid, uint32_t *rank, uint32_t *count)
{
    AUTO_BUFFER struct buffer text = {};
    AUTO_VECTOR string_vector environment = read_strings(pid, "environ", &text);
    struct rank_place place;
    if (find_place(environment.items, &place) && place.count) {
        *rank = place.rank;
        *count = place.count;
    }
}
