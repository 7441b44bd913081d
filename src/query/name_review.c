#include "base/text.h"
#include "profile/events.h"
#include "query/review.h"

static int by_unnamed_time(const void *a, const void *b)
{
    const struct module_tally *left = a, *right = b;
    return COMPARE(right->unnamed_time, left->unnamed_time) ?: COMPARE(right->time, left->time);
}

static const char *wrong_build_of(struct review *review, const struct profile_module *module)
{
    const struct profile *profile = review->profile;
    for (uint32_t i = 0; i < module->note_count; i++) {
        const struct profile_note *note = &profile->notes.items[module->first_note + i];
        if (note->is_wrong_build)
            return SAY(review, "%s %s.", profile_text(profile, note->place),
                       profile_text(profile, note->outcome));
    }
    return nullptr;
}

static void review_unnamed_file(struct review *review, const struct profile_module *module,
                                const char *what)
{
    const char *path = profile_text(review->profile, module->path);
    const char *wrong_build = wrong_build_of(review, module);
    const char *command = SAY(review, "dwell finalize -r %s", review->result);
    if (!module->identity)
        add_shortfall(
            review, what,
            SAY(review,
                "The collector could not read %s (%s), and it has no build ID to find it by.", path,
                profile_text(review->profile, module->trouble)),
            "Keep the file readable and in place while the program starts, and collect again.");
    else if (module->best_source == NAMES_NONE || wrong_build)
        add_shortfall(
            review, what, wrong_build ?: SAY(review, "%s was not found.", path),
            SAY(review, "Give the folder that holds the right one: %s --search-dir DIR", command));
    else if (module->best_source == NAMES_FROM_BOUNDS &&
             (starts_with(path, "/usr/") || starts_with(path, "/lib")))
        add_shortfall(
            review, what, SAY(review, "%s is stripped, and its debug file is not installed.", path),
            SAY(review, "Install its debug package and run %s, or download it: %s --debuginfod",
                command, command));
    else if (module->best_source == NAMES_FROM_BOUNDS)
        add_shortfall(
            review, what, SAY(review, "%s is stripped, and no debug file was found.", path),
            SAY(review, "Give the folder with the unstripped build: %s --search-dir DIR", command));
    else
        add_shortfall(review, what, "Its symbol table leaves those functions out.",
                      "Link it without -s or --discard-all, and collect again.");
}

/* False if the usual reasons hold. */
static bool review_imported_module(struct review *review, const struct profile_module *module,
                                   const char *what)
{
    const struct profile *profile = review->profile;
    if (!profile_is_imported(profile))
        return false;
    if (module->kind == MODULE_KERNEL)
        add_shortfall(review, what, "Only the machine that runs a kernel can name its functions.",
                      "Import the recording there, as a user who may read /proc/kallsyms.");
    else if (module->kind == MODULE_FILE && !module->identity)
        add_shortfall(
            review, what,
            SAY(review, "The recording has no build ID for %s, and no file here is known to be it.",
                profile_text(profile, module->path)),
            "If you have the very file, give its folder: dwell import FILE --search-dir DIR");
    else
        return false;
    return true;
}

static void review_unnamed(struct review *review, const struct module_tally *tally)
{
    const struct profile_module *module = &review->profile->modules.items[tally->module];
    const char *what =
        SAY(review, "%s has no function names for %s.", profile_text(review->profile, module->name),
            percent_of_time(review, tally->unnamed_time));
    if (review_imported_module(review, module, what))
        return;
    if (module->kind == MODULE_FILE)
        review_unnamed_file(review, module, what);
    else if (module->kind == MODULE_KERNEL)
        add_shortfall(review, what, "/proc/kallsyms hid the kernel's addresses from the collector.",
                      "An administrator can show them: sudo sysctl kernel.kptr_restrict=0");
    else if (module->kind == MODULE_GENERATED)
        add_shortfall(review, what,
                      "The runtime that made the code wrote no perf map or jitdump file.",
                      "Ask it to: node --perf-prof, java -XX:+UnlockDiagnosticVMOptions "
                      "-XX:+DumpPerfMapAtExit");
    else if (module->kind == MODULE_VDSO)
        add_shortfall(review, what,
                      "The kernel strips its vDSO; its callers say what it was doing.", nullptr);
}

void review_names(struct review *review)
{
    const struct profile *profile = review->profile;
    vector_sort(&review->modules, by_unnamed_time);
    size_t limit = review->verdict->shortfalls.count + MOST_MODULES_NAMED;
    vector_for (tally, &review->modules) {
        const struct profile_module *module = &profile->modules.items[tally->module];
        const char *name = profile_text(profile, module->name);
        const char *command = SAY(review, "dwell finalize -r %s --search-dir DIR", review->result);
        if (review->verdict->shortfalls.count >= limit || !is_notable(review, tally->time))
            continue;
        if (is_notable(review, tally->unnamed_time))
            review_unnamed(review, tally);
        else if (module->missing_part)
            add_shortfall(review,
                          SAY(review, "%s (%s) lacks its inlined calls.", name,
                              percent_of_time(review, tally->time)),
                          SAY(review,
                              "Part of its debug information is in %s, which was not found.",
                              profile_text(profile, module->missing_part)),
                          SAY(review, "Give the folder that holds it: %s", command));
        else if (module->kind == MODULE_FILE && module->best_source == NAMES_FROM_SYMBOLS)
            add_shortfall(
                review,
                SAY(review, "%s (%s) has no source lines or inlined calls.", name,
                    percent_of_time(review, tally->time)),
                wrong_build_of(review, module) ?: "It has no debug information.",
                SAY(review, "Build it with -g, or give its debug file's folder: %s", command));
    }
}
